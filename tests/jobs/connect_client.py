"""A Spark Connect client, with no JVM: one good write, then one bad."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
spark.range(2).write.json("out_good")
spark.range(2).selectExpr("string(id) AS id").write.json("out_bad")
