"""Sends the core a job's settings, and then the files that it asks for."""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from invaract.violation import ContractViolation
from invaract_beam import core, files, pinned, web
from invaract_beam.publisher import Publisher

_LOG = logging.getLogger("invaract")

#: Holds when there is no core to read the settings.
_SECONDS_WITHOUT_CORE = 15


class Opening:
    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = given
        self._files: dict[str, object] = {}
        self._is_silent = False
        #: The registries and services that have given no answer.
        self._silent_services: set[str] = set()

    def ask(self, name: str, **more: object) -> dict[str, Any]:
        """Returns the answer to a request that takes the settings and `more`."""
        seconds = self._seconds()
        while "read" in (answer := core.call({name: self._request(**more)})):
            for location in answer["read"]["locations"]:
                self._read(location, answer["read"]["limit"], seconds)
            for fetch in answer["read"]["fetches"]:
                self._fetch(fetch["location"], fetch["headers"], answer["read"]["limit"], seconds)
            # The core would do without a file of a folder, and so without the tags in it.
            if self._is_silent and name == "open":
                problem = f"The gate's files cannot be read: no answer in {seconds} s"
                fix = "Check that the job can reach their store, or raise read_timeout_seconds."
                raise core.refusal_for({"unverifiable": {"problem": problem, "fix": fix}})
        return answer

    def keep(self, copies: Sequence[Mapping[str, str]]) -> None:
        """Writes the last good copies that the core has given. A failure is only logged."""

        def write() -> None:
            try:
                for copy in copies:
                    files.write(copy["location"], base64.b64decode(copy["base64"]))
            except Exception as error:
                _LOG.warning(
                    "Invaract could not keep its last good copies in registry_cache: %s",
                    type(error).__name__,
                )

        if copies:
            _within(self._seconds(), write)

    def publish_refusal(self, why: ContractViolation, job: Mapping[str, object]) -> None:
        """Sends an event, and replaces an earlier run's report. It never raises."""
        try:
            core.call({"hello": {}})
        except Exception:
            _within(_SECONDS_WITHOUT_CORE, self._empty_report)
            return
        try:
            cause = dataclasses.asdict(why.result)
            plan = self.ask("refusedStart", cause=cause, job=job)["refusedStart"]
            with contextlib.closing(Publisher(None, plan, files.write)) as publisher:
                publisher.publish([plan["event"]])
        except Exception as error:
            _LOG.warning("Invaract could not report that the job cannot start: %s", type(error))

    def _seconds(self) -> int:
        request = self._request(settings=pinned.over(self._given))
        return int(core.call({"deadline": request})["deadline"]["seconds"])

    def _request(self, **more: object) -> dict[str, object]:
        return {
            "engine": "beamPython",
            "settings": self._given,
            "workingDirectory": f"file:{os.getcwd()}",
            "files": self._files,
            **more,
        }

    def _read(self, location: str, limit: int, seconds: int) -> None:
        """Once a store has given no answer, only this host's files are read."""
        found: list[object] = []
        if not self._is_silent or os.path.exists(location):
            _within(seconds, lambda: found.append(files.read(location, limit)))
        self._files[location] = found[0] if found else {"error": "no answer"}
        self._is_silent |= not found

    def _fetch(
        self, location: str, headers: Mapping[str, str] | None, limit: int, seconds: int
    ) -> None:
        """The core can do without it, so a store that gives no answer refuses nothing here."""
        found: list[object] = []
        service = "/".join(location.split("/")[:3])

        def fetch() -> None:
            found.append(
                files.read(location, limit)
                if headers is None
                else web.get(location, headers, limit, 2 * seconds)
            )

        if service not in self._silent_services:
            _within(seconds, fetch)
        self._files[location] = found[0] if found else {"error": "no answer"}
        if not found:
            self._silent_services.add(service)

    def _empty_report(self) -> None:
        """Only the core can make a report. No command takes an empty one for a pass."""
        folder = self._given.get("report", "").strip()
        if folder and "{app}" not in folder and "{run}" not in folder:
            with contextlib.suppress(Exception):
                files.write(f"{folder.removesuffix('/')}/report.json", b"")
                files.write(f"{folder.removesuffix('/')}/report.html", b"")


def _within(seconds: int, work: Callable[[], None]) -> None:
    thread = threading.Thread(target=work, name="invaract-read", daemon=True)
    thread.start()
    thread.join(seconds)
