"""Launches whole jobs with spark-submit and the artefacts in dist/."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
JOBS = ROOT / "tests" / "jobs"
JAR = ROOT / "dist" / "invaract-spark.jar"

pytest_plugins = ["chromium"]

# These need `make release`, and run only when they are named.
collect_ignore = ["release"]

SPARK_3, SPARK_4 = "3.5.10", "4.1.4"
PLUGIN = {"spark.plugins": "com.invaract.sparkadapter.InvaractSparkPlugin"}
EXTENSION = {"spark.sql.extensions": "com.invaract.sparkadapter.InvaractSparkSessionExtension"}

# The quick compiler and the simplest collector cost least in a JVM that lives for seconds.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=256m -Xmn256m"

CONTRACT = """\
id: launch
version: 1.10
outputs:
  - name: out
    location: ${OUT_ROOT}/out_*
    schema:
      fields:
        - {name: id, type: long, required: true}
"""


def slow(*values: object) -> object:
    """A case that only `make test-all` runs, as it repeats another with one thing changed."""
    return pytest.param(*values, marks=pytest.mark.slow)


def spark_home(version):
    return ROOT / ".tools" / f"pyspark-{version}" / "pyspark"


class Launcher:
    def __init__(self, folder):
        self.folder = folder
        (folder / "contract.yaml").write_text(CONTRACT)
        (folder / "log4j2.properties").write_text((ROOT / "demo" / "log4j2.properties").read_text())

    def environment(self, version):
        return {
            **os.environ,
            "SPARK_HOME": str(spark_home(version)),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
            "OUT_ROOT": str(self.folder),
        }

    def command(self, version, conf, *application, master="local[1]", jar=JAR):
        conf = {
            "spark.invaract.contract": "contract.yaml",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
            "spark.driver.extraJavaOptions": f"{QUICK_JVM}"
            " -Dlog4j2.configurationFile=log4j2.properties",
            **conf,
        }
        command = [spark_home(version) / "bin" / "spark-submit", "--master", master]
        command += ["--jars", jar] if jar else []
        for key, value in conf.items():
            command += ["--conf", f"{key}={value}"] if value is not None else []
        return [*command, *application]

    def submit(self, version, conf, *application, env=(), **options):
        """Returns the exit status and everything that the job printed."""
        done = subprocess.run(
            self.command(version, conf, *application, **options),
            cwd=self.folder,
            env={**self.environment(version), **dict(env)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=400,
        )
        return done.returncode, done.stdout

    def rows(self, name):
        """Returns the JSON rows in a folder, or None if it does not exist."""
        if not (self.folder / name).exists():
            return None
        files = sorted((self.folder / name).glob("*.json"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]


@pytest.fixture
def launcher(tmp_path):
    return Launcher(tmp_path)


def compile_job(name, folder):
    """Compiles a Java job against Spark 3.5, and returns the arguments that run it."""
    spark = spark_home(SPARK_3) / "jars" / "*"
    source = JOBS / f"{name}.java"
    subprocess.run(["javac", "-proc:none", "-cp", spark, "-d", folder, source], check=True)
    subprocess.run(["jar", "cf", "job.jar", f"{name}.class"], cwd=folder, check=True)
    return ["--class", name, folder / "job.jar"]


@pytest.fixture(scope="session")
def java_job(tmp_path_factory):
    return compile_job("GoodThenBad", tmp_path_factory.mktemp("java"))
