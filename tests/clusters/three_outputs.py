"""Joins orders on S3 with customers in PostgreSQL. Its second and third outputs are wrong."""

import contextlib
import sys

from pyspark.sql import SparkSession


def main(step: str, url: str, user: str, password: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    if step == "fill":
        spark.range(5).selectExpr("id", "id * 1.5D AS amount").write.parquet(
            "s3://lake/three/orders"
        )
        return
    login = {"user": user, "password": password, "driver": "org.postgresql.Driver"}
    customers = spark.read.jdbc(url, "three_customers", properties=login)
    orders = spark.read.parquet("s3://lake/three/orders").join(customers, "id")
    for name, columns in [
        ("good", ["id", "amount"]),
        ("retyped", ["id", "name AS amount"]),
        ("short", ["id"]),
    ]:
        # The real run is to reach each write too.
        with contextlib.suppress(Exception) if step == "persist" else contextlib.nullcontext():
            orders.selectExpr(*columns).write.mode("overwrite").parquet(f"s3://lake/three/{name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
