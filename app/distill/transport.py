"""One HTTP POST with a true deadline.

A socket's timeout starts again with every byte, and a name look-up has none. So the request runs on a thread of its
own, and the caller shuts its socket when the time is up.
"""

import socket
import ssl
import threading
import time
import zlib
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import URLError

from ..http_client import ProxyFailed, send
from .failure import Outage

MAX_BYTES = 1024 * 1024


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str


def post(base_url: str, key: str | None, body: bytes, deadline: float) -> Response:
    """Return or raise Outage by `deadline`, on the monotonic clock."""
    address, mark, query = base_url.partition("?")
    url = f"{address.rstrip('/')}/chat/completions{mark}{query}"
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    sockets: list[socket.socket] = []
    outcome: Future[Response] = Future()

    def on_connect(connected: socket.socket) -> None:
        sockets.append(connected)
        if time.monotonic() >= deadline:  # the caller has gone, so the note must not be sent
            raise TimeoutError

    def run() -> None:
        try:
            with send("POST", url, headers, body, max(deadline - time.monotonic(), 0.001), on_connect) as reply:
                data = reply.read(MAX_BYTES + 1)
                if reply.headers.get("Content-Encoding") == "gzip":  # some gateways compress unasked
                    data = zlib.decompressobj(wbits=31).decompress(data, MAX_BYTES + 1)
                if len(data) > MAX_BYTES:
                    raise Outage("its reply was larger than 1 MiB")
                reply.read()  # raises if the body ended before its stated length
            outcome.set_result(Response(reply.status, data, reply.headers.get("Retry-After", "")))
        except Exception as error:
            outcome.set_exception(error)

    # A daemon, so that a look-up which never ends cannot keep the process from exiting.
    threading.Thread(target=run, name="llm-call", daemon=True).start()
    try:
        return outcome.result(deadline - time.monotonic())
    except (OSError, HTTPException, zlib.error) as error:
        raise _outage(error) from None
    finally:
        for connected in sockets:
            with suppress(OSError):  # already closed
                connected.shutdown(socket.SHUT_RDWR)


def _outage(error: Exception) -> Outage:
    match error.reason if isinstance(error, URLError) else error:
        case str(reason) if isinstance(error, ProxyFailed):
            return Outage(reason, retry=True)
        case TimeoutError():
            return Outage("it did not answer within EBBNOTE_LLM_TIMEOUT")
        case socket.gaierror():
            return Outage("its host was not found; check EBBNOTE_LLM_URL", retry=True)
        case ssl.SSLCertVerificationError():
            return Outage("its TLS certificate is not trusted; check EBBNOTE_LLM_URL, or set SSL_CERT_FILE")
        case ssl.SSLError():
            return Outage("the TLS connection failed; check the scheme and port in EBBNOTE_LLM_URL", retry=True)
        case _ if isinstance(error, URLError):
            return Outage("it could not be reached; check that it runs at EBBNOTE_LLM_URL", retry=True)
    return Outage("the connection broke", retry=True)
