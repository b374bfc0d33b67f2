"""Follows docs/tutorial.md as a reader would, and compares the output that it shows."""

import re
from pathlib import Path

from conftest import JAR, ROOT, SPARK_4
from markdown import blocks
from recipes import Host

TUTORIAL = ROOT / "docs" / "tutorial.md"


def shows(printed: str, shown: str) -> bool:
    """Whether `printed` has these lines in a row, where `...` stands for any part of a line."""
    pattern = ".*".join(re.escape(part) for part in shown.split("..."))
    return re.search(f"^{pattern}", printed, re.MULTILINE) is not None


def test_the_tutorial_leads_from_nothing_to_a_refusal_that_keeps_the_old_data(
    tmp_path: Path,
) -> None:
    host = Host(tmp_path, SPARK_4)
    host.environment["INVARACT"] = str(JAR.parent)
    # The first block builds Invaract and installs PySpark, which make has already done.
    set_up, *steps = blocks(TUTORIAL)
    assert "make dist" in set_up.text and f"pyspark=={SPARK_4}" in set_up.text

    functions, printed, statuses = "", "", []
    for step in steps:
        if saved := re.search(r"as `([\w.]+)`:\s*$", step.introduction):
            (tmp_path / saved[1]).write_text(step.text)
        elif step.language == "text":
            assert shows(printed, step.text), f"The page shows\n{step.text}\nand not\n{printed}"
        elif re.match(r"\w+\(\) \{", step.text):
            functions += step.text
        else:
            assert step.language == "sh", step
            status, printed = host.run(functions + step.text)
            statuses.append(status)

    # In order: the lint, the good job, the broken job, the read of the old data, and the dry run.
    assert statuses == [0, 0, 1, 0, 0]


def test_the_readme_shows_the_contract_and_the_refusal_of_the_tutorial() -> None:
    tutorial = TUTORIAL.read_text()

    contract, refusal = [it for it in blocks(ROOT / "README.md") if it.language in ("yaml", "text")]

    assert contract.text in tutorial and refusal.text in tutorial
