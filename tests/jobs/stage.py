"""One of three jobs in a chain, by the name of its file. It writes $AMOUNT, if that is set."""

import os
import sys
from datetime import date
from pathlib import Path

from pyspark.sql import SparkSession

name, lake = Path(sys.argv[0]).stem, os.environ["LAKE"]
spark = SparkSession.builder.appName(f"{name.title()} {date.today()}").getOrCreate()
source = {"revenue": "orders", "board": "revenue"}.get(name)
rows = spark.read.json(f"{lake}/{source}") if source else spark.range(2, numPartitions=1)
amount = os.environ.get("AMOUNT") or ("amount * 2" if source else "1.5D")
rows.selectExpr("id", f"{amount} AS amount").write.mode("overwrite").json(f"{lake}/{name}")
