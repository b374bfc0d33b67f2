"""`invaract preflight`, on jobs whose data and servers do not exist. The tests of the demo, of dbt
and of the servers compare its verdicts with those of real runs."""

import json
import shutil
import socket
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import JOBS, ROOT, SPARK_3, SPARK_4, compile_job, slow
from preflights import INVARACT, files_in, preflight
from recipes import Host

START = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"

CONTRACT = """\
id: small
version: 1.0.0
inputs: [{name: in, location: in, schema: {fields: [{name: text, type: string}]}}]
outputs: [{name: out, location: out, derivedFrom: [], schema: {fields: [{name: id, type: long}]}}]
"""


@pytest.fixture
def host(tmp_path):
    (tmp_path / "contract.yaml").write_text(CONTRACT)
    return Host(tmp_path, SPARK_4)


def rehearse(host, job, *flags):
    """Also asserts that the folder is as it was."""
    (host.folder / "job.py").write_text(job)
    before = files_in(host.folder)
    result = preflight(host.folder, host.environment, "python", "job.py", flags=flags)
    assert files_in(host.folder) == before
    return result


@pytest.mark.parametrize("version", [SPARK_4, slow(SPARK_3)])
def test_each_kind_of_dataset_has_a_stand_in_and_every_violation_has_its_line(tmp_path, version):
    host, formats = Host(tmp_path, version), ROOT / ".tools" / "formats"
    jars = [*formats.glob(f"{version}/*.jar"), *formats.glob(f"kafka-{version}/*.jar")]
    host.set_defaults(
        {
            "spark.jars": ",".join(map(str, jars)),
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.sql.catalog.prod": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.prod.type": "glue",
            "spark.sql.catalog.prod.io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "spark.sql.warehouse.dir": "s3a://lake/warehouse",
            "spark.hadoop.hive.metastore.uris": "thrift://metastore.invalid:9083",
        }
    )
    job = shutil.copy(JOBS / "every_source.py", tmp_path)
    before = files_in(tmp_path)

    command = ["spark-submit", "--master", "yarn", "--deploy-mode", "cluster", job, "2026-01-31"]
    status, outcome = preflight(
        tmp_path, host.environment, *command, contract=JOBS / "every_source.yaml"
    )

    lines = (JOBS / "every_source.py").read_text().splitlines()

    def site(text):
        [number] = (at for at, line in enumerate(lines, 1) if text in line)
        return f"every_source.py:{number}"

    assert (status, outcome["jobStatus"], outcome["incomplete"]) == (1, 0, None)
    found = {(it["callSite"], v["type"]) for it in outcome["checks"] for v in it["violations"]}
    assert found == {
        (site("gold.wrong"), "OUTPUT_LOSSY_CAST"),
        (site("lake/elsewhere"), "OUTPUT_LOCATION_MISMATCH"),
    }
    assert site("offset AS id") in [it["callSite"] for it in outcome["checks"]]
    assert [it["output"] for it in outcome["unwritten"]] == ["copied", "never"]
    undeclared, inferred = outcome["notes"]
    assert "infers" in inferred["message"] and inferred["callSite"] == site("inferSchema")
    assert undeclared["callSite"] == site("rates.csv")
    assert "        - {name: rate, type: double}" in undeclared["lines"]
    assert files_in(tmp_path) == before


def test_a_job_that_fails_is_no_pass_and_an_output_is_absent_only_in_a_first_run(host):
    job = START + (
        'spark.read.parquet("in").selectExpr("bigint(text || \'x\') AS id")'
        '.write.mode("append").parquet("out")\n'
        'spark.read.parquet("out").write.mode("append").parquet("out")'
    )

    status, outcome = rehearse(host, job)
    assert (status, len(outcome["checks"])) == (0, 2)
    assert "CAST_INVALID_INPUT" in outcome["notes"][0]["message"]

    status, outcome = rehearse(host, job, "--first-run")
    assert (status, outcome["incomplete"]) == (2, "The job failed with the status 1")


