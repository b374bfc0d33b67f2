"""Checks each write of a Spark or Beam job against a data contract, before the write starts."""

from invaract.spark import attach, schema
from invaract.violation import ContractViolation, VerificationResult, Violation

#: The package and the core are released together, so this is also the version in Cargo.toml.
__version__ = "0.1.0"

__all__ = ["ContractViolation", "VerificationResult", "Violation", "attach", "schema"]
