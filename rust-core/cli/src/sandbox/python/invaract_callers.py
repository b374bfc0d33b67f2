"""Whose code is running, in a process of a preflight."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from types import FrameType

HERE = os.path.dirname(__file__)
SANDBOX = os.path.dirname(HERE)

with open(os.path.join(HERE, "job.json"), encoding="utf-8") as _file:
    JOB: dict[str, list[str]] = json.load(_file)

START = os.getcwd()
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_ENGINES = ("py4j", "pyspark", "delta", "apache_beam")


def _frames() -> Iterator[tuple[str, FrameType]]:
    """Yields each frame outside Python's own library, with its module's name."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file = frame.f_code.co_filename
        is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
        if not is_standard and not file.startswith(("<frozen", HERE)):
            yield str(frame.f_globals.get("__name__")), frame
        frame = frame.f_back


def is_called_by(packages: tuple[str, ...]) -> bool:
    """Whether the nearest caller outside Python's own library is in one of these."""
    for module, frame in _frames():
        # In a worker, `__main__` is both PySpark's own module and that of the job's functions.
        own = getattr(frame.f_globals.get("__spec__"), "name", module)
        return str(own).startswith(packages)
    return False


def call_site() -> str | None:
    for module, frame in _frames():
        file = frame.f_code.co_filename
        # The script that pip makes for a tool such as dbt is no code of the job's.
        is_installed = "-packages" in file or not file.endswith(".py")
        if not is_installed and module.partition(".")[0] not in _ENGINES:
            return f"{_original(file).removeprefix(START + os.sep)}:{frame.f_lineno}"
    return None


def _original(file: str) -> str:
    """Spark runs copies of what `--py-files` names."""
    is_copy = "localPyFiles-" in file or "userFiles-" in file
    namesakes = (it for it in JOB["modules"] if os.path.basename(it) == os.path.basename(file))
    return next(namesakes, file) if is_copy else file


def stop(what: str) -> PermissionError:
    note = {"kind": "stopped", "message": what, "callSite": call_site()}
    path = os.path.join(SANDBOX, "notes", os.urandom(8).hex() + ".json")
    with open(path, "w", encoding="utf-8") as file:
        json.dump(note, file)
    return PermissionError(f"Invaract's preflight stopped {what}")
