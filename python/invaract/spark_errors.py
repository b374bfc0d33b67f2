"""Turns a refusal in PySpark into a `ContractViolation` that is also what PySpark would raise."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable
from typing import Any

from invaract.violation import ContractViolation, VerificationResult, Violation

CLASSIC = "pyspark.errors.exceptions.captured"
CONNECT = "pyspark.errors.exceptions.connect"

_REFUSAL = re.compile(r"Contract violation: (\S+).*?(?=\n+\tat |\n+JVM stacktrace:|\Z)", re.DOTALL)
_VIOLATION = re.compile(
    r"^\[(?P<type>[A-Z_]+)\] (?P<message>.*)\n"
    r"(?:    expected: (?P<expected>.*?); actual: (?P<actual>.*?)(?:; contract: .*)?\n"
    r"|    (?!fix: ).*\n)?"
    r"    fix: (?P<remediation>.*)",
    re.MULTILINE,
)
_GETTERS = ("column", "location", "expected", "actual", "rule", "step")
#: Causes can form a ring.
_MOST_CAUSES = 20


def install() -> None:
    """Wraps the converters of those of PySpark's modules that have been imported."""
    _wrap(CLASSIC, "capture_sql_exception", lambda capture: lambda call: _raising(capture(call)))
    _wrap(CONNECT, "convert_exception", _returning)


def _wrap(module: str, name: str, wrapper: Callable[[Any], Any]) -> None:
    own = getattr(sys.modules.get(module), name, None)
    if own and not hasattr(own, "__wrapped__"):
        setattr(sys.modules[module], name, functools.wraps(own)(wrapper(own)))


def _raising(call: Callable[..., Any]) -> Callable[..., Any]:
    def convert(*arguments: Any, **named: Any) -> Any:
        try:
            return call(*arguments, **named)
        except Exception as error:
            refusal = _of_classic(error)
            if refusal is None:
                raise
        raise refusal

    return convert


def _returning(convert: Callable[..., Exception]) -> Callable[..., Exception]:
    def of_connect(*arguments: Any, **named: Any) -> Exception:
        error = convert(*arguments, **named)
        return _of_text(error, str(error)) or error

    return of_connect


def _of_classic(error: Exception) -> ContractViolation | None:
    cause = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    for _ in range(_MOST_CAUSES):
        if cause is None:
            break
        kind = cause.getClass().getName()
        if kind.startswith("com.invaract.") and kind.endswith("ContractViolationException"):
            return _as_well_as(error, cause.getMessage(), _result_of(cause.getResult()))
        # The refusal in a `foreachBatch` comes back through Python, as text.
        if kind == "py4j.Py4JException":
            return _of_text(error, cause.getMessage() or "")
        cause = cause.getCause()
    return None


def _result_of(result: Any) -> VerificationResult:
    def violation(it: Any) -> Violation:
        details = {name: getattr(it, f"get{name.title()}")().orElse(None) for name in _GETTERS}
        return Violation(it.getType(), it.getMessage(), it.getRemediation(), **details)

    violations, unchecked = (it.toArray() for it in (result.getViolations(), result.getUnchecked()))
    return VerificationResult(
        result.getContract().orElse(None), tuple(map(violation, violations)), tuple(unchecked)
    )


def _of_text(error: Exception, text: str) -> ContractViolation | None:
    """A client of Spark Connect gets nothing else."""
    found = _REFUSAL.search(text)
    if not found:
        return None
    violations = tuple(
        Violation(
            **it.groupdict(),
            column=next(iter(re.findall("(?:column|on) `(.+?)`", it["message"])), None),
        )
        for it in _VIOLATION.finditer(found[0])
    )
    contract = found[1] if "@" in found[1] else None
    return (
        _as_well_as(error, found[0], VerificationResult(contract, violations))
        if violations
        else None
    )


def _as_well_as(error: Exception, message: str, result: VerificationResult) -> ContractViolation:
    parent: type = type(error)
    refusal: ContractViolation = RuntimeError.__new__(_class_with(parent))
    vars(refusal).update(vars(error), result=result, _refusal=message)
    refusal.args = error.args
    return refusal


@functools.cache
def _class_with(parent: type) -> type[ContractViolation]:
    members = {"__module__": "invaract", "__str__": lambda self: self._refusal}
    return type("ContractViolation", (ContractViolation, parent), members)
