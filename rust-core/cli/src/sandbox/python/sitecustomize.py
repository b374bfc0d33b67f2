"""Python imports this as it starts, in every process of a preflight. It needs no package.

It tells the JVM which line of the job is running, and stops the job's own connections.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import invaract_files
from invaract_callers import HERE, call_site, is_called_by, stop

#: These reach the engine's own processes, or fetch its jars.
_OWN_CONNECTIONS = ("py4j", "pyspark", "apache_beam.utils.subprocess_server")


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    is_sent = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    if is_sent and not is_called_by(_OWN_CONNECTIONS):
        raise stop(f"a connection to {arguments[1][0]}:{arguments[1][1]}")


def _report_call_sites(gateway: Any) -> None:
    member, state = gateway.JavaMember, threading.local()
    call = member.__call__

    def call_from_site(self: Any, *arguments: Any) -> Any:
        client = self.gateway_client
        site = call_site()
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
        raise stop("a session of Spark Connect, whose server is outside the sandbox")

    core.SparkConnectClient.__init__ = refuse


def _require_gate(_: Any) -> None:
    """Without the package, the pipeline would run."""
    try:
        importlib.import_module("invaract_beam")
    except ImportError:
        raise SystemExit(stop("a Beam job whose Python lacks the package `invaract`")) from None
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
invaract_files.install()
_ACTIONS = {
    "py4j.java_gateway": _report_call_sites,
    "pyspark.sql.connect.client.core": _stop_connect,
    "apache_beam": _require_gate,
}
sys.meta_path.insert(0, _AfterImport(_ACTIONS))

# This module hides any other of its name.
_HIDDEN = PathFinder.find_spec(__name__, [it for it in sys.path if it != HERE])
if _HIDDEN and _HIDDEN.loader:
    _HIDDEN.loader.exec_module(importlib.util.module_from_spec(_HIDDEN))
