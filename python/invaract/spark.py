"""What a notebook or a job can ask of Invaract from PySpark."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, TypeVar

from invaract import command, spark_errors

if TYPE_CHECKING:
    from pyspark.sql.types import StructType

Builder = TypeVar("Builder")

_CLASS_PATH = "SPARK_DIST_CLASSPATH"
_PLUGIN = "com.invaract.sparkadapter.InvaractSparkPlugin"


def attach(
    builder: Builder, contract: str | os.PathLike[str] | None = None, **settings: object
) -> Builder:
    """Returns a `SparkSession.Builder` whose session will have the gate.

    Each further keyword is a setting, as in `mode="warn"` or `dry_run=True`. Call this before the
    first session starts.
    """
    from pyspark import SparkContext

    given = {_key(name): _text(it) for name, it in {"contract": contract, **settings}.items()}
    given = {key: value for key, value in given.items() if value}
    if not given:
        raise TypeError("attach() needs a contract, or dry_run=True")
    configured: Any = builder
    if "spark.remote" in configured._options or os.environ.get("SPARK_REMOTE"):
        raise RuntimeError("With Spark Connect, the gate has to be attached to the server.")
    if running := SparkContext._active_spark_context:
        # A notebook's cell can be run twice.
        own = {key: it for key, it in running.getConf().getAll() if key.startswith(_key(""))}
        if not given.items() <= own.items() or not _has_jar(SparkContext._jvm):
            raise RuntimeError("Spark is running without these settings. Call spark.stop() first.")
    elif SparkContext._jvm and not _has_jar(SparkContext._jvm):
        raise RuntimeError("Spark's JVM has started without Invaract's jar. Restart the kernel.")
    # Unlike a setting, this replaces none of the platform's jars, and the job cannot replace it.
    others = os.environ.get(_CLASS_PATH, "").split(os.pathsep)
    os.environ[_CLASS_PATH] = os.pathsep.join(
        dict.fromkeys([str(command.JAR), *filter(None, others)])
    )
    # With this, Spark does not start if a script of the platform's has replaced that variable.
    plugin = f"-Dspark.plugins.defaultList={_PLUGIN}"
    if plugin not in (options := os.environ.get("SPARK_SUBMIT_OPTS", "")):
        os.environ["SPARK_SUBMIT_OPTS"] = f"{plugin} {options}"
    spark_errors.install()
    for key, value in given.items():
        configured = configured.config(key, value)
    result: Builder = configured
    return result


def schema(contract: str | os.PathLike[str], dataset: str) -> StructType:
    """Returns the columns of the contract's output or input of this name. It needs no JVM."""
    from pyspark.sql.types import StructType

    return StructType.fromJson(
        json.loads(command.output_of("export", "spark", "--", contract, dataset))
    )


def _key(name: str) -> str:
    first, *rest = name.split("_")
    return f"spark.invaract.{first}{''.join(word.title() for word in rest)}"


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _has_jar(jvm: Any) -> bool:
    loader = jvm.Thread.currentThread().getContextClassLoader()
    return loader.getResource(_PLUGIN.replace(".", "/") + ".class") is not None
