"""Reads and writes each kind of dataset, at addresses that do not exist."""

import sys

from pyspark.sql import SparkSession

day = sys.argv[1]
spark = SparkSession.builder.master("k8s://cluster.invalid").enableHiveSupport().getOrCreate()
database = {"url": "jdbc:postgresql://db.invalid:5432/shop", "driver": "org.postgresql.Driver"}
kafka = {"kafka.bootstrap.servers": "kafka.invalid:9092"}

joined = spark.read.parquet("s3a://lake/orders").where(f"day = '{day}'").select("id")
for other in [
    spark.read.csv(f"hdfs://nn:8020/dated/{day}", header=True, inferSchema=True),
    spark.read.json("abfss://raw@acme.dfs.core.windows.net/clicks"),
    spark.table("raw.hive"),
    spark.read.format("delta").load("gs://lake/delta"),
    spark.table("prod.raw.events"),
    spark.read.format("jdbc").options(**database, dbtable="public.customers").load(),
    spark.read.format("jdbc")
    .options(**database, query="SELECT c.id FROM public.customers c")
    .load(),
]:
    joined = joined.join(other.select("id"), "id")
assert joined.count() == 2
assert spark.sparkContext.textFile("logs/app.log").map(len).count() == 3
messages = spark.read.format("kafka").options(**kafka, subscribe="events").load()
assert messages.count() == 3

joined.write.parquet(f"s3a://lake/out/{day}")
joined.selectExpr("id / 2 AS id").write.format("delta").mode("append").saveAsTable("gold.wrong")
joined.createOrReplaceTempView("new")
spark.sql("MERGE INTO gold.merged t USING new s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")
joined.writeTo("prod.gold.events").append()
joined.write.format("jdbc").options(**database, dbtable="public.served").mode("append").save()
messages.select("value").write.format("kafka").options(**kafka, topic="sent").save()
joined.write.json("s3a://lake/elsewhere")


def save(batch, _):
    assert not batch.isEmpty()
    batch.selectExpr("offset AS id").write.mode("append").parquet("s3a://lake/streamed")


stream = spark.readStream.format("kafka").options(**kafka, subscribe="events").load().writeStream
stream.option("checkpointLocation", "s3a://lake/checkpoints/a").foreachBatch(
    save
).start().awaitTermination()
assert spark.read.parquet("s3a://lake/streamed").count() == 3
spark.read.csv("rates.csv", "currency string, rate double").collect()
