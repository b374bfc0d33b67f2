"""Pinned settings, policies, custom rules and the registry."""

import http.server
import json
import subprocess
import threading
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.io import fileio
from apache_beam.options.pipeline_options import PipelineOptions
from support import COLUMNS, ROOT, SECRET, create, lines, old_file, orders, to_out

from invaract_beam import ContractViolation


def write(pipeline):
    to_out(lines(pipeline))


def run_ungated(*flags):
    with beam.Pipeline("FnApiRunner", options=PipelineOptions(flags)) as pipeline:
        write(pipeline)


def invaract(*arguments):
    return subprocess.run([ROOT / "dist" / "invaract", *arguments], capture_output=True, text=True)


@pytest.fixture
def pin(gated, monkeypatch):
    def write_file(*settings):
        Path("pinned").write_text("".join(f"spark.invaract.{it}\n" for it in settings))
        monkeypatch.setenv("INVARACT_PINNED_CONF", str(gated.folder / "pinned"))

    return write_file


def test_a_pinned_file_attaches_the_gate_and_the_job_cannot_turn_it_off(gated, pin, caplog):
    pin("contract=contract.yaml", "mode=enforce", "report=runs/{app}/{run}", "reloadSeconds=5")
    gated.output("location: out, format: parquet")
    old = old_file()

    for flags in [], ["--invaract_mode=off"], ["--invaract_dry_run"]:
        with pytest.raises(ContractViolation, match="OUTPUT_FORMAT_MISMATCH"):
            run_ungated("--job_name=sales-20270101", *flags)

    assert old.read_text() == "old\n"
    assert "overrides the job's --invaract_dry_run=true with false" in caplog.text
    reports = [json.loads(it.read_text()) for it in Path("runs/sales").glob("*/report.json")]
    assert sorted(len(it.get("overrides", [])) for it in reports) == [0, 1, 1]
    gated.output("location: out")
    run_ungated("--invaract_mode=off")
    assert gated.lines("out") == ["a", "b"]


def test_pinned_dry_runs_become_a_contract_that_warns(gated, pin):
    pin("dryRun=true", "report=runs/{app}/{run}", "draftPath=drafts/{app}.yaml")
    run_ungated("--job_name=sales")
    assert Path("drafts/sales.yaml").exists()
    assert invaract("infer", "runs", "-o", "all/").returncode == 0

    pin("contract=all", "report=runs/{app}/{run}")
    Path("all/sales.yaml").write_text(Path("all/sales.yaml").read_text().replace("text", "avro"))
    run_ungated("--job_name=sales")

    assert "no: its last run failed" in invaract("status", "runs", "--contracts", "all").stdout
    replay = invaract("check", "--contract", "all", "runs").stdout
    assert "0 runs would be stopped, and 2 only once enforced" in replay


def test_a_pinned_file_that_is_missing_stops_a_job_in_any_mode(gated, pin):
    pin("mode=warn")
    Path("pinned").unlink()
    gated.output("location: out")

    refusal = gated.refusal(write, "--invaract_mode=off")

    assert "pinned cannot be read" in refusal.violations[0].message


@pytest.mark.parametrize(("pinned", "stops"), [("dryRun = true", False), ("jobId=7", True)])
def test_without_the_core_only_the_pinned_file_can_let_a_job_go_on(
    gated, pin, monkeypatch, pinned, stops
):
    pin(pinned)
    monkeypatch.setenv("INVARACT_LIBRARY_PATH", "missing.so")
    gated.output("location: out")

    if stops:
        assert "cannot be loaded" in str(gated.refusal(write, "--invaract_mode=off"))
    else:
        gated.run(write)
        assert gated.lines("out") == ["a", "b"]


def test_a_policy_stops_the_pipeline_and_its_replay(gated):
    Path("policy.yaml").write_text("policies:\n- {id: owned, type: require_extension, key: owner}")
    gated.output("location: out")
    gated.run(write, "--invaract_report=run")

    refusal = gated.refusal(write, "--invaract_org_policy=policy.yaml")
    replay = invaract("check", "--contract", "contract.yaml", "--policy", "policy.yaml", "run")

    assert "against the policy `owned` (policy.yaml:2)" in refusal.violations[0].message
    assert replay.returncode == 1 and "ORG_POLICY_VIOLATION" in replay.stdout
    gated.contract("owner: sales\noutputs: [{name: out, location: out}]")
    assert gated.violations(write, "--invaract_org_policy=policy.yaml") == set()


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("job.engine == 'beam-python' && job.app == 'sales' && write.mode == ''", None),
        ("write.columns.map(c, c.name) == ['id', 'note'] && write.columns[0].tags == []", None),
        ("write.columns.all(c, !has(c.sources))", None),
        ("write.format == 'avro'", "breaks the rule `own`: No"),
        ("write.columns.all(c, size(c.sources) > 0)", "`sources` is not known here"),
    ],
)
def test_an_expression_sees_what_beam_states_and_replays(gated, expression, cause):
    def build(pipeline):
        orders(pipeline) | beam.io.WriteToJson("out/part")

    rule = json.dumps(
        {"type": "expression", "id": "own", "expression": expression, "message": "No"}
    )
    gated.contract(f"outputs: [{{name: out, location: out, {COLUMNS}}}]\nrules: [{rule}]")

    found = gated.violations(build, "--job_name=sales", "--invaract_report=run")

    assert found == ({"RULE_EXPRESSION_VIOLATION"} if cause else set())
    replay = invaract("check", "--contract", "contract.yaml", "run")
    assert replay.returncode == bool(cause) and (cause or "PASS") in replay.stdout


