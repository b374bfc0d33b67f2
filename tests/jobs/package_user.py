"""Uses the Python package as a notebook does, and then through Spark Connect if it is told to."""

import pickle
import sys

from pyspark.sql import SparkSession

import invaract

if "connect" in sys.argv:
    from pyspark.errors.exceptions.connect import SparkConnectGrpcException as TodaysException

    spark = SparkSession.builder.remote("local[1]").getOrCreate()
else:
    from py4j.protocol import Py4JJavaError as TodaysException

    spark = invaract.attach(
        SparkSession.builder, contract="contract.yaml", job_id="notebook"
    ).getOrCreate()
    assert invaract.attach(SparkSession.builder, contract="contract.yaml").getOrCreate() is spark

schema = invaract.schema("contract.yaml", "out")
assert schema.simpleString() == "struct<id:bigint>" and not schema["id"].nullable
spark.createDataFrame([(1,)], schema).write.json("out_a")

for value, expected in [
    ("'a'", ("OUTPUT_FIELD_TYPE_MISMATCH", "id", "long", "string")),
    ("nullif(id, 0)", ("RUNTIME_DATA_QUALITY_VIOLATION", "id")),
]:
    try:
        spark.range(1).selectExpr(f"{value} AS id").write.mode("overwrite").json("out_a")
        raise AssertionError("it was not refused")
    except invaract.ContractViolation as refusal:
        [it] = refusal.violations
        assert (it.type, it.column, it.expected, it.actual)[: len(expected)] == expected, it
        assert str(refusal).startswith("Contract violation: launch@1.10") and "\tat " not in str(
            refusal
        )
        assert pickle.loads(pickle.dumps(refusal)).result.contract == "launch@1.10"
        assert isinstance(refusal, TodaysException) or len(expected) == 2, type(refusal).__mro__
spark.stop()
print("All is as expected.")
