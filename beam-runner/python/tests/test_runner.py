"""Attaching, refusing before anything runs, and handing on."""

import json
import logging
import pickle
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.io import fileio
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.runners.direct.direct_runner import SwitchingDirectRunner
from apache_beam.runners.portability.fn_api_runner.fn_runner import RunnerResult
from apache_beam.runners.runner import PipelineResult, PipelineRunner, PipelineState
from apache_beam.testing import test_pipeline
from support import COLUMNS, MORE_COLUMNS, SECRET, leave_trace, lines, orders, to_out

from invaract_beam import ContractViolation, InvaractRunner, core


def good(pipeline):
    to_out(lines(pipeline) | beam.Map(leave_trace))


def two_outputs(pipeline):
    read = pipeline | beam.io.ReadFromText("in.txt") | beam.Map(leave_trace)
    read | "Good" >> beam.io.WriteToText("good/part")
    orders(pipeline) | beam.io.WriteToCsv("orders/part")


@pytest.fixture
def old_data(gated):
    Path("in.txt").write_text("new\n")
    Path("good").mkdir()
    Path("good/part-00000-of-00001").write_text("old\n")
    return lambda columns: gated.contract(
        f"outputs: [{{name: good, location: good}}, {{name: orders, location: orders, {columns}}}]"
    )


def test_a_good_pipeline_writes_its_files_and_gives_the_delegates_result(gated, old_data):
    old_data(COLUMNS)
    pipeline = gated.pipeline()
    two_outputs(pipeline)

    result = pipeline.run()

    assert type(result) is RunnerResult and result.wait_until_finish() == PipelineState.DONE
    assert gated.lines("good") == ["new"]
    assert gated.lines("orders") == ["1,a", "2,", "id,note"]
    assert Path("trace").exists()


def test_a_bad_pipeline_runs_no_step_and_writes_not_even_its_good_output(gated, old_data):
    old_data(MORE_COLUMNS)

    refusal = gated.refusal(two_outputs)

    assert gated.lines("good") == ["old"] and not Path("trace").exists()
    assert str(refusal).startswith("Contract violation: test@1.0")
    assert refusal.result.contract == "test@1.0"
    [violation] = refusal.violations
    assert (violation.type, violation.column) == ("MISSING_OUTPUT_FIELD", "day")
    assert violation.location == f"file:{gated.folder}/orders"
    assert str(violation) in str(refusal) and violation.remediation in str(refusal)
    copy = pickle.loads(pickle.dumps(refusal))
    assert (str(copy), copy.result) == (str(refusal), refusal.result)


@pytest.mark.parametrize("delegate", ["FnApiRunner", "BundleBasedDirectRunner"])
def test_a_second_run_is_gated_too(gated, delegate):
    gated.output("location: out")
    pipeline = gated.pipeline(f"--invaract_delegate={delegate}")
    written = lines(pipeline)
    to_out(written)
    for _ in range(2):
        pipeline.run().wait_until_finish()
        assert gated.lines("out") == ["a", "b"]

    written | "Elsewhere" >> beam.io.WriteToText("elsewhere/part")
    with pytest.raises(ContractViolation, match="OUTPUT_LOCATION_MISMATCH"):
        pipeline.run()

    assert not Path("elsewhere").exists()


def test_each_run_reads_the_contract_again(gated):
    gated.output("location: other")
    pipeline = gated.pipeline()
    good(pipeline)
    with pytest.raises(ContractViolation):
        pipeline.run()

    gated.output("location: out")
    pipeline.run().wait_until_finish()

    assert gated.lines("out") == ["a", "b"]


def test_the_contract_can_be_a_folder_of_them(gated):
    gated.output("location: out, format: text")
    Path("all/team").mkdir(parents=True)
    Path("contract.yaml").rename("all/team/contract.yaml")

    def avro(pipeline):
        orders(pipeline) | beam.io.WriteToAvro("out/part")

    assert gated.violations(good, "--invaract_contract=all") == set()
    assert gated.violations(avro, "--invaract_contract=all") == {"OUTPUT_FORMAT_MISMATCH"}


