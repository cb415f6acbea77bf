"""One HTTP POST with a true deadline.

A socket's timeout starts again with every byte, and a name look-up has none. So the exchange runs on a thread of its
own, and the caller hangs up on it when the time is over.
"""

import socket
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPException

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NameResolutionError, NewConnectionError
from urllib3.exceptions import TimeoutError as ConnectTimeout
from urllib3.util import create_urllib3_context, parse_url

from .failure import Outage

MAX_BYTES = 1024 * 1024
_TOO_SLOW = "it did not answer within EBBNOTE_LLM_TIMEOUT"


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    retry_after: str = ""


class Endpoint:
    """A provider's chat completions. Redirects are not followed, so the key goes to this address alone."""

    def __init__(self, base_url: str, key: str | None) -> None:
        self._base_url = base_url
        self._headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "ebbnote"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        self._tls: ssl.SSLContext | None = None

    def post(self, body: bytes, deadline: float) -> Response:
        """Return or raise by `deadline`, on the monotonic clock."""
        line = _Line()
        outcome: Future[Response] = Future()

        def run() -> None:
            try:
                outcome.set_result(self._exchange(body, deadline, line))
            except Exception as error:
                outcome.set_exception(error)

        # A daemon, so that a look-up which never ends cannot keep the process from exiting.
        threading.Thread(target=run, name="llm-call", daemon=True).start()
        try:
            return outcome.result(deadline - time.monotonic())
        except (OSError, HTTPError, HTTPException) as error:
            raise _outage(error) from None
        finally:
            line.hang_up()

    def _exchange(self, body: bytes, deadline: float, line: "_Line") -> Response:
        connection, path = self._connection(timeout=max(deadline - time.monotonic(), 0.001))
        with closing(connection):
            connection.connect()
            line.attach(connection.sock)
            connection.request("POST", path, body, self._headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                received = bytearray()
                for piece in response.stream():
                    received += piece
                    if len(received) > MAX_BYTES:
                        raise Outage("its reply was larger than 1 MiB")
                return Response(response.status, bytes(received), response.headers.get("Retry-After", ""))

    def _connection(self, timeout: float) -> tuple[HTTPConnection, str]:
        """A new one for each call: a handshake is short beside a completion, and none goes stale while we sleep."""
        url = parse_url(self._base_url)
        path = url._replace(path=f"{(url.path or '').rstrip('/')}/chat/completions").request_uri
        host = (url.host or "").strip("[]")
        if url.scheme == "http":
            return HTTPConnection(host, url.port or 80, timeout=timeout), path
        if self._tls is None:
            tls = create_urllib3_context()
            tls.load_default_certs()
            self._tls = tls
        return HTTPSConnection(host, url.port or 443, timeout=timeout, ssl_context=self._tls), path


class _Line:
    """The caller's hold on a socket that another thread is using."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._hung_up = False

    def attach(self, connected: socket.socket) -> None:
        with self._lock:
            if self._hung_up:  # a connection that comes too late must not send the note
                raise TimeoutError
            # A duplicate stays valid whenever the other thread closes its own, and leaves the TLS state alone.
            self._socket = socket.fromfd(connected.fileno(), connected.family, connected.type)

    def hang_up(self) -> None:
        with self._lock:
            self._hung_up = True
            if self._socket:
                with self._socket, suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)


def _outage(error: Exception) -> Outage:
    if isinstance(error, NameResolutionError):
        return Outage("its host was not found; check EBBNOTE_LLM_URL", passing=True)
    if isinstance(error, NewConnectionError):
        return Outage("it could not be reached; check that it runs at EBBNOTE_LLM_URL", passing=True)
    if isinstance(error, TimeoutError | ConnectTimeout):
        return Outage(_TOO_SLOW)
    if isinstance(error, ssl.SSLCertVerificationError):
        return Outage("its TLS certificate is not trusted; check EBBNOTE_LLM_URL, or set SSL_CERT_FILE")
    if isinstance(error, ssl.SSLError):
        return Outage("the TLS connection failed; check the scheme and port in EBBNOTE_LLM_URL", passing=True)
    return Outage("the connection broke", passing=True)
