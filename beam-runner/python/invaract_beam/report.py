"""Writes report.json and its page."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any

from invaract_beam import core

_LOG = logging.getLogger("invaract")

#: Writes bytes to a location under a temporary name, and renames.
AtomicWrite = Callable[[str, bytes], None]


def save(target: Mapping[str, Any], report: bytes, write: AtomicWrite) -> None:
    """A failure is only logged."""
    try:
        write(target["jsonPath"], report)
        write(target["pagePath"], core.bare({"page": {}}, report))
    except Exception as error:
        _LOG.warning("Invaract could not write its report: %s", cause(error, target))


def cause(error: Exception, target: Mapping[str, Any]) -> str:
    """A file system's message quotes the URI, which may hold credentials."""
    return type(error).__name__ if target["mayHoldSecret"] else repr(error)
