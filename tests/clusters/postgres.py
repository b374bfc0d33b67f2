"""PostgreSQL, with one database that asks for a password."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .servers import LOOPBACK, TOOLS, free_port, installed

USER = "etl"
PASSWORD = "dummy-hunter2"

_HOME = TOOLS / "postgresql-18.6"


@dataclass(frozen=True)
class Postgres:
    port: int
    home: Path

    @property
    def url(self) -> str:
        return f"jdbc:postgresql://{LOOPBACK}:{self.port}/postgres"

    @property
    def options(self) -> dict[str, str]:
        return {"url": self.url, "user": USER, "password": PASSWORD}

    def connections(self) -> int:
        """Counts those that it has received so far."""
        return (self.home / "server.log").read_text().count("connection received")

    def sql(self, statements: str) -> list[str]:
        """Runs them outside Spark, and returns each row as `1|a`."""
        address = f"postgresql://{USER}:{PASSWORD}@{LOOPBACK}:{self.port}/postgres"
        command: list[str | Path] = [_HOME / "bin" / "psql", "-XAtq", address, "-c", statements]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()


@contextmanager
def start() -> Iterator[Postgres]:
    programs = installed(_HOME).resolve() / "bin"
    # PostgreSQL will not run as root, and no other user can enter the folders that pytest makes.
    user = "nobody" if os.geteuid() == 0 else None
    closed = [it for it in programs.parents if user and not it.stat().st_mode & stat.S_IXOTH]
    assert not closed, f"PostgreSQL runs as `{user}`, who cannot enter {closed[0]}"
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        home = Path(folder)
        server = Postgres(free_port(), home)
        (home / "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)
            shutil.chown(home / "password", user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", "data", *arguments]
            done = subprocess.run(
                command, cwd=home, user=user, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stdout + done.stderr

        run("initdb", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "-N", "--no-locale")
        settings = f"-h {LOOPBACK} -p {server.port} -c unix_socket_directories= -c fsync=off"
        settings += " -c log_connections=receipt"
        run("pg_ctl", "start", "--log=server.log", "-o", settings)
        try:
            yield server
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
