"""The file of settings that override a job's own. The core applies it to the gate by itself."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from invaract.violation import ContractViolation
from invaract_beam import core, files

_MODE_LINE = re.compile(r"^\ufeff?[ \t]*spark\.invaract\.(mode|dryRun)[ \t=:]+(\w+)", re.MULTILINE)


def path() -> str:
    """Empty if this process has none. To have one is enough to ask for the gate."""
    return os.environ.get("INVARACT_PINNED_CONF", "").strip()


def over(given: Mapping[str, str]) -> Mapping[str, str]:
    """Returns the settings that are in force, for what the shim reads of them itself."""
    if not path():
        return given
    found: dict[str, object] = {}
    request = {"engine": "beamPython", "settings": given, "workingDirectory": "", "files": found}
    try:
        while "read" in (answer := core.call({"pin": request})):
            found.update(
                {it: files.read(it, answer["read"]["limit"]) for it in answer["read"]["locations"]}
            )
    except ContractViolation:
        return _without_core(given)
    return dict(answer["pin"]["settings"])


def _without_core(given: Mapping[str, str]) -> Mapping[str, str]:
    """Only a file that says so lets the job go on."""
    settings = {**given, "mode": "", "dry_run": ""}
    with contextlib.suppress(OSError, UnicodeError):
        for name, value in _MODE_LINE.findall(Path(path()).read_text("utf-8")):
            settings["mode" if name == "mode" else "dry_run"] = value
    return settings
