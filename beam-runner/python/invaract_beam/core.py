"""The way into the Rust core, through its C ABI: JSON in, JSON out."""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from invaract import __version__, platforms
from invaract.violation import ContractViolation, cannot_load, refusal

PROTOCOL = 4

PATH_VARIABLE = "INVARACT_LIBRARY_PATH"
_PACKAGE = Path(__file__).parent
_CORES = Path(platforms.__file__).parent


def call(request: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the core's answer. A fault in the core is a refusal."""
    return dict(json.loads(bare(request)))


def bare(request: Mapping[str, Any], attached: bytes = b"") -> bytes:
    """The same for an answer that is wanted as it is. `attached` follows the request."""
    answer = _library().dispatch(request, attached)
    if answer.startswith(b'{"error":'):
        raise refusal_for({"coreFailed": json.loads(answer)["error"]})
    return answer


def refusal_for(*problems: Mapping[str, object]) -> ContractViolation:
    """Has the core word the refusal for problems that only a shim can see."""
    try:
        answer = json.loads(_library().dispatch({"refusal": problems}))
    except ContractViolation as not_loaded:
        return not_loaded
    if "refuse" in answer:
        return refusal(answer["refuse"])
    return _cannot_load(f"it gives no answer ({answer.get('error')})")


def invalid(problem: str, fix: str) -> Mapping[str, object]:
    """Describes a mistake in a setting, or in a file that one names, for `refusal_for`."""
    return {"invalid": {"problem": problem, "fix": fix}}


def _library() -> _Library:
    return _load(os.path.abspath(os.environ.get(PATH_VARIABLE) or _bundled()))


def _bundled() -> Path:
    host = platforms.host()
    library = _CORES / platforms.library(host)
    if not library.exists():
        held = ", ".join(sorted(core.parent.name for core in _CORES.glob("native/*/libinvaract.*")))
        raise _cannot_load(f"the package has no build for {host}" + (held and f", only for {held}"))
    return library


class _Library:
    def __init__(self, path: str) -> None:
        # Imported here, so that a broken cffi is a refusal with a fix like any other.
        import cffi

        self._ffi = cffi.FFI()
        self._ffi.cdef(_declarations((_PACKAGE / "invaract.h").read_text(encoding="utf-8")))
        self._exports = self._ffi.dlopen(path)

    def dispatch(self, request: Mapping[str, Any], attached: bytes = b"") -> bytes:
        # A file name that is not UTF-8 reaches Python with lone surrogates, which JSON cannot hold.
        sent = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        if attached:
            sent += b"\0" + attached
        answer = self._exports.invaract_dispatch(sent, len(sent))
        try:
            return bytes(self._ffi.string(answer))
        finally:
            self._exports.invaract_free(answer)


def _declarations(header: str) -> str:
    """Returns a header without the lines that need a preprocessor, as cffi has none."""
    return re.sub(r"(?ms)^#ifdef __cplusplus$.*?^#endif[^\n]*|^#[^\n]*", "", header)


@functools.cache
def _load(path: str) -> _Library:
    try:
        library = _Library(path)
        hello = json.loads(library.dispatch({"hello": {}}))["hello"]
        found, needed = (
            _release(hello["version"], hello["protocol"]),
            _release(__version__, PROTOCOL),
        )
        if found == needed:
            return library
        cause = f"it is {found}, and the package needs {needed}"
    except (OSError, ImportError) as error:
        cause = str(error)
    except Exception as error:
        cause = f"it does not answer as Invaract's core does ({error})"
    raise _cannot_load(cause)


def _cannot_load(cause: str) -> ContractViolation:
    return cannot_load(
        cause,
        "A release runs on Linux with glibc 2.17 or later and on macOS 11 or later, on x86_64 and"
        f" aarch64. Install the wheel for this platform or build one, or set {PATH_VARIABLE} to a"
        " libinvaract of the same version as the package.",
    )


def _release(version: str, protocol: int) -> str:
    return f"version {version} (protocol {protocol})"
