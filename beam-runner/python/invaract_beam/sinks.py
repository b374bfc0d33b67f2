"""The sinks, each made from the core's description of it."""

from __future__ import annotations

import contextlib
import importlib
import logging
import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from invaract_beam import core
from invaract_beam.events import NotificationEvent, NotificationSink, Undelivered
from invaract_beam.http_sink import HttpSink

_LOG = logging.getLogger("invaract")


class BadSink(Exception):
    """A mistake in a sink's configuration that only Python can find: the problem, and its fix."""


def build(route: Mapping[str, Any], abandoned: threading.Event) -> NotificationSink:
    """Makes the sink of a route. It stops retrying once `abandoned` is set."""
    match route["kind"]:
        case "log":
            return _LoggingSink()
        case "file":
            return FileSink(route["path"])
        case "http":
            return HttpSink(route, abandoned)
        case _:
            return _UserSink(route)


class _LoggingSink(NotificationSink):
    def publish(self, event: NotificationEvent) -> None:
        level = logging.WARNING if event["status"] == "FAILED" else logging.INFO
        _LOG.log(level, "Invaract event: %s", event.to_json())


class FileSink(NotificationSink):
    def __init__(self, path: str) -> None:
        self._path = os.path.abspath(path)

    def publish(self, event: NotificationEvent) -> None:
        """A line is one write in append mode, so lines of several processes do not mix."""
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with open(self._path, "ab") as file:
                file.write(f"{event.to_json()}\n".encode())
        except OSError as error:
            raise Undelivered(str(error)) from None


class _UserSink(NotificationSink):
    """A user's own sink, whose exceptions may quote its properties and so its secrets."""

    def __init__(self, route: Mapping[str, Any]) -> None:
        self._properties: Mapping[str, str] = route["properties"]
        named = f"{route['origin']}: the sink {route['class']}"
        module, _, name = route["class"].rpartition(".")
        try:
            with self._without_secrets():
                self._sink = getattr(importlib.import_module(module), name)()
        except Undelivered as error:
            fix = "Name it as `module.Class`, and install the module where the job is launched."
            raise BadSink(f"{named} cannot be made: {error}", fix) from None
        if not isinstance(self._sink, NotificationSink):
            fix = "Make it a subclass of invaract_beam.NotificationSink."
            raise BadSink(f"{named} is not a NotificationSink", fix)
        try:
            with self._without_secrets():
                self._sink.configure(dict(self._properties))
        except Undelivered as error:
            fix = "Correct the sink's properties."
            raise BadSink(f"{named} refuses its properties: {error}", fix) from None

    def publish(self, event: NotificationEvent) -> None:
        with self._without_secrets():
            self._sink.publish(event)

    def flush(self) -> None:
        with self._without_secrets():
            self._sink.flush()

    @contextlib.contextmanager
    def _without_secrets(self) -> Iterator[None]:
        """Restates a failure as the core says that it may be shown."""
        try:
            yield
        except (Exception, SystemExit) as error:
            facts = {"class": type(error).__name__, "message": str(error)}
            answer = core.call({"sinkFailure": {**facts, "properties": self._properties}})
            raise Undelivered(answer["sinkFailure"]["cause"]) from None
