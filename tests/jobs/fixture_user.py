"""Tests that a user would write with the fixture. pytest runs them in a process of their own."""

import pytest

import invaract


def test_the_generated_rows_keep_their_constraints(invaract_spark):
    rules = invaract_spark.read.parquet("s3a://lake/rules")

    # Rows that come from Python carry none of the input's promises, so each is checked.
    invaract_spark.createDataFrame(rules.collect(), rules.schema).write.parquet("s3a://lake/copied")

    assert invaract_spark.read.parquet("s3a://lake/copied").count() == 3


def test_a_bad_row_is_refused(invaract_spark):
    rules = invaract_spark.read.parquet("s3a://lake/rules")

    with pytest.raises(invaract.ContractViolation, match="RUNTIME_DATA_QUALITY_VIOLATION"):
        rules.withColumn("high", (rules.high + 50).cast("byte")).write.mode("overwrite").parquet(
            "s3a://lake/copied"
        )

    assert invaract_spark.read.parquet("s3a://lake/copied").where("high < 0").count() == 3
