"""Gates a pipeline that is given a contract or a pinned file, whichever runner it has."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable, Sequence
from typing import Any

from apache_beam import Pipeline
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import PipelineResult, PipelineRunner

from invaract_beam import gate, pinned
from invaract_beam.options import is_on, settings

#: Runners copy a pipeline and run the copy, which has no classes of transforms left to check.
_IS_HANDED_ON = contextvars.ContextVar("invaract_is_handed_on", default=False)


def install(gating_runner: type) -> None:
    """Wraps `Pipeline.run`, and each runner's `run_pipeline`, which notebooks call themselves.

    A pipeline whose runner is a `gating_runner` is left to that.
    """
    beams_run = Pipeline.run

    @functools.wraps(beams_run)
    def run(self: Pipeline, *arguments: Any, **named: Any) -> PipelineResult:
        start = functools.partial(beams_run, self, *arguments, **named)
        if isinstance(self.runner, gating_runner):
            return start()
        return _gated(self, [self._options], start)

    def wrap(runner: type[PipelineRunner]) -> None:
        if "run_pipeline" in vars(runner) and not issubclass(runner, gating_runner):
            runner.run_pipeline = _gating(runner.run_pipeline)
        for subclass in runner.__subclasses__():
            wrap(subclass)

    Pipeline.run = run
    wrap(PipelineRunner)
    PipelineRunner.__init_subclass__ = classmethod(wrap)


def _gating(beams_run: Callable[..., PipelineResult]) -> Callable[..., PipelineResult]:
    @functools.wraps(beams_run)
    def run_pipeline(
        self: PipelineRunner, pipeline: Pipeline, options: PipelineOptions, *more: Any, **named: Any
    ) -> PipelineResult:
        start = functools.partial(beams_run, self, pipeline, options, *more, **named)
        return _gated(pipeline, [options, getattr(pipeline, "_options", None)], start)

    return run_pipeline


def _gated(
    pipeline: Pipeline,
    candidates: Sequence[PipelineOptions | None],
    start: Callable[[], PipelineResult],
) -> PipelineResult:
    """Checks the pipeline by the first of the options that ask for that, if any do."""
    if not _IS_HANDED_ON.get():
        for options in filter(None, candidates):
            given = settings(options.get_all_options(retain_unknown_options=True))
            if given.get("contract", "").strip() or is_on(given, "dry_run") or pinned.path():
                return gate.check(pipeline, options).run(lambda _: handed_on(start))
    return start()


def handed_on(start: Callable[[], PipelineResult]) -> PipelineResult:
    """Runs a pipeline that has been checked."""
    token = _IS_HANDED_ON.set(True)
    try:
        return start()
    finally:
        _IS_HANDED_ON.reset(token)
