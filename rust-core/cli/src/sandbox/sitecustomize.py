"""Python imports this as it starts, in every process of a preflight. It needs no package.

It tells the JVM which line of the job is running, and stops the job's own code from reaching a
server or from changing a declared dataset on the local disk.
"""

from __future__ import annotations

import contextlib
import fnmatch
import importlib
import importlib.util
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import Any

_HERE = os.path.dirname(__file__)
_START = os.getcwd()
_NOTES = os.path.join(os.path.dirname(_HERE), "notes")
with open(os.path.join(_HERE, "declared.json"), encoding="utf-8") as _file:
    _DECLARED: list[list[str]] = [path.split("/") for path in json.load(_file)]

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_ENGINES = ("py4j", "pyspark", "delta", "apache_beam")
#: These reach the engine's own processes, or fetch its jars.
_OWN_CONNECTIONS = ("py4j", "pyspark", "apache_beam.utils.subprocess_server")
#: Each with the positions of its paths.
_CHANGES = {
    "shutil.rmtree": (0,),
    "os.remove": (0,),
    "os.rmdir": (0,),
    "os.truncate": (0,),
    "os.rename": (0, 1),
}


def _frames() -> Iterator[tuple[str, FrameType]]:
    """Yields each frame outside Python's own library, with its module's name."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file = frame.f_code.co_filename
        is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
        if not is_standard and not file.startswith(("<frozen", _HERE)):
            yield str(frame.f_globals.get("__name__")), frame
        frame = frame.f_back


def _call_site() -> str | None:
    for module, frame in _frames():
        file = frame.f_code.co_filename
        # The script that pip makes for a tool such as dbt is no code of the job's.
        is_installed = "-packages" in file or not file.endswith(".py")
        if not is_installed and module.partition(".")[0] not in _ENGINES:
            return f"{file.removeprefix(_START + os.sep)}:{frame.f_lineno}"
    return None


def _stop(what: str) -> PermissionError:
    note = {"kind": "stopped", "message": what, "callSite": _call_site()}
    with open(os.path.join(_NOTES, os.urandom(8).hex() + ".json"), "w", encoding="utf-8") as file:
        json.dump(note, file)
    return PermissionError(f"Invaract's preflight stopped {what}")


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.sendto"):
        address = arguments[1]
        caller = next((module for module, _ in _frames()), "pyspark")
        is_worker = getattr(sys.modules["__main__"].__spec__, "name", "").startswith("pyspark")
        is_own = caller.startswith(_OWN_CONNECTIONS) or (
            caller == "__main__" and is_worker and not _is_in_udf()
        )
        if isinstance(address, tuple) and not is_own:
            raise _stop(f"a connection to {address[0]}:{address[1]}")
    elif event == "open":
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _guard_path(arguments[0])
    elif event in _CHANGES:
        for at in _CHANGES[event]:
            # A name within an open folder is part of a removal that has been let through.
            is_relative = event != "os.truncate" and arguments[-1] not in (None, -1)
            if not is_relative and (at == 1 or os.path.lexists(arguments[at])):
                _guard_path(arguments[at])


def _is_in_udf() -> bool:
    """A function of the job's script keeps the name of its module in a worker."""
    return next(_frames())[1].f_globals is not vars(sys.modules["__main__"])


def _guard_path(path: Any) -> None:
    if isinstance(path, int):
        return
    full = os.path.abspath(os.fsdecode(path))
    for spelling in {full, os.path.realpath(full)}:
        parts = spelling.split("/")
        for declared in _DECLARED:
            is_above = len(parts) < len(declared)
            if all(map(fnmatch.fnmatchcase, parts, declared)) and (
                os.path.isdir(full) or not is_above
            ):
                raise _stop(f"a change to {full} that does not go through Spark")


def _report_call_sites(gateway: Any) -> None:
    member, state = gateway.JavaMember, threading.local()
    call = member.__call__

    def call_from_site(self: Any, *arguments: Any) -> Any:
        client = self.gateway_client
        site = _call_site()
        if site and (site, client) != getattr(state, "told", None):
            state.told = (site, client)
            owner = "z:com.invaract.sparkadapter.observe.Sandboxed"
            # Another library may use Py4J for a JVM of its own.
            with contextlib.suppress(gateway.Py4JError):
                call(member("setCallSite", None, owner, client), site)
        return call(self, *arguments)

    member.__call__ = call_from_site


def _stop_connect(core: Any) -> None:
    def refuse(*_: object, **__: object) -> None:
        raise _stop("a session of Spark Connect, whose server is outside the sandbox")

    core.SparkConnectClient.__init__ = refuse


def _require_gate(_: Any) -> None:
    """Without the package, the pipeline would run."""
    try:
        importlib.import_module("invaract_beam")
    except ImportError:
        raise SystemExit(_stop("a Beam job whose Python lacks the package `invaract`")) from None
    sources = importlib.import_module("apache_beam.io.filebasedsource")
    sources.FileBasedSource._validate = lambda _: None


class _AfterImport:
    def __init__(self, actions: dict[str, Callable[[Any], None]]) -> None:
        self._actions = actions

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        action = self._actions.pop(name, None)
        if action is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._actions[name] = action
        if spec and spec.loader:
            spec.loader = _ThenRun(spec.loader, action)  # type: ignore[assignment]
        return spec


class _ThenRun:
    def __init__(self, loader: Any, action: Callable[[Any], None]) -> None:
        self._loader, self._action = loader, action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        self._action(module)


sys.addaudithook(_guard)
_ACTIONS = {
    "py4j.java_gateway": _report_call_sites,
    "pyspark.sql.connect.client.core": _stop_connect,
    "apache_beam": _require_gate,
}
sys.meta_path.insert(0, _AfterImport(_ACTIONS))

# This module hides any other of its name.
_HIDDEN = PathFinder.find_spec(__name__, [it for it in sys.path if it != _HERE])
if _HIDDEN and _HIDDEN.loader:
    _HIDDEN.loader.exec_module(importlib.util.module_from_spec(_HIDDEN))
