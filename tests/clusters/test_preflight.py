"""A preflight gives the verdicts of the real run, and the job's servers hear nothing of it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .driver import SPARK
from .postgres import PASSWORD, USER, Postgres
from .s3 import S3
from .servers import JARS, LOOPBACK, ROOT, TOOLS

FIELDS = "{fields: [{name: id, type: long}, {name: amount, type: double, required: true}]}"


def verdicts(checks: list[dict[str, Any]]) -> list[tuple[str, list[str]]]:
    return [(it["location"], [found["message"] for found in it["violations"]]) for it in checks]


def test_three_outputs_of_which_two_are_wrong(s3: S3, postgres: Postgres, tmp_path: Path) -> None:
    postgres.sql("CREATE TABLE three_customers AS SELECT 1::bigint AS id, 'Ada'::text AS name")
    (tmp_path / "contract.yaml").write_text(f"""\
id: three
version: 1.0.0
inputs:
  - {{name: orders, location: "s3://lake/three/orders", schema: &fields {FIELDS}}}
  - name: customers
    location: {postgres.url}/three_customers
    schema: {{fields: [{{name: id, type: long}}, {{name: name, type: string}}]}}
outputs:
  - {{name: good, location: "s3://lake/three/good", schema: *fields}}
  - {{name: retyped, location: "s3://lake/three/retyped", schema: *fields}}
  - {{name: short, location: "s3://lake/three/short", schema: *fields}}
""")
    settings = {
        **s3.settings,
        "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
        "spark.driver.extraClassPath": f"{JARS}/driver/*:{JARS}/driver-{SPARK}/*",
        "spark.invaract.report": "real",
        "spark.ui.enabled": "false",
    }
    home = TOOLS / f"pyspark-{SPARK}" / "pyspark"
    environment = {
        **os.environ,
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "PYSPARK_PYTHON": sys.executable,
    }

    def run(step: str, *before: str) -> subprocess.CompletedProcess[str]:
        gate = (
            [str(ROOT / "dist" / "invaract"), *before, "--contract", "contract.yaml", "--"]
            if before
            else []
        )
        submit = [
            str(home / "bin" / "spark-submit"),
            *(f"--conf={key}={it}" for key, it in settings.items()),
        ]
        job = [
            str(Path(__file__).with_name("three_outputs.py")),
            step,
            postgres.url,
            USER,
            PASSWORD,
        ]
        return subprocess.run(
            [*gate, *submit, *job], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    def requests() -> tuple[int, int]:
        return (s3.home / "server.log").read_text().count("HTTP/1.1"), postgres.connections()

    assert run("fill").returncode == 0
    before = requests()
    rehearsed = run("write", "preflight", "--format", "json")
    assert requests() == before
    real = run("persist", "run")
    assert all(now > then for now, then in zip(requests(), before, strict=True))

    assert (rehearsed.returncode, real.returncode) == (1, 65), rehearsed.stderr + real.stderr
    found = verdicts(json.loads(rehearsed.stdout)["checks"])
    assert found == verdicts(
        json.loads((tmp_path / "real/report.json").read_text())["contractVerification"]
    )
    assert [len(violations) for _, violations in found] == [0, 1, 1]
