"""Guards on workers that are other processes."""

import subprocess
import sys
from pathlib import Path

import pytest
from apache_beam import Map, io
from apache_beam.internal import pickler
from apache_beam.io import fileio
from support import PACKAGE, ROOT, SECRET, bound, create, old_file
from test_rows import ARROW, AVRO
from test_runner import DATAFLOW

ON_ROWS = "--invaract_runtime_data_quality=true"
BOUNDED = f"format: json, schema: {{fields: [{{name: id, type: long, {bound(1)}}}]}}"

WORKER = """
import importlib.util, sys
from apache_beam.internal import pickler
from apache_beam.portability.api import beam_runner_api_pb2 as model
from apache_beam.transforms.window import GlobalWindow

assert importlib.util.find_spec("invaract_beam") is None
pickler.set_library(sys.argv[1])
steps = model.Pipeline.FromString(open("job.pb", "rb").read()).components.transforms.values()

def dofn(name):
    [step] = [it for it in steps if name in it.unique_name]
    fn = pickler.loads(model.ParDoPayload.FromString(step.spec.payload).do_fn.payload)[0]
    # Runners copy a DoFn by pickling it again.
    return pickler.loads(pickler.dumps(fn))

def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except RuntimeError as error:
        print(str(error).splitlines()[1].split()[0])

for row in ['{"id": 1}', '{"id": 0}']:
    attempt(dofn("InvaractCheck").process, row)
for name in ["t_1", "other"]:
    attempt(dofn("_MoveTempFiles").file_naming_fn, GlobalWindow(), None, 0, 1, "", name)
"""


@pytest.mark.parametrize("library", ["cloudpickle", "dill"])
def test_a_dataflow_job_holds_its_guards_by_value(gated, monkeypatch, request, library):
    request.addfinalizer(pickler.set_library)
    # It would list the installed packages, which takes seconds.
    monkeypatch.setattr("apache_beam.transforms.environments.python_sdk_dependencies", lambda _: [])
    gated.output(f"location: out/t_*, writtenBy: Store, {BOUNDED}")
    pipeline = gated.pipeline(*DATAFLOW, "--project=shop-1", ON_ROWS, f"--pickle_library={library}")
    write = fileio.WriteToFiles("out", fileio.destination_prefix_naming(), str, "temp")
    pipeline | create("{}") | "Store" >> write

    Path("job.pb").write_bytes(pipeline.run().job.proto_pipeline.SerializeToString())

    assert subprocess.check_output(
        [sys.executable, "-c", WORKER, library], text=True
    ).splitlines() == [
        """('{"id": 1}',)""",
        "[RUNTIME_DATA_QUALITY_VIOLATION]",
        "t_1-00000-of-00001",
        "[OUTPUT_LOCATION_MISMATCH]",
    ]


JOB = f"""
import sys
import apache_beam as beam

sys.path += {[str(PACKAGE), str(ROOT / "python")]!r}
import invaract_beam

try:
    with beam.Pipeline(argv=sys.argv[2:]) as pipeline:
        pipeline | beam.Create([sys.argv[1]]) | beam.io.WriteToText(sys.path[0] + "/out/part")
except invaract_beam.ContractViolation as refusal:
    print(refusal.violations[0].type, refusal.violations[0].column, refusal.__context__)
"""

#: `make test-beam-slow` builds their programs.
RUNNERS = {
    "prism": ["--runner=DirectRunner", f"--prism_location={ROOT}/.tools/prism-2.78.0/prism"],
    "flink": [
        "--runner=FlinkRunner",
        f"--flink_job_server_jar={ROOT}/.tools/flink-job-server.jar",
        "--parallelism=1",
        "--environment_type=LOOPBACK",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_portable_runner_drafts_refuses_and_passes(gated, runner):
    Path("job.py").write_text(JOB)

    def launch(row, *flags):
        job = [sys.executable, "job.py", row, *RUNNERS[runner], ON_ROWS, *flags]
        done = subprocess.run(job, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "falling back" not in done.stderr.lower()
        return done

    launch('{"id": 1}', "--invaract_dry_run", "--invaract_draft_path=contract.yaml")
    assert [it["name"] for it in gated.drafted()["outputs"][0]["schema"]["fields"]] == ["id"]

    gated.output(f"location: out, {BOUNDED}")
    old = old_file()
    failed = launch(f'{{"id": 0, "note": "{SECRET}"}}', "--invaract_contract=contract.yaml")
    assert failed.stdout.splitlines()[-1] == "RUNTIME_DATA_QUALITY_VIOLATION id None"
    assert SECRET not in failed.stderr and old.read_text() == "old\n"

    launch('{"id": 2}', "--invaract_contract=contract.yaml")
    assert old.read_text() == '{"id": 2}\n'


TOPIC = "projects/shop-1/topics/orders"


@pytest.mark.parametrize(
    ("place", "write"),
    [
        (TOPIC, lambda: io.WriteToPubSub(TOPIC)),
        ("out", lambda: io.WriteToParquet("out/part", ARROW, triggering_frequency=60)),
        ("out", lambda: io.WriteToAvro("out/part", AVRO, triggering_frequency=60)),
    ],
)
def test_a_streams_guard_outlasts_dataflows_rewriting_of_its_sink(gated, monkeypatch, place, write):
    monkeypatch.setattr("apache_beam.transforms.environments.python_sdk_dependencies", lambda _: [])
    gated.output(f"location: {place}, {BOUNDED.removeprefix('format: json, ')}")
    pipeline = gated.pipeline(*DATAFLOW, "--project=shop-1", "--streaming", ON_ROWS)
    pipeline | io.ReadFromPubSub(f"{TOPIC}_in") | Map(lambda it: it) | "Store" >> write()

    job = pipeline.run().job.proto_pipeline

    steps = {it.unique_name: it for it in job.components.transforms.values()}
    check = steps.pop("InvaractCheck(Store)")
    [unchecked], [checked] = check.inputs.values(), check.outputs.values()
    taken = {it for step in steps.values() for it in step.inputs.values()}
    assert checked in taken and unchecked not in taken
