"""The `invaract` command, which is a program of its own inside the package."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from invaract import platforms

_PACKAGE = Path(__file__).parent

JAR = _PACKAGE / "invaract-spark.jar"


def main() -> None:
    try:
        program = _program()
    except RuntimeError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    os.execve(program, ["invaract", *sys.argv[1:]], _environment())


def output_of(*arguments: str | os.PathLike[str]) -> str:
    """Raises `ValueError` with what the command says, if it fails."""
    done = subprocess.run(
        [_program(), *arguments], env=_environment(), capture_output=True, encoding="utf-8"
    )
    if done.returncode != 0:
        raise ValueError(done.stderr.strip().removeprefix("error: "))
    return done.stdout


def _program() -> Path:
    host = platforms.host()
    program = _PACKAGE / platforms.command(host)
    if not program.exists():
        raise RuntimeError(f"this package has no build for {host}: install the wheel that has")
    return program


def _environment() -> dict[str, str]:
    # A job's launcher may lie in a virtualenv that is not active.
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])
    return {"INVARACT_JAR": str(JAR), **os.environ, "PATH": path}
