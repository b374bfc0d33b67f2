"""HTTP, for the sink of events, a registry and a service of locations."""

from __future__ import annotations

import base64
import http.client
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import Any


def opener() -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(_AnyStatus)


def get(url: str, headers: Mapping[str, str], limit: int, seconds: int) -> object:
    """Returns what to tell the core. No failure quotes the URL."""
    try:
        with opener().open(
            urllib.request.Request(url, headers=dict(headers)), timeout=seconds
        ) as response:
            if response.status != http.HTTPStatus.OK:
                return {"status": response.status}
            body = response.read(limit)
            # With a limit, `read` takes a body that is cut short for a whole one.
            if response.length and len(body) < limit:
                raise http.client.IncompleteRead(b"")
            return {"base64": base64.b64encode(body).decode()}
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = error.reason if isinstance(error, urllib.error.URLError) else error
        return {"error": type(reason).__name__}


class _AnyStatus(urllib.request.HTTPErrorProcessor):
    """Also follows no redirect, which would drop an event and take the credentials elsewhere."""

    def http_response(self, request: urllib.request.Request, response: Any) -> Any:
        return response

    https_response = http_response
