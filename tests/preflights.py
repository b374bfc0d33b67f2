"""Runs `invaract preflight`, and compares its verdicts with those of a real run."""

import json
import subprocess

from conftest import JAR

INVARACT = JAR.with_name("invaract")


def preflight(folder, environment, *command, contract="contract.yaml", flags=()):
    """Returns the exit status and the outcome."""
    own = [INVARACT, "preflight", "--contract", contract, "--format", "json", *flags]
    done = subprocess.run(
        [*own, "--", *command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    print(done.stderr, done.stdout)
    return done.returncode, json.loads(done.stdout)


def verdicts(checks):
    """Takes the checks of an outcome or of a report."""
    facts = ("type", "column", "expected", "actual")
    return {
        (it["location"], it["status"], *(tuple(map(v.get, facts)) for v in it["violations"]))
        for it in checks
        if it["location"]
    }


def recorded(report):
    return verdicts(json.loads(report.read_text())["contractVerification"])


def files_in(folder):
    return {it: it.is_file() and it.read_bytes() for it in folder.rglob("*")}
