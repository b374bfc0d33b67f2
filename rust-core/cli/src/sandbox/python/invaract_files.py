"""Leads a job's own use of declared local datasets, and its other writes, into the sandbox."""

from __future__ import annotations

import builtins
import fnmatch
import io
import os
import stat
import sys
from collections.abc import Callable
from typing import Any

from invaract_callers import JOB, SANDBOX, START, call_site, is_called_by, stop

#: Where the JVM's file system keeps the local disk.
_DISK = os.path.join(SANDBOX, "files", "file", "@")
_DECLARED = {tuple(path.split("/")) for path in JOB["inputs"] + JOB["outputs"]}
_WILDCARDS = [it for it in _DECLARED if "*" in "".join(it)]
_PARENTS = {it[:length] for it in _DECLARED for length in range(1, len(it))}

_ONE_PATH = "stat lstat access listdir scandir open mkdir rmdir remove unlink truncate chmod utime"
_TWO_PATHS = "rename replace"

_SYSTEM = ("/dev/", "/proc/", "/tmp/", os.path.join(os.environ.get("TMPDIR") or "/tmp", ""))
_REAL_STAT, _REAL_OPEN = os.lstat, io.open
_SHADOWED: set[str] = set()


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
        given = () if is_relative else arguments[: self._paths]
        if given and self._writes(arguments, named):
            _shadow(given[-1])
        paths = tuple(map(_in_sandbox, given))
        return self._call(*paths, *arguments[len(paths) :], **named)

    def _writes(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> bool:
        if self._call is _REAL_OPEN:
            mode = arguments[1] if len(arguments) > 1 else named.get("mode", "r")
            return any(it in mode for it in "wax+")
        return self._paths == 2 and len(arguments) == 2 and not os.path.isdir(arguments[0])

    def __reduce__(self) -> str:
        """It goes to a worker by its name, as the function that it stands for would."""
        return self.__name__


def _is_file(path: str) -> bool:
    try:
        return stat.S_ISREG(_REAL_STAT(path).st_mode)
    except (OSError, ValueError):
        return False


def _is_state(full: str) -> bool:
    """Whether the job's own code is at an undeclared file that outlasts it, as a watermark does."""
    is_lasting = full.startswith(START + os.sep) or not full.startswith(_SYSTEM)
    # Libraries keep their caches and locks in hidden folders.
    is_own = "__pycache__" not in full and "/." not in os.path.dirname(full).removeprefix(START)
    if not is_lasting or not is_own or full.startswith(SANDBOX) or _reach(full, is_above=False):
        return False
    return call_site() is not None and not is_called_by(("pyspark", "apache_beam"))


def _shadow(path: Any) -> None:
    """Gives the job a copy to change. From then on, the path leads there."""
    full = os.path.abspath(os.fsdecode(path)) if isinstance(path, str | os.PathLike) else None
    if not full or full in _SHADOWED or not _is_state(full) or os.path.isdir(full):
        return
    os.makedirs(os.path.dirname(_DISK + full), exist_ok=True)
    if os.path.isfile(full) and not _is_file(_DISK + full):
        with _REAL_OPEN(full, "rb") as real, _REAL_OPEN(_DISK + full, "wb") as copy:
            copy.writelines(real)
    _SHADOWED.add(full)


def _in_sandbox(path: Any) -> Any:
    if not isinstance(path, str | os.PathLike):
        return path
    full = os.path.abspath(os.fsdecode(path))
    if full in _SHADOWED:
        return _DISK + full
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
    """Stops what would reach a dataset by a folder above it or through a link, or lose a file."""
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
    if event != "open" and full not in _SHADOWED and os.path.lexists(full) and _is_state(full):
        raise stop(f"a change to {full} that does not go through Spark")
    real = os.path.realpath(full)
    is_parent = os.path.isdir(full) and (_reach(full, is_above=True) or _reach(real, is_above=True))
    if (
        is_parent or _reach(full, is_above=False) or _reach(real, is_above=False)
    ) and not is_called_by(("pyspark",)):
        raise stop(f"a change to {full} that does not go through Spark")
