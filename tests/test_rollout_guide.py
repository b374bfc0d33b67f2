"""Runs each command of docs/rollout.md in its order, for three jobs under one configuration."""

import json
import re
import shutil
import subprocess

import markdown
from conftest import JAR, JOBS, QUICK_JVM, ROOT, SPARK_3, spark_home

BLOCKS = markdown.blocks(ROOT / "docs" / "rollout.md")

LOCAL_SPARK = f"""\
spark.master local[1]
spark.ui.enabled false
spark.driver.extraJavaOptions {QUICK_JVM} -Dlog4j2.configurationFile=log4j2.properties
"""


def test_the_guide_leads_three_jobs_from_a_dry_run_to_enforcement(launcher):
    folder = launcher.folder
    platform, conf = folder / "platform", folder / "conf"
    platform.mkdir()
    conf.mkdir()
    (conf / "spark-defaults.conf").write_text(LOCAL_SPARK)
    (platform / "invaract-spark.jar").symlink_to(JAR)
    for job in ["orders", "revenue", "board"]:
        shutil.copy(JOBS / "stage.py", folder / f"{job}.py")
    environment = launcher.environment(SPARK_3)
    environment |= {
        "PATH": f"{JAR.parent}:{spark_home(SPARK_3) / 'bin'}:{environment['PATH']}",
        "SPARK_CONF_DIR": str(conf),
        "PLATFORM": str(platform),
        "LAKE": str(folder / "lake"),
    }
    set_up, dry_run, infer, warn, review, promote, turn_off = (
        it.text for it in BLOCKS if it.language == "sh"
    )
    [waivers] = (it.text for it in BLOCKS if it.language == "yaml")

    def run(script, status=0, amount=""):
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=folder,
            env={**environment, "AMOUNT": amount},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def fleet():
        text = run(
            'invaract status "$PLATFORM/runs" --contracts "$PLATFORM/contracts" --format json'
        )
        return {it["name"]: it for it in json.loads(text)["applications"]}

    run(set_up + dry_run)
    assert sorted(it.parts[-3] for it in platform.glob("runs/*/local-*/report.json")) == [
        "board",
        "orders",
        "revenue",
    ]
    assert run(infer).count("It rests on 1 run") == 3
    assert 'location: "${LAKE}/orders"' in (platform / "contracts" / "revenue.yaml").read_text()

    output = run(warn)
    assert "Contract violation" not in output
    assert "3 applications: 0 enforced, 3 ready, 0 not ready" in output
    assert "and the last did not change it" in run('invaract infer "$PLATFORM/runs" -o again/')
    assert "contracts/orders.yaml" not in run(infer.splitlines()[0], status=1).partition("Kept")[0]

    proposed = shutil.copytree(platform / "contracts", folder / "proposed") / "orders.yaml"
    run(review)
    proposed.write_text(proposed.read_text().replace("double", "boolean").replace("0.1.0", "0.2.0"))
    diff, lint, check = (run(command, status=1) for command in review.splitlines())
    assert "revenue (no owner), in its input `orders`, needs `amount` to be double" in diff
    assert "revenue needs `amount` to be double" in lint
    assert "OUTPUT_FIELD_TYPE_MISMATCH" in check

    edited = run('invaract status "$PLATFORM/runs" --contracts proposed')
    assert "it has not run under orders@0.2.0" in edited and "2 ready" in edited
    proposed.write_text(proposed.read_text().replace("0.2.0", "0.1.0"))
    assert "has been edited" in run('invaract status "$PLATFORM/runs" --contracts proposed')

    assert "Published orders@1.0.0" in run(promote)
    output = run(turn_off, status=1, amount="true")
    assert "overrides the job's spark.invaract.mode=off with enforce" in output
    assert "orders@1.0.0 refuses" in output
    assert launcher.rows("lake/orders")[0] == {"id": 0, "amount": 1.5}
    assert "as its contract has `enforcement: warn`" in run("spark-submit board.py", amount="true")
    assert launcher.rows("lake/board")[0] == {"id": 0, "amount": True}
    now = fleet()
    assert [it["readiness"]["state"] for it in now.values()] == ["notReady", "enforced", "ready"]
    assert now["orders"]["overrides"][0]["given"] == "off"

    (platform / "waivers.yaml").write_text(re.sub(r"expires: \d+", "expires: 2999", waivers))
    pinned = platform / "pinned.properties"
    published = f"contract=registry://orders@latest\nspark.invaract.registryUrl={platform}/registry"
    pinned.write_text(re.sub("contract=.*", published, pinned.read_text()))
    environment["XDG_CACHE_HOME"] = str(folder / "cache")
    assert "orders@1.0.0 from registry://orders@latest" in run(turn_off, amount="true")
    assert launcher.rows("lake/orders")[0] == {"id": 0, "amount": True}
    assert fleet()["orders"]["verdicts"]["waived"] == 1
