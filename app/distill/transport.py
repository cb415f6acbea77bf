"""One HTTP POST with a true deadline.

urllib3's timeouts start again with every byte, and a name look-up has none. So the request runs on a thread of its
own, and the caller shuts its socket when the time is up.
"""

import socket
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

from .failure import Outage

MAX_BYTES = 1024 * 1024
# The first that matches is the cause. Each has whether a retry may help.
_CAUSES = (
    (exceptions.ProxyError, "its proxy failed; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY", True),
    (exceptions.NameResolutionError, "its host was not found; check EBBNOTE_LLM_URL", True),
    (exceptions.NewConnectionError, "it could not be reached; check that it runs at EBBNOTE_LLM_URL", True),
    (TimeoutError | exceptions.TimeoutError, "it did not answer within EBBNOTE_LLM_TIMEOUT", False),
    (
        ssl.SSLCertVerificationError,
        "its TLS certificate is not trusted; check EBBNOTE_LLM_URL, or set SSL_CERT_FILE",
        False,
    ),
    (ssl.SSLError, "the TLS connection failed; check the scheme and port in EBBNOTE_LLM_URL", True),
    (object, "the connection broke", True),
)


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str


def post(base_url: str, key: str | None, body: bytes, deadline: float) -> Response:
    """Return or raise Outage by `deadline`, on the monotonic clock. No redirect is followed, so the key stays here."""
    url = urllib3.util.parse_url(base_url)
    url = url._replace(auth=None, path=f"{(url.path or '').rstrip('/')}/chat/completions")
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "ebbnote"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    manager = _manager(url, timeout=max(deadline - time.monotonic(), 0.001))
    pool = manager.connection_from_url(url.url)
    sockets: list[socket.socket] = []
    outcome: Future[Response] = Future()

    class Connection(pool.ConnectionCls):  # type: ignore[name-defined,misc]
        def connect(self) -> None:
            super().connect()
            sockets.append(self.sock)
            if time.monotonic() >= deadline:  # the caller has gone, so the note must not be sent
                raise TimeoutError

    def run() -> None:
        try:
            options = {"retries": False, "redirect": False, "preload_content": False}
            with pool, manager.urlopen("POST", url.url, body=body, headers=headers, **options) as reply:
                data = reply.read(MAX_BYTES + 1)
                if len(data) > MAX_BYTES:
                    raise Outage("its reply was larger than 1 MiB")
                reply.read(1)  # raises if the body ended before its stated length
            outcome.set_result(Response(reply.status, data, reply.headers.get("Retry-After", "")))
        except Exception as error:
            outcome.set_exception(error)

    pool.ConnectionCls = Connection
    # A daemon, so that a look-up which never ends cannot keep the process from exiting.
    threading.Thread(target=run, name="llm-call", daemon=True).start()
    try:
        return outcome.result(deadline - time.monotonic())
    except (OSError, exceptions.HTTPError) as error:
        cause = error.args[0] if isinstance(error, exceptions.SSLError) else error
        raise next(Outage(why, retry=retry) for kind, why, retry in _CAUSES if isinstance(cause, kind)) from None
    finally:
        for connected in sockets:
            with suppress(OSError, AttributeError):  # already closed, or TLS inside a proxy's TLS
                connected.shutdown(socket.SHUT_RDWR)


def _manager(url: urllib3.util.Url, timeout: float) -> urllib3.PoolManager:
    """A new one for each call: a handshake is short beside a completion, and no connection goes stale."""
    address = getproxies().get(url.scheme or "")
    is_local = url.scheme == "http" and url.host in ("localhost", "127.0.0.1", "[::1]")
    if not address or is_local or proxy_bypass(url.netloc or ""):
        return urllib3.PoolManager(timeout=timeout)
    try:
        proxy = urllib3.util.parse_url(address if "://" in address else f"http://{address}")
        login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        return urllib3.ProxyManager(proxy.url, proxy_headers=login, timeout=timeout)
    except ValueError:
        raise Outage(f"{url.scheme}_proxy".upper() + " is not an http:// or https:// address") from None
