"""Requests to an Ebbnote server whose host may be asleep. Hooks import this, so it loads no schema and no service."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import Any, TypeVar
from urllib.error import URLError
from urllib.parse import urlencode, urlsplit

import msgspec

from ..api.replies import Failure
from ..domain.errors import EbbnoteError, Unavailable, error_with
from ..http_client import send

R = TypeVar("R")

WAKING = 90.0  # seconds. A free host takes about a minute.
_REFUSING = 10.0  # a host that is waking accepts the connection, so only a server that is restarting refuses it
_PAUSE = 0.5
_SLOWEST_REPLY = 600.0  # seconds, for an import
_HOST_IS_WAKING = (200, 408, 425, 429, 502, 503, 504)  # the statuses of a host's own waiting page


@dataclass(frozen=True)
class Server:
    url: str
    token: str | None = field(repr=False)
    notebook: str | None = None
    patience: float = WAKING

    def call(self, route: str, fields: Mapping[str, Any], gives: type[R], upload: bytes | None = None) -> R:
        with self.open(route, fields, upload) as response:
            try:
                return msgspec.json.decode(response.read(), type=gives)
            except (OSError, HTTPException):
                raise self._lost() from None
            except msgspec.DecodeError as error:
                raise EbbnoteError(f"{self._host} may run an older Ebbnote, or something else: {error}.") from None

    def open(self, route: str, fields: Mapping[str, Any], upload: bytes | None = None) -> HTTPResponse:
        """The server's own reply to a call that succeeded."""
        (method, path), began = route.split(), time.monotonic()
        is_in_url = method == "GET" or upload is not None
        query = {name: _in_url(name, value) for name, value in fields.items() if is_in_url and value is not None}
        url = f"{self.url}{path}?{urlencode(query, doseq=True)}"
        body = upload if is_in_url else msgspec.json.encode(fields)
        while True:
            patience = self.patience
            try:
                response = send(method, url, self._headers(upload), body, _SLOWEST_REPLY if upload else self.patience)
                is_ebbnotes = "json" in response.headers.get_content_type() or response.headers.get_filename()
                if response.status < 300 and is_ebbnotes:
                    return response
                cause = self._cause_of(response)
            except URLError as error:  # the request was not sent whole, so nothing was done
                cause, patience = str(error.reason), min(patience, _REFUSING)
            except (OSError, HTTPException):
                if method != "GET":
                    raise self._lost() from None
                cause = "the connection broke or timed out"
            if time.monotonic() + _PAUSE > began + patience:
                raise Unavailable(f"Cannot reach Ebbnote at {self._host}: {cause}.")
            time.sleep(_PAUSE)

    @property
    def _host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def _headers(self, upload: bytes | None) -> dict[str, str]:
        headers = {"Content-Type": "application/json" if upload is None else "application/octet-stream"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if self.notebook:
            headers["X-Notebook"] = self.notebook
        return headers

    def _cause_of(self, refusal: HTTPResponse) -> str:
        """Why the request failed, if trying again may help. Otherwise raise the error."""
        with refusal, suppress(msgspec.DecodeError, OSError, HTTPException):
            error = msgspec.json.decode(refusal.read(), type=Failure).error
            raise error_with(error.code, error.message, error.fields)
        if refusal.status not in _HOST_IS_WAKING:
            raise Unavailable(f"{self._host} answered {refusal.status}, and not as Ebbnote does. Check its URL.")
        return f"its host answers {refusal.status}, with a page that is not Ebbnote's"

    def _lost(self) -> Unavailable:
        return Unavailable(f"The connection to {self._host} broke or timed out. Any change may or may not be saved.")


def _in_url(name: str, value: Any) -> Any:
    return json.dumps(value) if name == "tag" and isinstance(value, list) else value  # a tag may hold a comma
