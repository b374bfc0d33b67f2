#!/usr/bin/env python3
"""Times the preflight of a job over ten million rows, beside starting Spark and writing one row.

It needs SPARK_HOME, and what `make dist` builds.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 5
TARGET = 1.5

START = """\
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
"""
FILES = {
    "one_row.py": START + 'spark.range(1).write.mode("overwrite").parquet("one")',
    "generate.py": START
    + """\
columns = ["id", "id % 1000 AS customer_id", "id % 97 * 1.5D AS amount"]
spark.range(10_000_000).selectExpr(*columns).write.parquet("orders")
columns = ["id AS customer_id", "string(id % 20) AS country"]
spark.range(1000).selectExpr(*columns).write.parquet("customers")
""",
    "job.py": START
    + """\
orders = spark.read.parquet("orders").join(spark.read.parquet("customers"), "customer_id")
revenue = orders.groupBy("country").sum("amount").toDF("country", "revenue")
revenue.write.mode("overwrite").parquet("revenue")
""",
    "contract.yaml": """\
id: revenue
version: 1.0.0
inputs:
  - name: orders
    location: orders
    schema: {fields: [{name: customer_id, type: long}, {name: amount, type: double}]}
  - name: customers
    location: customers
    schema: {fields: [{name: customer_id, type: long}, {name: country, type: string}]}
outputs:
  - name: revenue
    location: revenue
    schema: {fields: [{name: country, type: string}, {name: revenue, type: double}]}
""",
}


def seconds(folder: str, *command: str | Path) -> float:
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> int:
    submit: list[str | Path] = [
        Path(os.environ["SPARK_HOME"], "bin", "spark-submit"),
        "--conf",
        "spark.ui.enabled=false",
    ]
    preflight: list[str | Path] = [
        ROOT / "dist" / "invaract",
        "preflight",
        "--contract",
        "contract.yaml",
        "--",
    ]
    kinds: dict[str, list[str | Path]] = {
        "one row": [*submit, "one_row.py"],
        "preflight": [*preflight, *submit, "job.py"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        seconds(folder, *submit, "generate.py")
        rounds = [[seconds(folder, *it) for it in kinds.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(kinds, medians, strict=True):
        print(f"{name:10} {median:5.1f} s")
    ratio = medians[1] / medians[0]
    print(f"The ratio is {ratio:.2f}, and the target is {TARGET}.")
    return 0 if ratio <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
