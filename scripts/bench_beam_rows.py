#!/usr/bin/env python3
"""Times a Beam Python pipeline that parses and writes rows, with and without their check.

Run it with a Python that has Beam, and INVARACT_LIBRARY_PATH set unless the wheel is installed.
"""

import argparse
import json
import logging
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow
from apache_beam.options.pipeline_options import PipelineOptions

sys.path += [
    str(Path(__file__).resolve().parents[1] / it) for it in ("python", "beam-runner/python")
]

from invaract_beam import graph  # noqa: E402

TARGET = 1.15

#: Each column's type in the contract, in Avro and in Arrow, and its constraint.
COLUMNS = {
    "id": ("long", "long", pyarrow.int64(), {"type": "range", "gte": 0}),
    "customer": ("string", "string", pyarrow.string(), {"type": "pattern", "regex": r"^c\d+\z"}),
    "status": ("string", "string", pyarrow.string(), {"type": "oneOf", "values": ["new", "paid"]}),
    "amount": ("double", "double", pyarrow.float64(), {"type": "range", "gte": 0, "lt": 10**6}),
    "country": ("string", "string", pyarrow.string(), {"type": "length", "min": 2, "max": 2}),
    "gift": ("boolean", "boolean", pyarrow.bool_(), None),
}
AVRO = {
    "type": "record",
    "name": "Order",
    "fields": [{"name": name, "type": it[1]} for name, it in COLUMNS.items()],
}
ARROW = pyarrow.schema([(name, it[2]) for name, it in COLUMNS.items()])

SINKS: dict[str, Callable[[Any], object]] = {
    "avro": lambda rows: rows | beam.io.WriteToAvro("out/part", AVRO),
    "parquet": lambda rows: rows | beam.io.WriteToParquet("out/part", ARROW),
    # Here the step has to parse each line again.
    "json": lambda rows: rows | beam.Map(json.dumps) | beam.io.WriteToText("out/part"),
}


def write_input(count: int) -> None:
    with open("orders.jsonl", "w") as file:
        for id in range(count):
            values = id, f"c{id % 997}", ("new", "paid")[id % 2], id % 5000 / 4, "NL", id % 7 == 0
            print(json.dumps(dict(zip(COLUMNS, values, strict=True))), file=file)


def write_contract(sink: str, is_checked: bool) -> None:
    fields = [
        {"name": name, "type": kind, "required": True, "nullable": False}
        | ({"constraints": [constraint]} if constraint else {})
        for name, (kind, _, _, constraint) in COLUMNS.items()
    ]
    output: dict[str, object] = {"name": "orders", "location": "out", "format": sink}
    output |= {"schema": {"fields": fields}} if is_checked else {}
    contract = {"id": "orders", "version": "1.0.0", "outputs": [output]}
    Path("contract.yaml").write_text(json.dumps(contract))


def seconds(sink: str, is_checked: bool) -> tuple[float, float]:
    """Returns the wall time and the CPU time. The gate checks the pipeline either way."""
    write_contract(sink, is_checked)
    shutil.rmtree("out", ignore_errors=True)
    flags = ["--invaract_contract=contract.yaml", "--invaract_runtime_data_quality=true"]
    pipeline = beam.Pipeline("FnApiRunner", PipelineOptions(flags))
    SINKS[sink](pipeline | beam.io.ReadFromText("orders.jsonl") | beam.Map(json.loads))
    wall, cpu = time.perf_counter(), time.process_time()
    pipeline.run().wait_until_finish()
    taken = time.perf_counter() - wall, time.process_time() - cpu
    if any("InvaractCheck" in it.full_label for it in graph.steps_of(pipeline)) != is_checked:
        sys.exit("The pipeline does not have the steps that were to be timed.")
    return taken


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--sinks", nargs="+", choices=SINKS, default=list(SINKS))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_input(1000)
        for sink in arguments.sinks:
            seconds(sink, True)
        write_input(arguments.rows)
        for sink in arguments.sinks:
            orders = ([False, True] if it % 2 else [True, False] for it in range(arguments.rounds))
            rounds = [{it: seconds(sink, it) for it in order} for order in orders]
            wall, cpu = ([it[True][at] / it[False][at] for it in rounds] for at in (0, 1))
            bare = statistics.median(it[False][0] for it in rounds)
            print(
                f"JSON to {sink}: {statistics.median(wall):.2f} times the wall time"
                f" ({min(wall):.2f} to {max(wall):.2f}) and {statistics.median(cpu):.2f} times the"
                f" CPU time of {arguments.rows} rows, which take {bare:.1f} s without the step",
                flush=True,
            )
            worst = max(worst, statistics.median(wall))
        os.chdir("/")
    print(f"The target is at most {TARGET}.")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
