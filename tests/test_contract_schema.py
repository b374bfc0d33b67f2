"""`invaract schema` agrees with `invaract lint` on our own contracts, and on spoilt ones."""

import copy
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import pytest
import yaml
from conftest import JAR, ROOT

INVARACT = os.environ.get("INVARACT_COMMAND", JAR.parent / "invaract")
FIXTURES = ROOT / "rust-core" / "contract" / "tests" / "contract"

# What needs two parts of a file to agree, which a schema does not look at.
BEYOND_A_SCHEMA = {"unknown-name"}


def load(text: str) -> Any:
    """As an editor reads it, which has no type for dates."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


@pytest.fixture(scope="module")
def validator() -> jsonschema.Draft7Validator:
    schema = json.loads(subprocess.check_output([INVARACT, "schema"]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def lint(folder: Path, contracts: list[Any]) -> list[dict[str, Any]]:
    files = [folder / f"{number}.json" for number in range(len(contracts))]
    for file, contract in zip(files, contracts, strict=True):
        file.write_text(json.dumps(contract))
    variables = {name: "/v" for name in re.findall(r"\$\{(\w+)\}", json.dumps(contracts))}
    command = [INVARACT, "lint", "--format", "json", *files]
    return json.loads(subprocess.run(command, env=variables, stdout=subprocess.PIPE).stdout)


def repository_contracts() -> list[Any]:
    files = [
        *FIXTURES.glob("*.yaml"),
        ROOT / "demo/contract.yaml",
        ROOT / "demo/beam/contract.yaml",
    ]
    texts = [file.read_text() for file in files]
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        texts += re.findall(r"^```yaml\n(id:.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    cases = load((ROOT / "tests/conformance/cases.yaml").read_text())["cases"]
    texts += [f'id: conformance\nversion: "1.0"\n{case["contract"]}' for case in cases]
    return [load(text) for text in texts]


def places(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    items = enumerate(value) if isinstance(value, list) else []
    for key, item in value.items() if isinstance(value, dict) else items:
        yield (*path, key)
        yield from places(item, (*path, key))


def spoilt(contract: Any) -> Iterator[tuple[str, Any]]:
    """Each key removed and misspelt, and each value given a wrong shape or keyword."""
    for *path, key in places(contract):
        for how in ["removed", "misspelt", "a mapping", "unknown"]:
            parent = whole = copy.deepcopy(contract)
            for step in path:
                parent = parent[step]
            if how == "removed":
                del parent[key]
            elif how == "misspelt" and path and isinstance(key, str):
                parent[key + key[-1]] = parent.pop(key)
            elif how == "a mapping" and path[-1:] != ["values"]:
                parent[key] = {"odd": 1}
            elif how == "unknown" and key in {"type", "version", "saveMode", "required", "exact"}:
                parent[key] = "odd"
            else:
                continue
            yield f"{[*path, key]} is {how}", whole


def test_the_repositorys_contracts_get_the_same_verdict(validator, tmp_path):
    contracts = repository_contracts()
    reports = lint(tmp_path, contracts)
    assert sum(report["valid"] for report in reports) > 20
    for contract, report in zip(contracts, reports, strict=True):
        if report["valid"]:
            validator.validate(contract)
            validator.validate(report["contract"])
        else:
            assert not validator.is_valid(contract), report["diagnostics"]


def test_a_spoilt_contract_gets_the_same_verdict(validator, tmp_path):
    contract = load((FIXTURES / "orders.yaml").read_text())
    changes, contracts = zip(*spoilt(contract), strict=True)
    reports = lint(tmp_path, list(contracts))
    assert sum(not report["valid"] for report in reports) > 200
    disagreements = []
    for change, contract, report in zip(changes, contracts, reports, strict=True):
        errors = {it["code"] for it in report["diagnostics"] if it["severity"] == "error"}
        if validator.is_valid(contract) != report["valid"] and not (
            errors and errors <= BEYOND_A_SCHEMA
        ):
            disagreements.append((change, errors))
    assert disagreements == []


def test_every_key_has_a_description_for_an_editor_to_show(validator):
    assert '"description": ""' not in json.dumps(validator.schema)


def test_the_schema_of_policies_agrees_with_lint_on_the_manuals_policy_and_on_spoilt_ones(tmp_path):
    schema = json.loads(subprocess.check_output([INVARACT, "schema", "policy"]))
    jsonschema.Draft7Validator.check_schema(schema)
    assert '"description": ""' not in json.dumps(schema)
    text = re.findall(
        r"^```yaml\n(.*?)^```", (ROOT / "docs/policy.md").read_text(), re.DOTALL | re.MULTILINE
    )[0]
    slips = {
        "key:": "kye:",
        ": outputs": ": output",
        ": warn": ": log",
        "[spark]": "[flink]",
        "reason:": "x-why:",
        "Inputs": "Input",
        "_catalog": "_catalogue",
    }
    files = [load(text), *(load(text.replace(*it)) for it in slips.items())]

    by_lint = [it["valid"] for it in lint(tmp_path, files)]

    assert (
        by_lint
        == [jsonschema.Draft7Validator(schema).is_valid(it) for it in files]
        == [True] + [False] * len(slips)
    )
