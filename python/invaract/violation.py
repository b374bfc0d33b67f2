"""The refusal, and what it carries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Violation:
    """One way in which a job breaks its contract, or one thing that could not be verified."""

    #: A name such as `MISSING_OUTPUT_FIELD`, which `invaract explain` takes.
    type: str
    message: str
    #: How to put it right.
    remediation: str
    #: The column at fault, with dots between the levels of a nested one.
    column: str | None = None
    #: The table or path at fault, without credentials.
    location: str | None = None
    expected: str | None = None
    actual: str | None = None
    #: The type of the contract's rule that is broken.
    rule: str | None = None
    #: The full name of the pipeline's step that is at fault.
    step: str | None = None

    def __str__(self) -> str:
        return f"[{self.type}] {self.message}"


@dataclass(frozen=True)
class VerificationResult:
    """What a check found."""

    #: `id@version`, unless no contract could be loaded.
    contract: str | None
    violations: tuple[Violation, ...]
    #: The clauses of the contract that were not checked, each with the reason.
    unchecked: tuple[str, ...] = ()


class ContractViolation(RuntimeError):
    """Stops a job that breaks its contract or cannot be verified."""

    def __init__(self, message: str, result: VerificationResult) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return ContractViolation, (str(self), self.result)

    @property
    def violations(self) -> tuple[Violation, ...]:
        return self.result.violations


def refusal(answer: Mapping[str, Any]) -> ContractViolation:
    """Returns the exception for the core's answer `refuse`."""
    result = answer["result"]
    names = {field.name for field in fields(Violation)}
    violations = tuple(
        Violation(**{name: stated[name] for name in names & stated.keys()})
        for stated in result["violations"]
    )
    return ContractViolation(
        answer["message"],
        VerificationResult(result.get("contract"), violations, tuple(result["unchecked"])),
    )


def cannot_load(cause: str, fix: str) -> ContractViolation:
    """Returns the one refusal that the core cannot word."""
    problem = f"Invaract's native library cannot be loaded: {cause}"
    violation = Violation("UNVERIFIABLE_WRITE", problem, fix)
    return ContractViolation(
        "Contract violation: Invaract cannot verify this job's writes (1 violation)\n"
        f"{violation}\n    fix: {fix}",
        VerificationResult(None, (violation,)),
    )
