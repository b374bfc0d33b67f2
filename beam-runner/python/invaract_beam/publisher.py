"""Publishes what came of a pipeline's one check: its events, its report and its draft."""

from __future__ import annotations

import collections
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from invaract_beam import report, sinks
from invaract_beam.draft import Draft
from invaract_beam.events import NotificationEvent, Undelivered
from invaract_beam.violation import ContractViolation, VerificationResult

_LOG = logging.getLogger("invaract")

#: How long `close` waits for deliveries and the report, and then for the dead letters.
DELIVERY_SECONDS = 4.0
_DEAD_LETTER_SECONDS = 0.7


class Publisher:
    """Works on daemon threads from `publish` until `close`. Neither of them raises."""

    def __init__(self, opened: Mapping[str, Any], write: report.AtomicWrite) -> None:
        """Builds the sinks of an opened gate, or raises a refusal that names each bad one."""
        publish = opened.get("publish", {})
        self._gate = opened["gate"]
        self._folder: str | None = publish.get("report")
        self._write = write
        self._reporter: threading.Thread | None = None
        self._draft = Draft(publish["draft"]) if "draft" in publish else None
        self._drafter: threading.Thread | None = None
        self._routes: list[_Route] = []
        problems = []
        for spec in _leaves(publish.get("sinks", ())):
            try:
                self._routes.append(_Route(spec))
            except sinks.BadSink as bad:
                problems.append(bad.violation)
        if problems:
            lines = (f"{problem}\n    fix: {problem.remediation}" for problem in problems)
            message = "\n".join(["Contract violation: the job cannot start", *lines])
            raise ContractViolation(message, VerificationResult(None, tuple(problems)))

    def publish(self, events: Sequence[str]) -> None:
        """Takes the events of the check, once, while the gate is still open."""
        if not events:
            return
        try:
            for route in self._routes:
                route.start(events)
            if (folder := self._folder) is not None:
                text = report.of_gate(self._gate)
                self._reporter = _spawn("report", lambda: report.save(folder, text, self._write))
            if (draft := self._draft) is not None:
                draft.take(self._gate)
                self._drafter = _spawn("draft", lambda: draft.save(self._write))
        except Exception as error:
            _LOG.warning("Invaract could not publish its verdict: %s", type(error).__name__)

    def close(self) -> None:
        """Returns within 5 s, with every event delivered, dead-lettered or logged."""
        deadline = time.monotonic() + DELIVERY_SECONDS
        try:
            for route in self._routes:
                _join(route.worker, deadline)
            _join(self._reporter, deadline)
            _join(self._drafter, deadline)
        finally:
            # Ctrl-C cuts the wait short, but loses no event.
            deadline = time.monotonic() + _DEAD_LETTER_SECONDS
            for route in self._routes:
                route.abandon()
            for route in self._routes:
                route.end_dead_letters(deadline)
        if self._reporter and self._reporter.is_alive():
            _LOG.warning("Invaract could not write its report before the job ended")
        if self._draft:
            self._draft.log_unless_saved()


class _Route:
    """The way of events to one sink, and where those go that it does not take."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        self._name = spec["name"]
        self._statuses = spec["statuses"]
        self._dead_letter_path = spec["deadLetter"]
        self._dead_letters = spec["deadLetter"] and sinks.FileSink(spec["deadLetter"])
        self._abandoned = threading.Event()
        self._sink = sinks.build(spec, self._abandoned)
        self._lock = threading.Lock()
        #: The event in flight comes first.
        self._waiting: collections.deque[NotificationEvent] = collections.deque()
        #: Each thread that appends to the dead-letter file, and the events that it has yet to.
        self._burials: list[tuple[threading.Thread | None, list[NotificationEvent]]] = []
        self.worker: threading.Thread | None = None

    def start(self, events: Sequence[str]) -> None:
        for event in map(NotificationEvent, events):
            if self._statuses is None or event["status"] in self._statuses:
                self._waiting.append(event)
        self.worker = _spawn(self._name, self._work)

    def abandon(self) -> None:
        """Gives up on every event that is not delivered yet, the one in flight too."""
        with self._lock:
            self._abandoned.set()
            if self._waiting:
                self._give_up(list(self._waiting), "the job ended first")
                self._waiting.clear()

    def end_dead_letters(self, deadline: float) -> None:
        for thread, unsaved in self._burials:
            _join(thread, deadline)
            self._log_lost(list(unsaved), "nor to its dead-letter file in time")

    def _work(self) -> None:
        while event := self._next():
            cause = _failure(self._sink.publish, event)
            with self._lock:
                if self._abandoned.is_set():
                    return
                self._waiting.popleft()
                if cause:
                    self._give_up([event], cause)
        if cause := _failure(self._sink.flush):
            _LOG.warning("Invaract could not flush `%s`: %s", self._name, cause)

    def _next(self) -> NotificationEvent | None:
        with self._lock:
            return self._waiting[0] if self._waiting else None

    def _give_up(self, events: list[NotificationEvent], cause: str) -> None:
        if not self._dead_letters:
            self._log_lost(events, cause)
            return
        text = "Invaract could not deliver to `%s` (%s). Such events go to %s"
        _LOG.warning(text, self._name, cause, self._dead_letter_path)
        thread = _spawn(f"{self._name}-dead-letters", lambda: self._bury(events))
        self._burials.append((thread, events))

    def _bury(self, events: list[NotificationEvent]) -> None:
        while events:
            if cause := _failure(self._dead_letters.publish, events[0]):
                self._log_lost(events[:1], f"nor to its dead-letter file: {cause}")
            del events[0]

    def _log_lost(self, events: Sequence[NotificationEvent], cause: str) -> None:
        for event in events:
            text = "Invaract could not deliver an event to `%s` (%s): %s"
            _LOG.warning(text, self._name, cause, event.to_json())


def _leaves(specs: Sequence[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    for spec in specs:
        yield from _leaves(spec["sinks"]) if "sinks" in spec else [spec]


def _failure(action: Callable[..., None], *arguments: object) -> str | None:
    """Runs `action`, and returns what may be logged of its failure."""
    try:
        action(*arguments)
    except Undelivered as error:
        return str(error)
    except Exception as error:
        return type(error).__name__
    return None


def _spawn(name: str, work: Callable[[], None]) -> threading.Thread | None:
    thread = threading.Thread(target=work, name=f"invaract-{name}", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        _LOG.warning("Invaract could not start a thread for `%s`: %s", name, error)
        return None
    return thread


def _join(thread: threading.Thread | None, deadline: float) -> None:
    if thread:
        thread.join(max(0, deadline - time.monotonic()))
