"""Installs the gate by the recipes in docs/install.md."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from conftest import JAR, QUICK_JVM, ROOT, spark_home

GUIDE = (ROOT / "docs" / "install.md").read_text()

QUICK = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.default.parallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.driver.extraJavaOptions": QUICK_JVM,
    "spark.executor.extraJavaOptions": QUICK_JVM,
    "spark.connect.grpc.binding.address": "127.0.0.1",
}


def recipe(language: str) -> str:
    [block] = re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)
    return str(block)


class Host:
    """A folder with the jar, and a Spark that reads a spark-defaults.conf of its own."""

    def __init__(self, folder: Path, version: str, python: Path = Path(sys.executable)) -> None:
        self.folder = folder
        self.home = spark_home(version)
        self.environment = {
            **os.environ,
            "PATH": os.pathsep.join(
                [str(self.home / "bin"), str(python.parent), os.environ["PATH"]]
            ),
            "PYTHONPATH": str(self.home.parent),
            "PYSPARK_PYTHON": str(python),
            "SPARK_HOME": str(self.home),
            "SPARK_CONF_DIR": str(folder / "conf"),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_SCALA_VERSION": "2.12" if version.startswith("3") else "2.13",
            "SPARK_WORKER_DIR": str(folder / "work"),
            "OUT_ROOT": str(folder),
        }
        (folder / "conf").mkdir()
        (folder / JAR.name).symlink_to(JAR)
        self.set_defaults({})

    def platform(self) -> dict[str, str]:
        """Returns the settings of the recipe for a platform, with this folder as /opt/invaract."""
        lines = recipe("properties").replace("/opt/invaract", str(self.folder)).splitlines()
        return {key: value for key, value in (line.split(maxsplit=1) for line in lines)}

    def set_defaults(self, conf: Mapping[str, object]) -> None:
        lines = [f"{key} {value}\n" for key, value in {**QUICK, **conf}.items()]
        (self.folder / "conf" / "spark-defaults.conf").write_text("".join(lines))

    def run(self, command: str) -> tuple[int, str]:
        """Returns the exit status of a shell command, and everything that it printed."""
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        return done.returncode, done.stdout
