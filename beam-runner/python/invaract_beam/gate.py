"""One check of one pipeline: open a gate, describe the pipeline, and act on the answer."""

from __future__ import annotations

import base64
import contextlib
import getpass
import logging
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_beam
from apache_beam import Pipeline
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from invaract_beam import core, report
from invaract_beam.description import describe
from invaract_beam.options import is_on, mode_of, settings
from invaract_beam.publisher import Publisher
from invaract_beam.violation import ContractViolation, refusal

_LOG = logging.getLogger("invaract")
# Python hides INFO by default, and with it the clauses that were not checked.
if _LOG.level == logging.NOTSET:
    _LOG.setLevel(logging.INFO)


@dataclass(frozen=True)
class Passed:
    check_only: bool
    delegate: str


@contextlib.contextmanager
def check(pipeline: Pipeline, options: PipelineOptions) -> Iterator[Passed]:
    """Raises `ContractViolation` if the gate enforces and the core does not pass the pipeline.

    The verdict is published while the block runs, and is out by the time that it ends or raises.
    """
    everything = options.get_all_options(retain_unknown_options=True)
    # These hold even if the core cannot be loaded, so the shim reads them itself.
    given = settings(everything)
    mode = mode_of(given)
    passed = Passed(is_on(given, "check_only"), given.get("delegate", "").strip() or "DirectRunner")
    with contextlib.ExitStack() as at_end:
        try:
            if mode != "off":
                passed = _failing_closed(pipeline, everything, at_end)
        except ContractViolation as violation:
            if mode == "enforce":
                raise
            _LOG.error("Invaract lets the job go on unchecked, as it only warns. %s", violation)
        yield passed


def _failing_closed(
    pipeline: Pipeline, options: Mapping[str, Any], at_end: contextlib.ExitStack
) -> Passed:
    try:
        return _check(pipeline, options, at_end)
    except ContractViolation:
        raise
    except Exception as error:
        # Its text could quote a transform's settings, and so a secret.
        problem = f"the pipeline could not be checked ({type(error).__name__})"
        raise core.refusal_for({"fault": problem}) from None


def _check(pipeline: Pipeline, options: Mapping[str, Any], at_end: contextlib.ExitStack) -> Passed:
    opened = _open(settings(options))
    try:
        publisher = None
        if "publish" in opened:
            publisher = Publisher(opened["gate"], opened["publish"], _write)
            at_end.callback(publisher.close)
            core.call({"describeJob": {"gate": opened["gate"], "job": _job(options)}})
        described = describe(pipeline, opened["guide"]["probes"], options.get("project"))
        answer = core.call({"checkPipeline": {"gate": opened["gate"], "pipeline": described}})
        if publisher:
            publisher.publish((answer.get("refuse") or answer.get("pass", {})).get("events", ()))
    finally:
        core.call({"close": {"gate": opened["gate"]}})
    passed = _expect(answer, "pass")
    return Passed(passed["checkOnly"], passed["delegate"])


def _job(options: Mapping[str, Any]) -> dict[str, object]:
    job = {"engineVersion": apache_beam.__version__, "name": options.get("job_name")}
    # A container's user may have no name.
    with contextlib.suppress(KeyError, OSError):
        job["user"] = getpass.getuser()
    return job


def _open(given: Mapping[str, str]) -> Any:
    files: dict[str, object] = {}
    request = {
        "engine": "beamPython",
        "settings": given,
        "workingDirectory": f"file:{os.getcwd()}",
        "files": files,
    }
    while "read" in (answer := core.call({"open": request})):
        for location in answer["read"]["locations"]:
            files[location] = _read(location, answer["read"]["limit"])
    # A job that cannot start still replaces the report of the run before it.
    if left := answer.get("refuse", {}).get("report"):
        report.save(left, left["json"].encode(), _write)
    return _expect(answer, "opened")


def _expect(answer: Mapping[str, Any], kind: str) -> Any:
    """Logs what comes with an answer, and returns its body if it is of this kind."""
    body = answer.get("refuse") or answer.get(kind, {})
    for note in body.get("notes", ()):
        _LOG.info("%s", note)
    for warning in body.get("warnings", ()):
        _LOG.warning("%s", warning)
    if "refuse" in answer:
        raise refusal(answer["refuse"])
    if kind not in answer:
        problem = f"Invaract's core answered `{', '.join(answer)}` in place of `{kind}`"
        raise core.refusal_for({"fault": problem})
    return answer[kind]


def _read(location: str, limit: int) -> object:
    try:
        if os.path.isdir(location):
            return {"folder": [it.name + "/" * it.is_dir() for it in Path(location).iterdir()]}
        if "://" in location and (names := _names_below(location)):
            return {"folder": names}
        with FileSystems.open(location, compression_type=CompressionTypes.UNCOMPRESSED) as file:
            return {"base64": base64.b64encode(file.read(limit)).decode()}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def _names_below(location: str) -> list[str]:
    """An object store has no folders, only names that start alike."""
    folder = location.rstrip("/") + "/"
    try:
        found = FileSystems.match([folder + "**"])[0].metadata_list
    except Exception:
        # A file system that cannot list, or a job that may not, can still read one file.
        return []
    return [file.path.removeprefix(folder) for file in found]


def _write(location: str, content: bytes) -> None:
    """Replaces a file in one step, so that a reader never sees half of it."""
    # Beam's local file system knows no scheme.
    path = re.sub("^file:(//)?", "", location)
    temporary = f"{path}.{uuid.uuid4()}.tmp"
    mime_type = {".html": "text/html", ".json": "application/json"}.get(path[-5:], "text/plain")
    try:
        with FileSystems.create(temporary, mime_type, CompressionTypes.UNCOMPRESSED) as file:
            file.write(content)
        # HDFS alone will not rename over a file.
        if FileSystems.get_scheme(path) == "hdfs" and FileSystems.exists(path):
            FileSystems.delete([path])
        FileSystems.rename([temporary], [path])
    except Exception:
        with contextlib.suppress(Exception):
            FileSystems.delete([temporary])
        raise
