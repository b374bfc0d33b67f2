"""Each artefact is installed as docs/install.md says, and does its job outside the checkout."""

import json
import shutil
import subprocess
import sys
import venv

import pytest
from artefacts import MAVEN, RELEASE, VERSION
from conftest import JOBS, PLUGIN, ROOT, SPARK_3, SPARK_4

TOOLS = ROOT / ".tools"
CONTRACT = "id: lines\nversion: 1.0\noutputs:\n- {name: out, location: out, format: FORMAT}\n"

GRADLE_BUILD = f"""
plugins {{ id 'java' }}
repositories {{
    exclusiveContent {{
        forRepository {{ maven {{ url = '{MAVEN.as_uri()}' }} }}
        filter {{ includeGroup 'com.invaract' }}
    }}
    mavenCentral()
}}
dependencies {{
    implementation 'com.invaract:invaract-beam:{VERSION}'
    implementation 'org.apache.beam:beam-sdks-java-core:2.70.0'
    runtimeOnly 'org.apache.beam:beam-runners-direct-java:2.70.0'
}}
tasks.register('libraries', Sync) {{
    from configurations.runtimeClasspath
    into 'lib'
}}
"""


@pytest.fixture(autouse=True)
def only_the_bundled_core(monkeypatch):
    monkeypatch.delenv("INVARACT_LIBRARY_PATH", raising=False)


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=3000)


def succeed(folder, *command):
    done = run(folder, *command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def declare(folder, declared_format):
    (folder / "contract.yaml").write_text(CONTRACT.replace("FORMAT", declared_format))


def assert_gates_a_pipeline(folder, job, options):
    declare(folder, "text")
    succeed(folder, *job, "old", *options)
    declare(folder, "parquet")

    refused = run(folder, *job, "new", *options)

    assert refused.returncode == 1 and "[OUTPUT_FORMAT_MISMATCH]" in refused.stderr, refused.stderr
    assert (folder / "out/line").read_text() == "old\n"


@pytest.mark.parametrize("version", [SPARK_3, SPARK_4])
def test_spark_submit_takes_the_jar_from_the_repository(launcher, version):
    job = shutil.copy(JOBS / "good_then_bad.py", launcher.folder)
    packages = ["--packages", f"com.invaract:invaract-spark:{VERSION}"]
    # Spark would ask its public repositories first, and remember the answer in the home folder.
    (launcher.folder / "ivy.xml").write_text(
        '<ivysettings><settings defaultResolver="none"/>'
        '<resolvers><filesystem name="none"/></resolvers></ivysettings>'
    )
    ivy = {
        "spark.jars.ivySettings": launcher.folder / "ivy.xml",
        "spark.jars.ivy": launcher.folder / "ivy",
    }

    status, output = launcher.submit(
        version, {**PLUGIN, **ivy}, *packages, "--repositories", MAVEN.as_uri(), job, jar=None
    )

    assert status != 0 and "[OUTPUT_FIELD_TYPE_MISMATCH]" in output, output
    assert launcher.rows("out_good") == [{"id": 0}, {"id": 1}]
    assert launcher.rows("out_bad") is None


def test_a_beam_project_takes_the_jar_from_the_repository(tmp_path):
    (tmp_path / "settings.gradle").write_text("rootProject.name = 'job'")
    (tmp_path / "build.gradle").write_text(GRADLE_BUILD)
    shutil.copy(JOBS / "WriteLine.java", tmp_path)

    succeed(tmp_path, ROOT / "scripts/gradle", "-p", tmp_path, "--no-daemon", "libraries")
    succeed(tmp_path, "javac", "-proc:none", "-cp", "lib/*", "WriteLine.java")

    assert_gates_a_pipeline(
        tmp_path,
        ["java", "-XX:TieredStopAtLevel=1", "-cp", "lib/*:.", "WriteLine"],
        ["--runner=InvaractRunner", "--invaractContract=contract.yaml"],
    )


def install_wheel(folder, *choice):
    """Returns the command that runs a pipeline in a new virtualenv, and its options."""
    venv.create(folder / "venv", symlinks=True)
    [packages] = folder.glob("venv/lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", packages]
    succeed(folder, *pip, *choice, "--find-links", RELEASE, "invaract")
    # Beam is borrowed, as installing it takes minutes.
    borrowed = max(TOOLS.glob("beam-*/lib/*/site-packages"))
    (packages / "beam.pth").write_text(str(borrowed))
    return [folder / "venv/bin/python", shutil.copy(JOBS / "write_line.py", folder)], [
        "--runner=invaract_beam.InvaractRunner",
        "--invaract_delegate=FnApiRunner",
        "--invaract_contract=contract.yaml",
    ]


def test_the_wheel_for_this_platform_gates_a_pipeline(tmp_path):
    assert_gates_a_pipeline(tmp_path, *install_wheel(tmp_path))
    command = [tmp_path / "venv/bin/python", "-m", "invaract", "--version"]
    assert succeed(tmp_path, *command) == f"invaract {VERSION}\n"


def test_the_wheel_for_another_platform_names_this_one(tmp_path):
    other = "macosx_11_0_arm64" if sys.platform == "linux" else "manylinux2014_x86_64"
    job, options = install_wheel(tmp_path, "--platform", other)
    declare(tmp_path, "text")

    refused = run(tmp_path, *job, "new", *options)

    own, held = ("linux", "macos-aarch64") if sys.platform == "linux" else ("macos", "linux-x86_64")
    assert f"the package has no build for {own}-" in refused.stderr
    assert f", only for {held}" in refused.stderr
    assert refused.returncode == 1 and not (tmp_path / "out").exists()


def test_cargo_installs_the_command_from_a_git_url(tmp_path):
    """Installs the last commit."""
    install = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "invaract-cli"]
    succeed(tmp_path, *install, "--root", tmp_path)
    invaract = tmp_path / "bin/invaract"

    assert succeed(tmp_path, invaract, "--version") == f"invaract {VERSION}\n"
    declare(tmp_path, "parquet")
    succeed(tmp_path, invaract, "lint", "contract.yaml")
    declare(tmp_path, "parqet")
    done = run(tmp_path, invaract, "lint", "--format", "json", "contract.yaml")
    [linted] = json.loads(done.stdout)
    assert done.returncode == 1
    assert [it["message"] for it in linted["diagnostics"]] == ["unknown format `parqet`"]
