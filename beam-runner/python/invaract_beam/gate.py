"""One check of one pipeline: open a gate, describe the pipeline, and act on the answer."""

from __future__ import annotations

import contextlib
import dataclasses
import getpass
import logging
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import apache_beam
from apache_beam import Pipeline
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import PipelineResult

from invaract.violation import ContractViolation, refusal
from invaract_beam import core, files, guards, pinned
from invaract_beam.description import describe
from invaract_beam.guarded_run import GuardedRun
from invaract_beam.not_run import NotRun
from invaract_beam.opening import Opening
from invaract_beam.options import is_on, mode_of, settings
from invaract_beam.publisher import Publisher

_LOG = logging.getLogger("invaract")
# Python hides INFO by default, and with it the clauses that were not checked.
if _LOG.level == logging.NOTSET:
    _LOG.setLevel(logging.INFO)


@dataclasses.dataclass(frozen=True)
class Passed:
    """A pipeline that may run. Its verdict is being published."""

    check_only: bool
    delegate: str
    publishing: contextlib.ExitStack
    guarded: GuardedRun | None = None

    def run(self, start: Callable[[str], PipelineResult]) -> PipelineResult:
        """`start` takes the delegate's name. The verdict is out when this returns or raises."""

        def submit() -> PipelineResult:
            with self.publishing:
                return NotRun() if self.check_only else start(self.delegate)

        return self.guarded.follow(submit) if self.guarded else submit()


def verify(pipeline: Pipeline) -> None:
    """Checks a pipeline now, and puts in its guards. Raises `ContractViolation` as `run()` does."""
    passed = check(pipeline, pipeline._options)
    passed.publishing.close()
    if passed.guarded:
        passed.guarded.close()


def check(pipeline: Pipeline, options: PipelineOptions) -> Passed:
    """Raises `ContractViolation` if the gate enforces and the core does not pass the pipeline."""
    guards.remove(pipeline)
    everything = options.get_all_options(retain_unknown_options=True)
    # These hold even if the core cannot be loaded, so the shim reads them itself.
    given = pinned.over(settings(everything))
    mode, delegate = mode_of(given), given.get("delegate", "").strip() or "DirectRunner"
    with contextlib.ExitStack() as publishing:
        check_only = is_on(given, "check_only") or "INVARACT_SANDBOX" in os.environ
        passed = Passed(check_only, delegate, publishing)
        try:
            if mode != "off":
                passed = _failing_closed(pipeline, everything, publishing)
        except ContractViolation as violation:
            if mode == "enforce":
                raise
            _LOG.error("Invaract lets the job go on unchecked, as it only warns. %s", violation)
        return dataclasses.replace(passed, publishing=publishing.pop_all())


def _failing_closed(
    pipeline: Pipeline, options: Mapping[str, Any], publishing: contextlib.ExitStack
) -> Passed:
    start = Opening(settings(options))
    try:
        answer, guarded = _check(pipeline, options, start, publishing)
        if "refuse" not in answer:
            passed = _expect(answer, "pass")
            return Passed(passed["checkOnly"], passed["delegate"], publishing, guarded)
    except Exception as error:
        # Its text could quote a transform's settings, and so a secret.
        problem = f"the pipeline could not be checked ({type(error).__name__})"
        why = (
            error if isinstance(error, ContractViolation) else core.refusal_for({"fault": problem})
        )
        start.publish_refusal(why, _job(options))
        raise why from None
    _log(answer["refuse"])
    raise refusal(answer["refuse"])


def _check(
    pipeline: Pipeline, options: Mapping[str, Any], start: Opening, publishing: contextlib.ExitStack
) -> tuple[Mapping[str, Any], GuardedRun | None]:
    """Returns the core's verdict, which is being published. Only guards keep the gate open."""
    opened, guarded = _expect(start.ask("open"), "opened"), None
    try:
        start.keep(opened["copies"])
        # The paths of the report and the draft can have the job's name in them.
        opened |= core.call({"describeJob": {"gate": opened["gate"], "job": _job(options)}})[
            "described"
        ]
        publisher = None
        if "publish" in opened:
            publisher = Publisher(opened["gate"], opened["publish"], files.write)
            publishing.callback(publisher.close)
        described = describe(pipeline, opened["guide"]["probes"], options)
        answer = core.call({"checkPipeline": {"gate": opened["gate"], "pipeline": described}})
        passed = answer.get("pass", {})
        if passed.get("guards") and not passed["checkOnly"]:
            guards.insert(pipeline, passed["guards"], passed["failures"])
            has_an_end = not options.get("streaming") and not described["isTemplate"]
            guarded = GuardedRun(opened, passed, has_an_end)
        if publisher:
            publisher.publish((answer.get("refuse") or passed).get("events", ()))
    finally:
        if not guarded:
            core.call({"close": {"gate": opened["gate"]}})
    return answer, guarded


def _job(options: Mapping[str, Any]) -> dict[str, object]:
    job = {"engineVersion": apache_beam.__version__, "name": options.get("job_name")}
    job["script"] = Path(getattr(sys.modules.get("__main__"), "__file__", None) or "").name or None
    # A container's user may have no name.
    with contextlib.suppress(KeyError, OSError):
        job["user"] = getpass.getuser()
    return job


def _log(body: Mapping[str, Any]) -> None:
    for note in body.get("notes", ()):
        _LOG.info("%s", note)
    for warning in body.get("warnings", ()):
        _LOG.warning("%s", warning)


def _expect(answer: Mapping[str, Any], kind: str) -> Any:
    """Logs what comes with an answer, and returns its body if it is of this kind."""
    body = answer.get("refuse") or answer.get(kind, {})
    _log(body)
    if "refuse" in answer:
        raise refusal(answer["refuse"])
    if kind not in answer:
        problem = f"Invaract's core answered `{', '.join(answer)}` in place of `{kind}`"
        raise core.refusal_for({"fault": problem})
    return answer[kind]
