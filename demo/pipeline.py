"""Revenue by day, country and category. The job knows nothing of Invaract."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as f


def main(target: str) -> None:
    spark = SparkSession.builder.appName("daily_revenue").getOrCreate()
    orders = spark.read.parquet("output/raw/orders")
    customers = spark.read.json("output/raw/customers")
    products = spark.read.csv(
        "output/raw/products", "product_id long, category string, price decimal(8,2)", header=True
    )

    revenue = (
        orders.join(customers, "customer_id")
        .join(products, "product_id")
        .groupBy("day", "country", "category")
        .agg(
            f.count("order_id").alias("orders"),
            f.sum(f.col("quantity") * f.col("price")).cast("decimal(14,2)").alias("revenue"),
        )
    )
    revenue.write.mode("overwrite").partitionBy("day").parquet(target)
    print(f"Wrote {spark.read.parquet(target).count()} rows to {target}.")


if __name__ == "__main__":
    main(sys.argv[1])
