"""Checks a Beam pipeline against a data contract: `--runner=invaract_beam.InvaractRunner`."""

from invaract import __version__
from invaract.violation import ContractViolation, VerificationResult, Violation
from invaract_beam import interception
from invaract_beam.events import NotificationEvent, NotificationSink
from invaract_beam.gate import verify
from invaract_beam.options import InvaractOptions
from invaract_beam.runner import InvaractRunner

__all__ = [
    "ContractViolation",
    "InvaractOptions",
    "InvaractRunner",
    "NotificationEvent",
    "NotificationSink",
    "VerificationResult",
    "Violation",
    "__version__",
    "verify",
]

interception.install(InvaractRunner)