@pytest.mark.parametrize("flag", ["--invaract_check_only", "--invaract_check_only=yes"])
def test_check_only_runs_nothing(gated, flag, caplog):
    gated.output("location: out")
    pipeline = gated.pipeline(flag, "--invaract_delegate=DataflowRunner")
    good(pipeline)

    result = pipeline.run()

    assert result.wait_until_finish() == result.state == PipelineState.DONE
    assert result.metrics().query()["counters"] == []
    assert list(gated.files()) == [gated.folder / "contract.yaml"]
    assert any(it.name == "invaract" and "test@1.0" in it.message for it in caplog.records)


class Recorder(PipelineRunner):
    """Stands for another wrapper."""

    def run_pipeline(self, pipeline, options):
        result = PipelineResult(PipelineState.RUNNING)
        result.seen = pipeline.runner, options.view_as(StandardOptions).runner
        return result


def test_the_delegate_sees_itself_as_the_runner(gated):
    gated.output("location: out")
    pipeline = gated.pipeline("--invaract_delegate=test_runner.Recorder")
    good(pipeline)

    runner, name = pipeline.run().seen

    assert (type(runner), name) == (Recorder, "test_runner.Recorder")
    assert isinstance(pipeline.runner, InvaractRunner)
    assert pipeline.options.view_as(StandardOptions).runner == "invaract_beam.InvaractRunner"


def test_the_default_delegate_is_the_direct_runner(gated, monkeypatch):
    # The real one would download Prism.
    monkeypatch.setattr(SwitchingDirectRunner, "run_pipeline", Recorder.run_pipeline)
    gated.output("location: out")
    options = PipelineOptions([], invaract_contract="contract.yaml")
    pipeline = beam.Pipeline(InvaractRunner(), options)
    good(pipeline)

    assert type(pipeline.run().seen[0]) is SwitchingDirectRunner


# With these, DataflowRunner translates the job and makes no call.
DATAFLOW = [
    "--invaract_delegate=DataflowRunner",
    "--dry_run=true",
    "--no_auth",
    "--region=nowhere1",
    "--temp_location=gs://bucket/tmp",
    "--job_name=job",
    "--sdk_location=container",
]


def test_dataflow_validates_the_options_and_translates_the_job(gated, monkeypatch):
    # It would list the installed packages, which takes seconds.
    monkeypatch.setattr("apache_beam.transforms.environments.python_sdk_dependencies", lambda _: [])
    gated.output("location: out")
    incomplete, complete = gated.pipeline(*DATAFLOW), gated.pipeline(*DATAFLOW, "--project=shop-1")
    good(incomplete)
    good(complete)

    with pytest.raises(ValueError, match="Missing required option: project"):
        incomplete.run()
    job = complete.run().job

    assert "Write" in {it.unique_name for it in job.proto_pipeline.components.transforms.values()}
    assert job.google_cloud_options.staging_location.startswith("gs://bucket/tmp")


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("FlinkRuner", "Did you mean FlinkRunner?"),
        ("no_such_module.Runner", "cannot be created"),
        ("builtins.dict", "is not a runner"),
        ("invaract_beam.InvaractRunner", "INVALID_CONTRACT"),
    ],
)
def test_a_bad_delegate_is_refused(gated, name, says):
    gated.output("location: out")

    assert says in str(gated.refusal(good, f"--invaract_delegate={name}"))


def test_a_test_pipeline_is_judged_by_its_classes(gated):
    def run():
        with test_pipeline.TestPipeline(options=gated.options()) as pipeline:
            good(pipeline)

    gated.output("location: other")
    with pytest.raises(ContractViolation, match="OUTPUT_LOCATION_MISMATCH"):
        run()
    assert not Path("trace").exists()

    gated.output("location: out")
    run()
    assert gated.lines("out") == ["a", "b"]


@pytest.mark.parametrize("flag", ["--runtime_type_check", "--performance_runtime_type_check"])
def test_beams_type_checks_still_run(gated, flag):
    def hinting(kind):
        mapped = beam.Map(lambda it: it).with_output_types(kind)
        return lambda p: (
            lines(p) | mapped | beam.Map(lambda it: f"{it}") | fileio.WriteToFiles("out")
        )

    gated.output("location: out")
    gated.run(hinting(str), flag)
    assert gated.lines("out") == ["a", "b"]

    with pytest.raises(Exception, match="Type-hint|type violation"):
        gated.run(hinting(int), flag)


