"""Shows what `invaract export odcs` writes to the Data Contract CLI and the standard's schema."""

import json
import subprocess

import jsonschema
import pytest
import yaml
from conftest import JOBS, ROOT
from preflights import INVARACT

PEER = ROOT / ".tools" / "datacontract-cli-1.2.8"


@pytest.mark.slow
@pytest.mark.parametrize(
    "contract",
    [
        ROOT / "rust-core/cli/tests/exported.yaml",
        ROOT / "demo/contract.yaml",
        JOBS / "every_source.yaml",
    ],
)
def test_other_tools_take_the_export(contract, tmp_path):
    exported = tmp_path / "contract.odcs.yaml"
    subprocess.run([INVARACT, "export", "odcs", contract, "-o", exported], check=True)

    [schema] = PEER.glob("lib/*/site-packages/datacontract/schemas/odcs-3.1.0.schema.json")
    jsonschema.validate(yaml.safe_load(exported.read_text()), json.loads(schema.read_text()))
    subprocess.run([PEER / "bin" / "datacontract", "lint", exported], check=True)
