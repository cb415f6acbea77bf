"""Sending one HTTP request, to an Ebbnote server or to an LLM. The standard library's client loads soonest."""

import socket
import ssl
import string
from collections.abc import Callable
from http.client import HTTPResponse
from typing import Any
from urllib import request
from urllib.error import URLError
from urllib.parse import quote, urlsplit


class ProxyFailed(URLError):
    pass


def send(
    method: str,
    url: str,
    headers: dict[str, str],
    body: bytes | None,
    timeout: float,
    on_connect: Callable[[socket.socket], None] = lambda _: None,
) -> HTTPResponse:
    """The response, whatever its status. No redirect is followed, so a token goes nowhere else.

    URLError means that the request was not sent whole. After any other OSError or HTTPException, it may have been.
    """
    parts = urlsplit(quote(url, safe=string.punctuation))
    host = parts.netloc.rpartition("@")[2]
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler({} if is_local else None), _Handler(on_connect), request.UnknownHandler()):
        opener.add_handler(handler)
    prepared = request.Request(parts._replace(netloc=host).geturl(), body, headers, method=method)
    prepared.add_header("User-Agent", "ebbnote")
    direct = prepared.host
    try:
        response: HTTPResponse = opener.open(prepared, timeout=timeout)
    except URLError as error:
        if prepared.host != direct and not isinstance(error.reason, TimeoutError | ssl.SSLError):
            raise ProxyFailed("its proxy failed; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY") from None
        raise
    return response


class _Handler(request.HTTPSHandler, request.HTTPHandler):
    def __init__(self, on_connect: Callable[[socket.socket], None]) -> None:
        super().__init__()
        self._on_connect = on_connect

    def do_open(self, http_class: Any, req: request.Request, **options: Any) -> HTTPResponse:
        on_connect = self._on_connect

        class ReportingConnection(http_class):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                on_connect(self.sock)

        return super().do_open(ReportingConnection, req, **options)
