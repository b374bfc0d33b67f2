"""Follows a pipeline that has guards to its end, with its gate still open."""

from __future__ import annotations

import contextlib
import logging
import weakref
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from apache_beam.metrics.metric import MetricsFilter
from apache_beam.runners.runner import PipelineResult, PipelineState

from invaract.violation import ContractViolation, refusal
from invaract_beam import core, files
from invaract_beam.publisher import Publisher
from invaract_beam.worker import counting, failure

_LOG = logging.getLogger("invaract")
_T = TypeVar("_T")


class GuardedRun:
    def __init__(
        self, opened: Mapping[str, Any], passed: Mapping[str, Any], has_an_end: bool
    ) -> None:
        """Takes over the gate. A stream does not have an end, and a template does not run."""
        self._gate, self._plan = opened["gate"], opened.get("publish")
        self._failures = passed["failures"]
        self._observes = any("observes" in guard for guard in passed["guards"])
        self._has_an_end = has_an_end
        #: It also runs once nothing refers to this, as for a job that nobody waits for.
        self.close = weakref.finalize(self, core.call, {"close": {"gate": self._gate}})

    def follow(self, submit: Callable[[], PipelineResult]) -> PipelineResult:
        """Returns the runner's own result, whose `wait_until_finish` raises what a guard finds."""
        result = self._translating(submit)
        wait = result.wait_until_finish

        def wait_until_finish(*arguments: Any, **named: Any) -> Any:
            state = self._translating(lambda: wait(*arguments, **named))
            if PipelineState.is_terminal(state) and self.close.alive:
                self._finish(result)
            return state

        result.wait_until_finish = wait_until_finish
        if self._observes and self._has_an_end:
            result.wait_until_finish()
        return result

    def _translating(self, action: Callable[[], _T]) -> _T:
        try:
            return action()
        except Exception as error:
            number = _failure_in(error)
            if number is None or number >= len(self._failures):
                raise
        # Out here the runner's error, which may quote a row, is not the refusal's context.
        raise self._fail(number)

    def _fail(self, number: int) -> ContractViolation:
        if self.close.alive:
            request = {"guardFailed": {"gate": self._gate, "failure": number}}
            self._conclude(lambda: core.call(request)["guardFailed"]["events"])
        return refusal(self._failures[number])

    def _finish(self, result: PipelineResult) -> None:
        def sight() -> list[str]:
            found = result.metrics().query(MetricsFilter().with_namespace(counting.NAMESPACE))
            counters = [
                {"name": it.key.metric.name, "count": it.result} for it in found["counters"]
            ]
            core.call({"sighted": {"gate": self._gate, "counters": counters}})
            return []

        if self._observes:
            self._conclude(sight)
        self.close()

    def _conclude(self, tell_core: Callable[[], list[str]]) -> None:
        """Publishes the events that `tell_core` returns, and the report and the draft again."""
        try:
            events = tell_core()
            if self._plan:
                with contextlib.closing(
                    Publisher(self._gate, self._plan, files.write)
                ) as publisher:
                    publisher.publish(events, even_if_none=True)
        except Exception as error:
            _LOG.warning("Invaract could not publish what its guards saw: %s", type(error).__name__)
        finally:
            self.close()


def _failure_in(error: BaseException | None) -> int | None:
    seen = set()
    while error and id(error) not in seen:
        if (number := failure.number_in(str(error))) is not None:
            return number
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return None
