"""Takes a project of each tool through a dry run, its unedited draft, the next day and a drift."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, SPARK_3, SPARK_4
from preflights import INVARACT, files_in, preflight, recorded, verdicts
from recipes import Host

PROJECTS = ROOT / "tests" / "tools"

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}
DELTA = {
    "spark.jars": ",".join(map(str, (ROOT / ".tools" / "formats" / SPARK_3).glob("delta-*.jar"))),
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": 1,
}

OFF = {"spark.invaract.mode": "off"}
DRY_RUN = {"spark.invaract.dryRun": "true", "spark.invaract.draftPath": "draft.yaml"}
ENFORCE = {"spark.invaract.contract": "draft.yaml"}

# What another team's job does to the sources.
FIRST_DAY = [
    "CREATE DATABASE raw",
    "CREATE TABLE raw.customers (id INT, name STRING, code STRING) USING parquet",
    "CREATE TABLE raw.orders (id INT, customer_id INT, amount INT, day DATE) USING parquet",
    "INSERT INTO raw.customers VALUES (1, 'Ada', 'NO'), (2, 'Bo', 'PE')",
    "INSERT INTO raw.orders VALUES (1, 1, 10, DATE'2026-01-01'), (2, 2, 20, DATE'2026-01-01')",
]
NEXT_DAY = [
    "INSERT OVERWRITE raw.customers VALUES (1, 'Ada', 'NO'), (2, 'Bea', 'PE')",
    "INSERT INTO raw.orders VALUES (3, 1, 30, DATE'2026-01-02')",
]
AMOUNT_BECOMES_TEXT = [
    "DROP TABLE raw.orders",
    "CREATE TABLE raw.orders (id INT, customer_id INT, amount STRING, day DATE) USING parquet",
    "INSERT INTO raw.orders VALUES (4, 1, '99', DATE'2026-01-03')",
]


class Project(Host):
    """A copy of a tool's project, on a platform that has the gate."""

    def __init__(self, folder: Path, tool: str, version: str, python: Path) -> None:
        shutil.copytree(PROJECTS / tool, folder, dirs_exist_ok=True)
        super().__init__(folder, version, python)
        self.environment |= NO_TELEMETRY
        self.defaults: dict[str, object] = {
            **self.platform(),
            "spark.sql.catalogImplementation": "hive",
        }
        del self.defaults["spark.invaract.contract"]

    @contextmanager
    def jvm(self) -> Iterator["Jvm"]:
        self.set_defaults(self.defaults)
        log = self.folder / "jvm.log"
        with (
            log.open("w") as output,
            subprocess.Popen(
                [self.environment["PYSPARK_PYTHON"], PROJECTS / "session.py"],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                text=True,
            ) as process,
        ):
            yield Jvm(process, log)

    def sql(self, statements: list[str]) -> list[list[str]]:
        with self.jvm() as jvm:
            return jvm.sql(statements)

    def under(self, settings: dict[str, str], command: str) -> tuple[int, str]:
        self.set_defaults(self.defaults | settings)
        return self.run(command)


