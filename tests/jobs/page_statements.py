"""Statements whose checks have more to show than one write of flat columns."""

import contextlib

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
wide = ", ".join(f"'f{n}', id" for n in range(200))
for statement in [
    "CREATE TABLE odd USING parquet AS"
    " SELECT named_struct('dc:title', id, 'x,y', id) AS meta FROM range(1)",
    f"CREATE TABLE broad USING parquet AS SELECT named_struct({wide}) AS all FROM range(1)",
    "CREATE TABLE nested USING parquet AS"
    " SELECT named_struct('zip', id) AS place, id AS TOTAL FROM range(1)",
    "CREATE TABLE kept USING parquet AS SELECT id FROM range(2)",
    "CREATE TABLE stray (id long) USING parquet",
    "FROM range(1) INSERT INTO kept SELECT id INSERT INTO stray SELECT id",
    "CREATE TABLE emptied USING parquet AS SELECT id FROM range(2)",
    "TRUNCATE TABLE emptied",
    "CREATE TABLE merged USING delta AS SELECT id, id AS size FROM range(2)",
    "MERGE INTO merged t USING (SELECT id AS key FROM range(3)) s ON t.id = s.key"
    " WHEN MATCHED AND s.key > 0 THEN DELETE WHEN MATCHED THEN UPDATE SET size = size + 1"
    " WHEN NOT MATCHED THEN INSERT (id, size) VALUES (s.key, 0L)",
    "DROP TABLE kept",
    "CREATE TABLE kept USING parquet AS SELECT 'a' AS id",
]:
    with contextlib.suppress(Exception):
        spark.sql(statement)
assert spark.table("kept").count() == 2
