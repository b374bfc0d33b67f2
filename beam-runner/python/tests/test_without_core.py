"""What the shim decides and says on its own. The tests of Rust and Java read the same cases."""

import json

import pytest
from support import ROOT, lines, to_out

from invaract.violation import cannot_load
from invaract_beam import Violation, core
from invaract_beam.options import mode_of

CASES = json.loads((ROOT / "tests/conformance/without-core.json").read_text())


def write(pipeline):
    to_out(lines(pipeline))


@pytest.mark.parametrize("case", CASES["modes"], ids=str)
def test_the_mode_is_read_as_the_core_reads_it(case):
    given = {key.replace("dryRun", "dry_run"): value for key, value in case["settings"].items()}

    assert mode_of(given) == case["mode"]


def test_a_core_that_cannot_be_loaded_is_refused_in_the_words_of_every_shim(
    gated, monkeypatch, caplog
):
    expected = CASES["cannotLoad"]

    def fail():
        raise cannot_load(expected["cause"], expected["fix"])

    monkeypatch.setattr(core, "_library", fail)
    gated.output("location: out")

    refusal = gated.refusal(write)
    gated.run(write, "--invaract_mode=warn")

    assert str(refusal) == expected["message"]
    violation = Violation(expected["type"], expected["problem"], expected["fix"])
    assert refusal.violations == (violation,)
    assert expected["warningPrefix"] + expected["message"] in caplog.messages
    assert gated.lines("out") == ["a", "b"]
