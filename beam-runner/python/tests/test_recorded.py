"""Pipelines that are built and not run. With INVARACT_GENERATE, the source of the Rust tests'."""

import json
import os

import apache_beam as beam
import pyarrow
from apache_beam.io import fileio
from apache_beam.io.jdbc import ReadFromJdbc, WriteToJdbc
from apache_beam.io.kafka import ReadFromKafka, WriteToKafka
from apache_beam.transforms import managed
from expansion import Expansion
from support import ROOT, lines, orders

from invaract_beam import core

io = beam.io
JAVA = {"expansion_service": Expansion()}
DATABASE = ("org.h2.Driver", "jdbc:h2:mem:lake", "me", "")
CLIENT = {"bootstrap.servers": "a:9092,b:9092"}
ARROW = pyarrow.schema(
    [
        pyarrow.field("id", pyarrow.int64(), nullable=False),
        ("amount", pyarrow.decimal128(12, 2)),
        ("address", pyarrow.struct([("zip", pyarrow.list_(pyarrow.string()))])),
    ]
)
AVRO = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "day", "type": ["null", {"type": "int", "logicalType": "date"}]},
        {"name": "tags", "type": {"type": "map", "values": "string"}},
    ],
}

PIPELINES = [
    lambda p: (
        p
        | io.ReadFromText("/lake/in/*", validate=False)
        | beam.Map(json.loads)
        | io.WriteToParquet("/lake/out/part", ARROW)
    ),
    lambda p: lines(p) | beam.Map(json.loads) | io.WriteToAvro("/lake/out/part", AVRO),
    lambda p: orders(p) | io.WriteToCsv("/lake/csv/part", sep=";"),
    lambda p: lines(p) | fileio.WriteToFiles("/lake/out"),
    lambda p: (
        orders(p)
        | io.WriteToBigQuery(
            "webshop:sales.orders", schema="id:INTEGER,note:STRING", method="STREAMING_INSERTS"
        )
    ),
    lambda p: (
        p
        | ReadFromJdbc("x", *DATABASE, query="SELECT id FROM orders WHERE id > 0", **JAVA)
        | WriteToJdbc("x", *DATABASE, statement="INSERT INTO out (id) VALUES (?)", **JAVA)
    ),
    lambda p: p | ReadFromKafka(CLIENT, ["orders"], **JAVA) | WriteToKafka(CLIENT, "out", **JAVA),
    lambda p: orders(p) | managed.Write("iceberg", {"table": "sales.orders"}, **JAVA),
]


def test_each_crosses_with_a_write_that_the_core_places(gated, monkeypatch):
    call, sent = core.call, []

    def recording(request):
        if "checkPipeline" in request:
            sent.append({"checkPipeline": {**request["checkPipeline"], "gate": 0}})
        return call(request)

    monkeypatch.setattr(core, "call", recording)
    gated.output("location: elsewhere")

    for build in PIPELINES:
        found = gated.violations(build, "--project=webshop", "--temp_location=gs://bucket/tmp")
        assert "OUTPUT_LOCATION_MISMATCH" in found and "UNVERIFIABLE_WRITE" not in found

    if os.environ.get("INVARACT_GENERATE"):
        text = "".join(json.dumps(it, separators=(",", ":")) + "\n" for it in sent)
        (ROOT / "rust-core/service/tests/recorded/beam-python.jsonl").write_text(text)
