"""Reads and writes the gate's files, through Beam's file systems."""

from __future__ import annotations

import base64
import contextlib
import os
import re
import uuid
from pathlib import Path

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems


def read(location: str, limit: int) -> object:
    location = _without_file_scheme(location)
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


def write(location: str, content: bytes) -> None:
    """Replaces a file in one step, so that a reader never sees half of it."""
    path = _without_file_scheme(location)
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


def _without_file_scheme(location: str) -> str:
    """Beam's local file system knows no scheme."""
    return re.sub("^file:(//)?", "", location)
