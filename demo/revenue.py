"""Revenue by country, from four orders. `--with-tax` stands for a change that looks harmless."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

spark = SparkSession.builder.appName("revenue").getOrCreate()
orders = spark.sql(
    "VALUES ('DE', 20.00), ('FR', 35.50), ('DE', 4.50), ('NO', 9.99) AS t(country, amount)"
)

total = f.sum("amount").cast("decimal(12,2)")
if "--with-tax" in sys.argv:
    total *= 1.2

revenue = orders.groupBy("country").agg(total.alias("revenue"))
revenue.write.mode("overwrite").parquet("demo/output/revenue_by_country")