def test_real_files_are_neither_read_nor_changed(host):
    for name in ("in", "out", "lib"):
        (host.folder / name).mkdir()
    for name in ("in", "out"):
        (host.folder / name / "real.json").write_text('{"text": "real", "id": 7}')
    (host.folder / "state.txt").write_text("old")
    (host.folder / "lib/saving.py").write_text("def save(rows):\n    rows.write.json('out')")
    (host.folder / "job.py").write_text(
        START
        + """\
import glob, os, pathlib, saving, shutil
from pyspark.sql.functions import udf
assert os.path.exists("in") and not os.path.exists("in/real.json")
rows = spark.read.json("in")
assert rows.count() == 3 and rows.where("text = 'real'").isEmpty()
size = udf(lambda _: len(open(glob.glob("in/part-*")[0]).read()), "long")
rows.select(size("text").alias("id")).write.mode("overwrite").json("out")
shutil.move(glob.glob("out/part-*")[0], "out/renamed.json")
pathlib.Path("out/day=1").mkdir()
shutil.rmtree("out")
saving.save(spark.range(1))
try:
    spark.range(1).write.json("out")
except Exception:
    pass
with open("state.txt", "a") as state:
    state.write(" new")
assert open("state.txt").read() == "old new"
pathlib.Path("state.tmp").write_text("newer")
os.replace("state.tmp", "state.txt")
assert pathlib.Path("state.txt").read_text() == "newer"
try:
    shutil.rmtree("lib")
except PermissionError:
    pass
"""
    )
    before = files_in(host.folder)

    status, outcome = preflight(
        host.folder,
        host.environment | {"PYTHONDONTWRITEBYTECODE": "1"},
        "spark-submit",
        "--py-files",
        "lib/saving.py",
        "job.py",
    )

    assert [it["callSite"] for it in outcome["checks"]] == [
        "job.py:9",
        "lib/saving.py:2",
        "job.py:15",
    ]
    stopped, failed = outcome["notes"]
    assert stopped["callSite"] == "job.py:25"
    assert (status, outcome["jobStatus"], failed["callSite"]) == (2, 0, "job.py:15")
    assert files_in(host.folder) == before


def test_what_cannot_be_redirected_is_stopped_before_it_connects(host):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        port = server.getsockname()[1]
        job = (
            START
            + f"""\
import contextlib, shutil, socket
with contextlib.suppress(PermissionError):
    shutil.rmtree(".")
with contextlib.suppress(PermissionError):
    socket.create_connection(("127.0.0.1", {port}))
with contextlib.suppress(Exception):
    spark.table("raw.orders")
lines = spark.readStream.load(format="socket", host="127.0.0.1", port={port})
lines.writeStream.format("noop").start()
"""
        )
        status, outcome = rehearse(host, job)

        with pytest.raises(BlockingIOError):
            server.accept()
    assert status == 2 and "stopped before it reached something real" in outcome["incomplete"]
    assert {
        (it["callSite"], it["message"].replace("localhost", "127.0.0.1"))
        for it in outcome["notes"]
        if it["kind"] != "failed"
    } == {
        ("job.py:5", f"a change to {host.folder} that does not go through Spark"),
        ("job.py:7", f"a connection to 127.0.0.1:{port}"),
        ("job.py:9", "no contract declares raw.orders, which the job reads"),
        ("job.py:11", f"a connection to 127.0.0.1:{port}"),
    }


def test_a_java_job_has_its_line_annotated_and_leaves_a_report(launcher):
    job = launcher.command(SPARK_3, {}, *compile_job("GoodThenBad", launcher.folder), jar=None)
    own = [
        INVARACT,
        "preflight",
        "--contract",
        "contract.yaml",
        "--report",
        "report",
        "--format",
        "github",
    ]

    done = subprocess.run(
        [*own, "--", *job],
        cwd=launcher.folder,
        env=launcher.environment(SPARK_3),
        capture_output=True,
        text=True,
    )

    assert done.returncode == 1, done.stderr + done.stdout
    assert "::error file=GoodThenBad.java,line=" in done.stdout
    assert json.loads((launcher.folder / "report/report.json").read_text())["status"] == "FAIL"
    assert (launcher.folder / "report/report.html").exists() and not list(
        launcher.folder.glob("out_*")
    )


@pytest.mark.parametrize(
    ("command", "cause"), [("true", "ran no Spark or Beam job"), ("false", "status 1")]
)
def test_a_command_that_checks_nothing_is_no_pass_and_leaves_no_sandbox(host, command, cause):
    (host.folder / "tmp").mkdir()
    start = f"TMPDIR=tmp {INVARACT} preflight --contract contract.yaml"

    status, text = host.run(f"{start} -- {command}")
    junit = ElementTree.fromstring(host.run(f"{start} --format junit -- {command} 2>/dev/null")[1])

    assert status == 2 and cause in text and "nothing was checked" in text
    assert cause in junit.find(".//failure").get("message")
    assert not list((host.folder / "tmp").iterdir())
