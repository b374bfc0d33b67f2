"""Puts a dry run's draft in its file, or failing that in the log."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from invaract_beam import core, report

_LOG = logging.getLogger("invaract")


class Draft:
    def __init__(self, target: Mapping[str, Any]) -> None:
        self._path: str | None = target.get("path")
        self._unsaved: str | None = None
        # The core has compared the names. This follows the links on the local disk.
        if self._path and any(map(_real(self._path).is_relative_to, map(_real, target["spares"]))):
            _LOG.warning(
                "Invaract: the draft goes to the log, as its path leads to a file that is read"
            )
            self._path = None

    def take(self, gate: int) -> None:
        """Asks a gate that is still open for the text."""
        seen = core.call({"draft": {"gate": gate}})["draft"]["json"]
        self._unsaved = core.call({"draftText": {"json": seen}})["draftText"]["yaml"]

    def save(self, write: report.AtomicWrite) -> None:
        if self._path is None or self._unsaved is None:
            return
        try:
            write(self._path, self._unsaved.encode())
            self._unsaved = None
        except Exception as error:
            _LOG.warning("Invaract could not write its draft: %s", report.cause(error, self._path))

    def log_unless_saved(self) -> None:
        if text := self._unsaved:
            _LOG.warning("Invaract drafted this contract:\n%s", text)


def _real(location: str) -> Path:
    return Path(os.path.realpath(re.sub("^file:(//)?", "", location)))
