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
        self._target = target
        self._path: str | None = target.get("path")
        self._unsaved: str | None = None
        # The core has compared the names. This follows the links on the local disk.
        protected = map(_real, target["protectedPaths"])
        if self._path and any(map(_real(self._path).is_relative_to, protected)):
            _LOG.warning(
                "Invaract: the draft goes to the log, as its path leads to a file that is read"
            )
            self._path = None

    def take(self, gate: int) -> None:
        """Asks a gate that is still open for the text."""
        seen = core.bare({"draft": {"gate": gate}})
        self._unsaved = core.bare({"draftText": {}}, seen).decode()

    def save(self, write: report.AtomicWrite) -> None:
        if self._path is None or self._unsaved is None:
            return
        try:
            write(self._path, self._unsaved.encode())
            self._unsaved = None
        except Exception as error:
            _LOG.warning(
                "Invaract could not write its draft: %s", report.cause(error, self._target)
            )

    def log_unless_saved(self) -> None:
        if text := self._unsaved:
            _LOG.warning("Invaract drafted this contract:\n%s", text)


def _real(location: str) -> Path:
    return Path(os.path.realpath(re.sub("^file:(//)?", "", location)))
