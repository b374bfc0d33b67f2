"""The sink that posts events. No failure quotes its URL, whose path may be a secret."""

from __future__ import annotations

import http.client
import itertools
import threading
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import Any

from invaract_beam import core, web
from invaract_beam.events import NotificationEvent, NotificationSink, Undelivered


class HttpSink(NotificationSink):
    def __init__(self, route: Mapping[str, Any], abandoned: threading.Event) -> None:
        self._route = route
        self._abandoned = abandoned

    def publish(self, event: NotificationEvent) -> None:
        """Posts until the core says that the event is delivered, or that it is time to give up."""
        for attempt in itertools.count(1):
            tried = {"policy": self._route["retry"], "attempt": attempt, "reply": self._post(event)}
            step = core.call({"posted": tried})["posted"]
            if "giveUp" in step:
                raise Undelivered(step["giveUp"])
            if "waitMs" not in step or self._abandoned.wait(step["waitMs"] / 1000):
                return

    def _post(self, event: NotificationEvent) -> dict[str, object]:
        route = self._route
        request = urllib.request.Request(route["url"], event.to_json().encode(), route["headers"])
        opener = web.opener()
        try:
            with opener.open(request, timeout=route["timeoutMs"] / 1000) as response:
                return {"status": response.status, "retryAfter": response.headers["Retry-After"]}
        except (OSError, http.client.HTTPException) as error:
            reason = error.reason if isinstance(error, urllib.error.URLError) else error
            return {"error": type(reason).__name__}
