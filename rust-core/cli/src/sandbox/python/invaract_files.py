"""Leads a job's own use of declared local datasets into the sandbox, where Spark has them."""

from __future__ import annotations

import builtins
import fnmatch
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from invaract_callers import JOB, SANDBOX, is_called_by, stop

#: Where the JVM's file system keeps the local disk.
_DISK = os.path.join(SANDBOX, "files", "file", "@")
_DECLARED = {tuple(path.split("/")) for path in JOB["inputs"] + JOB["outputs"]}
_WILDCARDS = [it for it in _DECLARED if "*" in "".join(it)]
_PARENTS = {it[:length] for it in _DECLARED for length in range(1, len(it))}

_ONE_PATH = "stat lstat access listdir scandir open mkdir rmdir remove unlink truncate chmod utime"
_TWO_PATHS = "rename replace"


def install() -> None:
    # A job may ask whether its input is there before Spark reads it, and so makes it.
    for path in JOB["inputs"]:
        if "*" not in path:
            os.makedirs(_DISK + path, exist_ok=True)
    for names, count in ((_ONE_PATH, 1), (_TWO_PATHS, 2)):
        for name in names.split():
            own = getattr(os, name)
            setattr(os, name, _Redirected(own, count))
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                able.update([getattr(os, name)] if own in able else [])
    builtins.open = io.open = _Redirected(io.open, 1)
    sys.addaudithook(_guard)


class _Redirected:
    """A function would become a method where a class keeps it, as those of Python 3.10 do."""

    def __init__(self, call: Callable[..., Any], paths: int) -> None:
        self._call, self._paths = call, paths
        self.__name__: str = call.__name__
        self.__module__ = "os" if call is not io.open else "io"

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        # A name within an open folder is wherever that folder is.
        is_relative = any(key.endswith("dir_fd") and it is not None for key, it in named.items())
        paths = () if is_relative else tuple(map(_in_sandbox, arguments[: self._paths]))
        return self._call(*paths, *arguments[len(paths) :], **named)

    def __reduce__(self) -> str:
        """It goes to a worker by its name, as the function that it stands for would."""
        return self.__name__


def _in_sandbox(path: Any) -> Any:
    if not isinstance(path, str | os.PathLike):
        return path
    full = os.path.abspath(os.fsdecode(path))
    if full.startswith(SANDBOX) or not _reach(full, is_above=False) or is_called_by(("pyspark",)):
        return path
    # The job makes the folders above a dataset on the real disk, or finds them there.
    parent = os.path.dirname(full)
    if not _reach(parent, is_above=False):
        os.makedirs(_DISK + parent, exist_ok=True)
    return _DISK + full


def _reach(path: str, is_above: bool) -> bool:
    """Whether it is in a declared dataset, or else whether it is a folder above one."""
    parts = tuple(path.rstrip("/").split("/"))
    starts = (parts[: length + 1] for length in range(len(parts)))
    return (parts in _PARENTS if is_above else any(it in _DECLARED for it in starts)) or any(
        (len(parts) < len(it)) == is_above and all(map(fnmatch.fnmatchcase, parts, it))
        for it in _WILDCARDS
    )


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    """Stops what would reach a dataset by a folder above it, or through a link."""
    is_change = (
        event in ("shutil.rmtree", "shutil.move", "os.rename")
        or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        or (event == "os.remove" and arguments[1] in (None, -1))
    )
    if not is_change or isinstance(arguments[0], int):
        return
    full = os.path.abspath(os.fsdecode(arguments[0]))
    # These two go on to call the functions that are redirected.
    if full.startswith(SANDBOX) or (event.startswith("shutil") and _reach(full, is_above=False)):
        return
    real = os.path.realpath(full)
    is_parent = os.path.isdir(full) and (_reach(full, is_above=True) or _reach(real, is_above=True))
    if (
        is_parent or _reach(full, is_above=False) or _reach(real, is_above=False)
    ) and not is_called_by(("pyspark",)):
        raise stop(f"a change to {full} that does not go through Spark")
