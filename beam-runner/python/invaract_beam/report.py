"""Writes report.json and its page."""

from __future__ import annotations

import logging
from collections.abc import Callable

from invaract_beam import core

_LOG = logging.getLogger("invaract")

#: Writes bytes to a location under a temporary name, and renames.
AtomicWrite = Callable[[str, bytes], None]


def of_gate(gate: int) -> bytes:
    return core.bare({"report": {"gate": gate, "forPage": False}})


def save(folder: str, report: bytes, write: AtomicWrite) -> None:
    """A failure is only logged."""
    prefix = folder if folder.endswith("/") else f"{folder}/"
    try:
        write(f"{prefix}report.json", report)
        write(f"{prefix}report.html", core.bare({"page": {}}, report))
    except Exception as error:
        _LOG.warning("Invaract could not write its report: %s", cause(error, folder))


def cause(error: Exception, location: str) -> str:
    """A file system's message quotes the URI, which may hold credentials."""
    return type(error).__name__ if "@" in location or "?" in location else repr(error)