def test_a_write_that_is_made_from_a_control_input_cannot_be_verified(gated):
    def build(pipeline):
        to_out(pipeline | beam.io.ReadFromText("flags"))

    Path("flags").write_text("on\n")
    for kind, found in ("CONTROL", {"ROLE_CONSISTENCY_VIOLATION"}), ("SOURCE", set()):
        inputs = f"inputs: [{{name: flags, location: flags, type: {kind}}}]"
        gated.contract(f"{inputs}\noutputs: [{{name: out, location: out}}]")
        assert gated.violations(build, "--invaract_role_consistency") == found


@pytest.fixture
def server(gated, own_address, monkeypatch):
    """Serves the folder `served` to whoever has the token, while `is_up`."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=gated.folder / "served")

        def do_GET(self):
            if self.headers["Authorization"] != f"Bearer {SECRET}":
                return self.send_error(401)
            return super().do_GET() if running.is_up else self.send_error(503)

    monkeypatch.setenv("TOKEN", SECRET)
    monkeypatch.setenv("XDG_CACHE_HOME", str(gated.folder / "cache"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.is_up, running.url = True, f"http://{own_address(running.server_address)}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


def test_a_job_runs_under_a_published_version_and_then_its_last_good_copy(gated, server, caplog):
    gated.output("location: 'ref://out'")
    assert invaract("publish", "contract.yaml", "--registry", "served").returncode == 0
    Path("served/locations").mkdir()
    Path("served/locations/out").write_text(json.dumps({"location": str(gated.folder / "out")}))
    flags = ["--invaract_contract=registry://test@latest"]
    for service in "registry", "location":
        flags += [f"--invaract_{service}_url={server.url}", f"--invaract_{service}_token_env=TOKEN"]

    assert "HTTP 401" in str(gated.refusal(write, *flags, "--invaract_registry_token_env="))
    server.is_up = False
    assert "there is no earlier copy" in str(gated.refusal(write, *flags))
    server.is_up = True
    gated.run(write, *flags, "--invaract_report=run")
    services = [f"--registry={server.url}", "--registry-token-env=TOKEN"]
    services += [f"--location-url={server.url}", "--location-token-env=TOKEN"]
    assert "PASS" in invaract("check", "--contract=registry://test@1.0", *services, "run").stdout
    server.is_up = False
    gated.run(write, *flags, "--invaract_report=run")

    assert gated.lines("out") == ["a", "b"]
    assert caplog.text.count("uses its last good copy") == 2 and SECRET not in caplog.text
    published = json.loads(Path("run/report.json").read_text())["published"]
    assert (published["version"], published["isLastGoodCopy"]) == ("1.0", True)


def test_a_chosen_destination_cannot_be_the_output_of_another_contract(gated):
    def to(*folders):
        def build(pipeline):
            naming = lambda *about: f"{about[-1]}/part"  # noqa: E731
            sink = fileio.WriteToFiles(
                "lake", naming, destination=lambda it: it, sink=fileio.TextSink()
            )
            pipeline | create(*folders) | "Write" >> sink

        return build

    Path("all").mkdir()
    Path("all/a.yaml").write_text(
        "id: a\nversion: 1.0\noutputs: [{name: any, location: 'lake/*', writtenBy: Write}]"
    )
    Path("all/b.yaml").write_text(
        "id: b\nversion: 1.0\noutputs: [{name: gold, location: lake/gold}]"
    )
    old = old_file("lake/gold/part")
    Path("lake/free").mkdir()

    failure = gated.failure(to("gold"), "--invaract_contract=all")
    gated.run(to("free"), "--invaract_contract=all")

    assert "is sent to output `gold`" in str(failure) and old.read_text() == "old\n"
    assert gated.lines("lake/free") == ["free"]
