"""The rest of what `make dist` leaves, and the demo."""

import json
import os
import subprocess
import sys
import zipfile

from conftest import JAR, ROOT, SPARK_4, spark_home
from preflights import files_in, preflight, recorded, verdicts

DIST = ROOT / "dist"


def test_no_command_takes_a_variable_that_make_itself_defines():
    """`make test` sets some, and so would not show what a user's `make dist` gets."""
    own = {key: value for key, value in os.environ.items() if key in ("PATH", "HOME")}
    targets = ["dist", "demo", "check", "smoke", "lint", "bench", "format", "generate", "release"]

    def commands(*flags):
        return subprocess.check_output(["make", "-n", *flags, *targets], cwd=ROOT, env=own)

    assert commands() == commands("--no-builtin-variables")


def test_the_jar_holds_nothing_but_invaract():
    with zipfile.ZipFile(JAR) as jar:
        files = [name for name in jar.namelist() if not name.endswith("/")]

    assert [name for name in files if not name.startswith(("com/invaract/", "META-INF/"))] == []


def test_a_c_program_reaches_the_same_dispatch(tmp_path):
    program = tmp_path / "hello"
    link = [f"-L{DIST}", f"-Wl,-rpath,{DIST}", "-linvaract"]
    source = ROOT / "tests" / "hello.c"
    subprocess.run(
        ["cc", "-Wall", "-Werror", f"-I{DIST}", source, "-o", program, *link], check=True
    )
    opening = {"open": {"settings": {}, "workingDirectory": "file:/", "files": {}}}

    printed = subprocess.check_output([program, '{"hello":{}}', json.dumps(opening), "{"])

    hello, refusal, malformed, null = map(json.loads, printed.splitlines())
    assert hello["hello"]["protocol"] == 4
    assert refusal["refuse"]["result"]["violations"][0]["type"] == "INVALID_CONTRACT"
    assert "malformed" in malformed["error"] and "malformed" in null["error"]


def test_the_demo_passes_one_write_and_shows_the_refusal_in_the_manual_as_its_preflight_does():
    env = {**os.environ, "SPARK_HOME": str(spark_home(SPARK_4))}

    shown = subprocess.check_output([ROOT / "demo" / "run"], env=env, text=True)

    assert "Wrote 84 rows" in shown
    assert (ROOT / "demo/output/revenue/first/_SUCCESS").exists()
    assert not (ROOT / "demo/output/revenue/second").exists()
    passed = json.loads((ROOT / "demo/output/report.json").read_text())
    assert [write["metrics"]["rowCount"] for write in passed["transformationIR"]] == [84]
    assert json.loads((ROOT / "demo/output/refused/report.json").read_text())["status"] == "FAIL"
    assert (ROOT / "demo/output/report.html").exists()
    start = shown.index("Contract violation")
    refusal = "\n".join(shown[start:].splitlines()[:4]).replace(str(ROOT), "/invaract")
    assert refusal in (ROOT / "docs/results.md").read_text()

    demo, env = ROOT / "demo", {**env, "PYSPARK_PYTHON": sys.executable}
    submit, before = spark_home(SPARK_4) / "bin/spark-submit", files_in(demo)
    changed = ["--conf", "spark.invaract.runtimeDataQuality=false", "output/changed.py"]
    for expected, job, report in [
        (0, ["pipeline.py", "output/revenue/first"], "output/report.json"),
        (1, [*changed, "output/revenue/second"], "output/refused/report.json"),
    ]:
        status, outcome = preflight(demo, env, submit, *job)
        assert (status, verdicts(outcome["checks"])) == (expected, recorded(demo / report))
    assert files_in(demo) == before