@pytest.mark.parametrize(
    ("flag", "says"),
    [
        ("--invaract_reject_undeclared_field", "--invaract_reject_undeclared_fields"),
        ("--invaract_trusted_step=Log", "--invaract_trusted_steps"),
        ("--invaractRejectUndeclaredFields", "--invaract_reject_undeclared_fields"),
        ("--invaract_check_only=maybe", "cannot be `maybe`"),
        ("--invaract_contract=", "no contract is set"),
        ("--invaract_contract=missing.yaml", "missing.yaml"),
        ("--invaract_location_map=.", "is a folder"),
        (f"--invaract_contract=nofs://me:{SECRET}@host/c.yaml", "nofs://host/c.yaml"),
    ],
)
def test_a_bad_setting_stops_the_job(gated, flag, says):
    gated.output("location: out")

    refusal = gated.refusal(good, flag)

    assert says in str(refusal)
    assert SECRET not in f"{refusal} {refusal.result}"


def test_settings_can_be_keyword_arguments_of_any_type(gated):
    gated.output("location: out")
    named = {"invaract_check_only": True, "invaract_trusted_steps": ["One", "Two"]}

    with gated.pipeline(**named) as pipeline:
        good(pipeline)
        lines(pipeline, "More") | "One" >> beam.Map(print)
        lines(pipeline, "Yet more") | "Two" >> beam.Map(print)

    assert not Path("out").exists()


def test_what_was_not_checked_is_logged(gated, caplog):
    gated.output("location: out, format: csv, csv: {delimiter: ';'}")

    gated.run(good, "--invaract_check_only", "--invaract_trusted_steps=Nothing")

    logged = [(it.levelno, it.message) for it in caplog.records if it.name == "invaract"]
    assert any("CSV `delimiter`" in text for _, text in logged)
    assert any(level == logging.WARNING and "`Nothing`" in text for level, text in logged)


@pytest.mark.parametrize("library", ["missing.so", "contract.yaml"])
def test_a_library_that_will_not_load_is_a_refusal(gated, monkeypatch, library):
    gated.output("location: out")
    monkeypatch.setenv("INVARACT_LIBRARY_PATH", library)

    refusal = gated.refusal(good)

    assert "native library cannot be loaded" in str(refusal) and library in str(refusal)
    assert refusal.violations[0].type == "UNVERIFIABLE_WRITE"


def test_an_unsupported_platform_is_named(gated, monkeypatch):
    gated.output("location: out")
    monkeypatch.delenv("INVARACT_LIBRARY_PATH")
    monkeypatch.setattr("platform.system", lambda: "Windows")
    monkeypatch.setattr("platform.machine", lambda: "AMD64")

    [violation] = gated.refusal(good).violations

    assert violation.type == "UNVERIFIABLE_WRITE"
    assert "the package has no build for windows-x86_64" in violation.message
    assert violation.remediation.startswith("A release runs on Linux with glibc")


def test_a_library_of_another_version_is_a_refusal(gated, monkeypatch):
    gated.output("location: out")
    monkeypatch.setattr(core, "__version__", "99.0.0")
    core._load.cache_clear()

    assert "the package needs version 99.0.0" in str(gated.refusal(good))


@pytest.mark.parametrize("answer", [{"error": "broken"}, {"ask": {}}, {"pass": {}}])
def test_any_answer_but_a_pass_is_a_refusal_and_closes_the_gate(gated, monkeypatch, answer):
    gated.output("location: out")
    real, sent = core._Library.dispatch, []

    def dispatch(library, request, attached=b""):
        sent.extend(request)
        return (
            json.dumps(answer, separators=(",", ":")).encode()
            if "checkPipeline" in request
            else real(library, request, attached)
        )

    monkeypatch.setattr(core._Library, "dispatch", dispatch)

    assert gated.refusal(good).violations[0].type == "UNVERIFIABLE_WRITE"
    assert [it for it in sent if it in ("checkPipeline", "close")] == ["checkPipeline", "close"]
