"""Runs real pipelines under the gate, in this process, and lets none of them reach a network."""

import gc
import os
import sys
from pathlib import Path

import apache_beam as beam
import pytest
import yaml
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.utils import subprocess_server
from support import PACKAGE, ROOT

sys.path[:0] = [str(PACKAGE), str(ROOT / "python")]
os.environ.setdefault("INVARACT_LIBRARY_PATH", str(next(ROOT.glob("dist/libinvaract.*"), "")))

from invaract_beam import ContractViolation  # noqa: E402

ATTEMPTS = []
OWN_ADDRESSES = []


def forbid_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        if (arguments[1] if event == "socket.connect" else arguments[:2]) in OWN_ADDRESSES:
            return
        ATTEMPTS.append((event, arguments[1] if event == "socket.connect" else arguments[0]))
        raise OSError("these tests use no network")


sys.addaudithook(forbid_network)


def pytest_collection_finish():
    """Keeps the collector from going through all of Beam's modules again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Beam swallows some failures to connect, so an attempt fails the test afterwards."""

    def start(*_):
        raise AssertionError("these tests start no expansion service and no Prism")

    monkeypatch.setattr(subprocess_server.SubprocessServer, "start", start)
    ATTEMPTS.clear()
    yield
    assert ATTEMPTS == []


@pytest.fixture
def own_address(monkeypatch):
    """Lets a test reach a loopback port that it has bound itself. Gives `host:port`."""

    def allow(address):
        assert address[0] == "127.0.0.1"
        OWN_ADDRESSES.append(address)
        return f"{address[0]}:{address[1]}"

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield allow
    OWN_ADDRESSES.clear()


class Gated:
    """Builds pipelines in a folder of their own, under the contract that a test states."""

    def __init__(self, folder):
        self.folder = folder

    def contract(self, text):
        Path("contract.yaml").write_text(f'id: test\nversion: "1.0"\n{text}\n')

    def output(self, stated):
        self.contract(f"outputs: [{{name: out, {stated}}}]")

    def options(self, *flags, **named):
        gate = ["--runner=invaract_beam.InvaractRunner", "--invaract_contract=contract.yaml"]
        return PipelineOptions([*gate, "--invaract_delegate=FnApiRunner", *flags], **named)

    def pipeline(self, *flags, **named):
        return beam.Pipeline(options=self.options(*flags, **named))

    def run(self, build, *flags):
        with self.pipeline(*flags) as pipeline:
            build(pipeline)

    def refusal(self, build, *flags):
        """Also asserts that the folder is as it was."""
        pipeline = self.pipeline(*flags)
        build(pipeline)
        before = self.files()
        with pytest.raises(ContractViolation) as raised:
            pipeline.run()
        assert self.files() == before
        return raised.value

    def failure(self, build, *flags):
        """Runs a pipeline that passes at submission, and that a guard then stops."""
        assert self.violations(build, *flags) == set()
        with pytest.raises(ContractViolation) as raised:
            self.run(build, *flags)
        return raised.value

    def draft(self, build, *flags):
        """Makes the pipeline's draft the contract."""
        dry_run = ["--invaract_contract=", "--invaract_dry_run"]
        self.run(build, *dry_run, "--invaract_draft_path=contract.yaml", *flags)

    def drafted(self):
        return yaml.safe_load(Path("contract.yaml").read_text())

    def violations(self, build, *flags):
        """Checks without running, and returns each violation's type, and its column if any."""
        try:
            self.run(build, "--invaract_check_only", *flags)
        except ContractViolation as refusal:
            self.last = refusal
            print(refusal)
            return {" ".join(filter(None, [it.type, it.column])) for it in refusal.violations}
        return set()

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def lines(self, folder):
        files = (self.folder / folder).glob("[!.]*")
        return sorted(line for file in files for line in file.read_text().splitlines())


@pytest.fixture
def gated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Gated(tmp_path)
