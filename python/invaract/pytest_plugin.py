"""Fixtures for testing a job's functions under its contract, with no data."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from invaract import command, spark_errors

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "invaract_contract", "The contract, or the folder of contracts, for `invaract_spark`"
    )


@pytest.fixture(scope="session")
def invaract_contract(pytestconfig: pytest.Config) -> Path:
    """The contract that `invaract_spark` enforces."""
    given = pytestconfig.getini("invaract_contract")
    if not given:
        pytest.fail("Set `invaract_contract` in pytest's configuration.", pytrace=False)
    return pytestconfig.rootpath / str(given)


@pytest.fixture(scope="session")
def invaract_builder() -> SparkSession.Builder:
    """Override it to give the session further settings."""
    from pyspark.sql import SparkSession

    return SparkSession.builder


@pytest.fixture(scope="session")
def invaract_spark(
    invaract_contract: Path,
    invaract_builder: SparkSession.Builder,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[SparkSession]:
    """A session in a sandbox, where each declared input has rows and a bad write is refused."""
    from pyspark import SparkContext

    if SparkContext._jvm:
        pytest.fail(
            "Spark's JVM has started outside the sandbox, before this fixture.", pytrace=False
        )
    folder = tmp_path_factory.mktemp("invaract")
    variables = json.loads(command.output_of("sandbox", "--contract", invaract_contract, folder))
    spark_errors.install()
    with pytest.MonkeyPatch.context() as environment:
        for name, value in {
            "PYSPARK_PYTHON": os.environ.get("PYSPARK_PYTHON", sys.executable),
            **variables,
        }.items():
            environment.setenv(name, value)
        environment.delenv("SPARK_REMOTE", raising=False)
        if "spark.remote" in invaract_builder._options:
            pytest.fail("A session of Spark Connect would be outside the sandbox.", pytrace=False)
        session = invaract_builder.getOrCreate()
    yield session
    session.stop()
