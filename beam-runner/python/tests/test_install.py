"""The package as users install it: in a new virtualenv, with no checkout and no JVM in sight."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support import ROOT

JOB = """
import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

for folder in ["out", "elsewhere"]:
    with beam.Pipeline(options=PipelineOptions()) as pipeline:
        pipeline | beam.Create(["a"]) | beam.io.WriteToText(f"{folder}/part")
"""


def install_and_run(gated, *requirement):
    venv.create("venv")
    python = gated.folder / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps"]
    subprocess.run([*pip, *requirement], check=True)
    # Beam is borrowed, as installing it takes minutes.
    [packages] = Path("venv").glob("lib/*/site-packages")
    (packages / "beam.pth").write_text(sysconfig.get_path("purelib"))
    Path("job.py").write_text(JOB)
    gated.output("location: out")

    done = subprocess.run(
        [python, "job.py", *gated.options()._flags],
        env={"PATH": str(python.parent)},
        capture_output=True,
        text=True,
    )

    assert gated.lines("out") == ["a"], done.stderr
    assert done.returncode == 1 and not Path("elsewhere").exists()
    assert "ContractViolation: Contract violation: test@1.0" in done.stderr
    assert str(packages / "invaract_beam") in done.stderr
    return python


def test_the_wheel_gates_a_pipeline(gated):
    [wheel] = ROOT.glob("dist/invaract-*.whl")

    python = install_and_run(gated, "--no-index", wheel)

    # The job neither imports Invaract nor passes on its arguments.
    Path("job.py").write_text(JOB.replace("options=PipelineOptions()", '"FnApiRunner"'))
    job = [python, "job.py", "--invaract_contract=contract.yaml"]
    done = subprocess.run(job, env={}, capture_output=True, text=True)
    assert "ContractViolation" in done.stderr and not Path("elsewhere").exists()

    imported = "import sys; print([it for it in sys.modules if 'beam' in it or 'invaract' in it])"
    assert subprocess.check_output([python, "-c", imported]) == b"['invaract_startup']\n"


@pytest.mark.from_source
def test_an_install_from_a_git_url_gates_a_pipeline(gated):
    """Installs the last commit, and so compiles the core."""
    install_and_run(gated, f"git+{ROOT.as_uri()}")
