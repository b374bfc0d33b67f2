"""Makes the demo's raw data: a week of orders, of which one in ten is a guest's."""

from pyspark.sql import SparkSession


def main() -> None:
    spark = SparkSession.builder.appName("generate").getOrCreate()
    spark.range(20_000).selectExpr(
        "id AS order_id",
        "if(id % 10 = 0, NULL, pmod(xxhash64(id, 1), 500)) AS customer_id",
        "pmod(xxhash64(id, 2), 60) AS product_id",
        "int(1 + id % 4) AS quantity",
        "date_add(DATE '2026-03-02', int(id % 7)) AS day",
    ).write.parquet("output/raw/orders")
    spark.range(500).selectExpr(
        "id AS customer_id", "elt(int(1 + id % 4), 'DE', 'FR', 'GB', 'NL') AS country"
    ).write.json("output/raw/customers")
    spark.range(60).selectExpr(
        "id AS product_id",
        "elt(int(1 + id % 3), 'books', 'garden', 'toys') AS category",
        "CAST(4.99 + id AS decimal(8,2)) AS price",
    ).write.csv("output/raw/products", header=True)


if __name__ == "__main__":
    main()