class Jvm:
    """Talks to tools/session.py."""

    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self.process = process
        self.log = log

    def ask(self, settings: dict[str, str], **request: list[str]) -> tuple[Any, str]:
        """Returns the answer, and what was logged meanwhile."""
        assert self.process.stdin and self.process.stdout
        start = self.log.stat().st_size
        print(json.dumps({"settings": settings, **request}), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        logged = self.log.read_bytes()[start:].decode()
        assert answer, logged
        return json.loads(answer), logged

    def sql(self, statements: list[str]) -> list[list[str]]:
        """Returns the sorted rows of each statement, with the gate off."""
        return list(self.ask(OFF, sql=statements)[0])

    def dbt_build(self, settings: dict[str, str]) -> tuple[int, str]:
        succeeded, logged = self.ask(settings, dbt=["build"])
        return int(not succeeded), logged


def assert_passed(result: tuple[int, str]) -> None:
    status, output = result
    assert status == 0 and "Invaract is on" in output and "Contract violation" not in output, output


def assert_refused(result: tuple[int, str]) -> None:
    status, output = result
    assert status != 0 and "[INPUT_FIELD_TYPE_MISMATCH]" in output, output


def python_of(tool: str) -> Path:
    return ROOT / ".tools" / tool / "bin" / "python"


def test_dbt(tmp_path: Path) -> None:
    project = Project(tmp_path, "dbt", SPARK_3, python_of("dbt"))
    project.defaults |= DELTA
    next_day = {
        "SELECT * FROM shop.countries": ["NO,Norway", "PE,Peru"],
        "SELECT name, country FROM shop.customers": ["Ada,Norway", "Bea,Peru"],
        "SELECT * FROM shop.revenue": ["Norway,40", "Peru,20"],
        "SELECT * FROM shop.large_orders": ["2,20", "3,30"],
        "SELECT id, amount FROM shop.orders": ["1,10", "2,20", "3,30"],
        "SELECT name, dbt_valid_to IS NULL FROM shop.customer_history": [
            "Ada,True",
            "Bea,True",
            "Bo,False",
        ],
    }

    with project.jvm() as jvm:
        jvm.sql(FIRST_DAY)
        assert_passed(jvm.dbt_build(DRY_RUN))
        assert_passed(jvm.dbt_build(ENFORCE))
        jvm.sql(NEXT_DAY)
        assert_passed(jvm.dbt_build(ENFORCE))
        jvm.sql(AMOUNT_BECOMES_TEXT)
        assert_refused(jvm.dbt_build(ENFORCE))

        assert jvm.sql(list(next_day)) == list(next_day.values())


@pytest.mark.slow
def test_dbt_under_its_imported_contracts_gets_the_verdicts_of_its_preflight(
    tmp_path: Path,
) -> None:
    project = Project(tmp_path, "dbt", SPARK_3, python_of("dbt"))
    project.defaults |= DELTA
    project.set_defaults(project.defaults)
    status, output = project.run(
        f"dbt parse && {INVARACT} import dbt target/manifest.json -o contracts/"
    )
    assert status == 0 and "Wrote 6 contracts" in output, output
    assert "customers: the test `not_null_customers_id`" in output
    assert project.run(f"{INVARACT} lint contracts")[0] == 0
    assert "gte: 20" in (tmp_path / "contracts/large_orders.yaml").read_text()
    real = {"spark.invaract.contract": "contracts", "spark.invaract.report": "runs/first"}
    model = tmp_path / "models/revenue.sql"

    with project.jvm() as jvm:
        jvm.sql(FIRST_DAY)
        assert_passed(jvm.dbt_build(real))
        model.write_text(model.read_text().replace("sum(o.amount)", "avg(o.amount)"))
        assert jvm.dbt_build(real | {"spark.invaract.report": "runs/drifted"})[0] == 1
        assert jvm.sql(["SELECT * FROM shop.revenue"]) == [["Norway,10", "Peru,20"]]

    before = [files_in(tmp_path / it) for it in ("spark-warehouse", "metastore_db")]
    run = (tmp_path, project.environment, "dbt", "build")
    status, drifted = preflight(*run, contract="contracts")
    model.write_text(model.read_text().replace("avg(o.amount)", "sum(o.amount)"))
    first_status, first = preflight(*run, contract="contracts", flags=["--first-run"])

    assert (status, verdicts(drifted["checks"])) == (
        1,
        recorded(tmp_path / "runs/drifted/report.json"),
    )
    assert (first_status, verdicts(first["checks"])) == (
        0,
        recorded(tmp_path / "runs/first/report.json"),
    )
    assert before == [files_in(tmp_path / it) for it in ("spark-warehouse", "metastore_db")]


@pytest.mark.slow
def test_sqlmesh(tmp_path: Path) -> None:
    project = Project(tmp_path, "sqlmesh", SPARK_3, python_of("sqlmesh"))
    plan = "sqlmesh plan --auto-apply --no-prompts --execution-time 2026-01-02"
    next_day = {
        "SELECT name, country FROM shop.customers": ["Ada,Norway", "Bea,Peru"],
        "SELECT * FROM shop.revenue": ["Norway,40", "Peru,20"],
        "SELECT id, amount FROM shop.orders": ["1,10", "2,20", "3,30"],
    }

    project.sql(FIRST_DAY)
    assert_passed(project.under(DRY_RUN, plan))
    # With its state gone, SQLMesh builds every model again.
    (tmp_path / "state.db").unlink()
    project.sql(["DROP DATABASE shop CASCADE", "DROP DATABASE sqlmesh__shop CASCADE"])
    assert_passed(project.under(ENFORCE, plan))
    project.sql(NEXT_DAY)
    assert_passed(project.under(ENFORCE, "sqlmesh run --end 2026-01-02"))
    project.sql(AMOUNT_BECOMES_TEXT)
    assert_refused(project.under(ENFORCE, "sqlmesh run --end 2026-01-03"))

    assert project.sql(list(next_day)) == list(next_day.values())


@pytest.mark.slow
def test_declarative_pipelines(tmp_path: Path) -> None:
    project = Project(tmp_path, "pipelines", SPARK_4, Path(sys.executable))
    spec = tmp_path / "spark-pipeline.yml"
    spec.write_text(spec.read_text().replace("STORAGE", str(tmp_path / "storage")))
    # The drift refuses `revenue`, and so `best_revenue` is truncated and then skipped.
    next_day = {
        "SELECT * FROM customer_names": ["Ada", "Bea"],
        "SELECT * FROM revenue": ["NO,40", "PE,20"],
        "SELECT * FROM best_revenue": ["40"],
        "SELECT id FROM order_log WHERE id < 4": ["1", "2", "3"],
    }

    project.sql(FIRST_DAY)
    assert_passed(project.under(DRY_RUN, "spark-pipelines run"))
    assert_passed(project.under(ENFORCE, "spark-pipelines run"))
    project.sql(NEXT_DAY)
    assert_passed(project.under(ENFORCE, "spark-pipelines run"))
    project.sql(AMOUNT_BECOMES_TEXT)
    assert_refused(project.under(ENFORCE, "spark-pipelines run"))

    assert project.sql(list(next_day)) == list(next_day.values())
