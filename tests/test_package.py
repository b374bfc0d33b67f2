"""The wheel as users install it: in a new virtualenv outside the checkout, with no Rust."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import pytest
from conftest import JOBS, ROOT, SPARK_3, SPARK_4, slow, spark_home
from markdown import blocks
from recipes import Host

README = blocks(ROOT / "README.md")


class User(Host):
    """PySpark is borrowed, as installing it takes minutes. pip finds it there."""

    def __init__(self, folder, version=SPARK_4):
        super().__init__(folder, version)
        venv.create(folder / "venv", with_pip=True, symlinks=True)
        [self.packages] = folder.glob("venv/lib/*/site-packages")
        (self.packages / "borrowed.pth").write_text(f"{spark_home(version).parent}\n")
        tools = folder / "tools"
        tools.mkdir()
        (tools / "java").symlink_to(shutil.which("java"))
        self.environment["PATH"] = f"{folder}/venv/bin:{tools}:/usr/bin:/bin"
        for name in ("PYTHONPATH", "PYSPARK_PYTHON", "SPARK_HOME"):
            del self.environment[name]

    def install(self):
        """Also borrows pytest, and what a client of Spark Connect needs."""
        with (self.packages / "borrowed.pth").open("a") as file:
            file.write(sysconfig.get_path("purelib"))
        assert self.run(f"pip install -q --no-deps {ROOT}/dist/invaract-*.whl") == (0, "")
        return self


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return User(tmp_path_factory.mktemp("user")).install()


def follow_the_readme(user, install):
    shutil.copytree(ROOT / "demo", user.folder / "demo", ignore=shutil.ignore_patterns("output"))
    _, draft, refuse = README[0].text.splitlines()
    status, output = user.run(install)
    assert status == 0, output

    status, output = user.run(draft)
    assert status == 0 and "Invaract drafted revenue.yaml from 1 statement" in output, output
    written = {it: it.read_bytes() for it in user.folder.glob("demo/output/*/*")}
    assert user.run(draft)[0] == 2

    status, output = user.run(refuse)
    assert status == 65 and output.endswith(README[1].text), output
    assert "invaract.ContractViolation: Contract violation" in output and "\tat " not in output
    assert written and written == {
        it: it.read_bytes() for it in user.folder.glob("demo/output/*/*")
    }

    status, output = user.run(refuse.removesuffix(" --with-tax"))
    assert status == 0 and output.endswith("Invaract: 1 check passed.\n"), output


def test_the_first_screen_of_the_readme_leads_to_a_refusal(tmp_path):
    user = User(tmp_path)
    (tmp_path / "dist").mkdir()
    shutil.copy(*ROOT.glob("dist/invaract-*.whl"), tmp_path / "dist")

    follow_the_readme(user, README[0].text.splitlines()[0])


@pytest.mark.slow
def test_an_install_from_a_git_url_does_too(tmp_path):
    """Installs the last commit, and so compiles the core and the jar."""
    install = f'PATH="$PATH:{os.environ["PATH"]}" pip install git+{ROOT.as_uri()}'

    follow_the_readme(User(tmp_path), install)


@pytest.mark.parametrize(
    ("version", "way"), [(SPARK_4, "classic"), slow(SPARK_3, "classic"), slow(SPARK_4, "connect")]
)
def test_a_refusal_is_a_contract_violation_and_also_what_pyspark_would_raise(
    launcher, version, way
):
    user = User(launcher.folder, version).install()
    start = "invaract run --contract contract.yaml --" if way == "connect" else ""

    status, output = user.run(f"{start} python {JOBS}/package_user.py {way}")

    assert status == (65 if start else 0) and "All is as expected." in output, output
    assert launcher.rows("out_a") == [{"id": 1}]


def test_the_fixture_gives_a_gated_session_in_the_sandbox(user):
    shutil.copy(JOBS / "fixture_user.py", user.folder / "test_job.py")
    (user.folder / "pytest.ini").write_text(
        f"[pytest]\ninvaract_contract = {JOBS}/every_source.yaml"
    )

    status, output = user.run("python -m pytest -q test_job.py")

    assert status == 0 and "2 passed in" in output, output


def test_a_beam_job_is_run_or_only_checked(tmp_path):
    user = User(tmp_path).install()
    (user.packages / "beam.pth").write_text(
        str(max(ROOT.glob(".tools/beam-*/lib/*/site-packages")))
    )
    shutil.copytree(ROOT / "demo/beam", tmp_path / "job")
    job = "--contract contract.yaml -- python page_views.py first --runner=FnApiRunner"
    (tmp_path / "job/changed.py").write_text(
        (tmp_path / "job/page_views.py").read_text().replace("views: int", "hits: int")
    )
    changed = job.replace("page_views", "changed")

    for command, expected, shown in [
        (f"preflight {job}", 0, "1 check: 0 violations"),
        (f"preflight {changed}", 1, "[MISSING_OUTPUT_FIELD]"),
        (f"run {changed}", 65, "1 refused"),
    ]:
        status, output = user.run(f"cd job && invaract {command}")
        assert status == expected and shown in output and not (tmp_path / "output").exists(), output

    status, output = user.run(f"cd job && invaract run {job}")
    assert status == 0 and (tmp_path / "output").exists(), output

    bare = ROOT / ".tools/beam-2.78/bin/python"
    status, output = user.run(
        f"rm -r output && cd job && invaract preflight {job.replace('python', str(bare))}"
    )
    assert status == 2 and "lacks the package" in output and not (tmp_path / "output").exists(), (
        output
    )


def test_run_says_what_it_cannot_gate_and_passes_on_a_status_and_a_signal(user):
    assert Path(user.run("invaract jar")[1].strip()).is_relative_to(user.packages)
    assert user.run("invaract run -- sh -c 'exit 7'")[0] == 7
    for command, cause in [
        ("-- true", "NOT checked"),
        ("-- spark-submit --deploy-mode=cluster job.py", "runs on another host"),
        ("--contract nowhere.yaml -- true", "cannot read nowhere.yaml"),
    ]:
        status, output = user.run(f"invaract run {command}")
        assert status == 2 and cause in output
    (user.folder / "pinned").write_text("spark.invaract.mode=enforce")
    status, output = user.run("INVARACT_PINNED_CONF=pinned invaract run --draft new.yaml -- true")
    assert status == 2 and "pins `dryRun`" in output

    job = [sys.executable, "-c", "import time; open('started', 'w'); time.sleep(600)"]
    with subprocess.Popen(
        [user.folder / "venv/bin/invaract", "run", "--", *job], cwd=user.folder
    ) as running:
        while not (user.folder / "started").exists() and running.poll() is None:
            time.sleep(0.05)
        running.terminate()
    assert running.returncode == 128 + signal.SIGTERM
