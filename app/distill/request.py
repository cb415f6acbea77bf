"""One request to the provider: its optional parameters, and a POST with a true deadline.

A socket's timeout starts again with every byte, and a name look-up has none. So the request runs on a thread of its
own, and the caller shuts its socket when the time is up.
"""

import re
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import URLError

from ..http_client import ProxyFailed, send
from . import LlmFailure
from .response import Completion

Parameters = Mapping[str, Any]

# Far more than a note needs, since a model's reasoning counts against it.
_MAX_TOKENS = 2048
_MAX_BYTES = 1024 * 1024

# What may be dropped, by the words that name it in a complaint. These only tune the reply. Any other parameter stays,
# refused or not, since it may be the user's rule on where notes can be sent.
_TUNING = {
    "response_format": r"response[_ ]?(?:format|schema)|json[_ ](?:schema|object|mode)|structured[_ -]outputs?",
    "max_tokens": r"max_tokens|max_?output_?tokens",
    "max_completion_tokens": "max_completion_tokens",
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "reasoning_effort": "reasoning[_.]effort",
    "reasoning_format": "reasoning_format",
    "thinking": "thinking",
}


def parameters(extra: Parameters, schema: object) -> Parameters:
    """The user's extra fields win, and a null removes one of ours. No temperature: many models refuse any."""
    form = {"type": "json_schema", "json_schema": {"name": "note", "strict": True, "schema": schema}}
    ours = {"response_format": form, "max_tokens": None if "max_completion_tokens" in extra else _MAX_TOKENS}
    return {name: value for name, value in {**ours, **extra}.items() if value is not None}


def instead_of_refused(sent: Parameters, complaint: str) -> Parameters:
    """Extra fields that remove or rename the first tuning parameter that the complaint names, if it names one."""
    for name, named in _TUNING.items():
        if name in sent and re.search(rf"(?i)\b(?:{named})\b", complaint):
            is_renamed = name == "max_tokens" and "max_completion_tokens" in complaint
            return {name: None, "max_completion_tokens": sent[name]} if is_renamed else {name: None}
    return {}


def post(base_url: str, key: str | None, body: bytes, deadline: float) -> Completion:
    """Return or raise LlmFailure by `deadline`, on the monotonic clock."""
    address, mark, query = base_url.partition("?")
    url = f"{address.rstrip('/')}/chat/completions{mark}{query}"
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    sockets: list[socket.socket] = []
    outcome: Future[Completion] = Future()

    def on_connect(connected: socket.socket) -> None:
        sockets.append(connected)
        if time.monotonic() >= deadline:  # the caller has gone, so the note must not be sent
            raise TimeoutError

    def run() -> None:
        try:
            with send("POST", url, headers, body, max(deadline - time.monotonic(), 0.001), on_connect) as reply:
                data = reply.read(_MAX_BYTES + 1)
                if reply.headers.get("Content-Encoding") == "gzip":  # some gateways compress unasked
                    data = zlib.decompressobj(wbits=31).decompress(data, _MAX_BYTES + 1)
                if len(data) > _MAX_BYTES:
                    raise LlmFailure("its reply was larger than 1 MiB")
                reply.read()  # raises if the body ended before its stated length
            outcome.set_result(Completion(reply.status, data, reply.headers.get("Retry-After", "")))
        except Exception as error:
            outcome.set_exception(error)

    # A daemon, so that a look-up which never ends cannot keep the process from exiting.
    threading.Thread(target=run, name="llm-call", daemon=True).start()
    try:
        return outcome.result(deadline - time.monotonic())
    except (OSError, HTTPException, zlib.error) as error:
        raise _failure(error) from None
    finally:
        for connected in sockets:
            with suppress(OSError):  # already closed
                connected.shutdown(socket.SHUT_RDWR)


def _failure(error: Exception) -> LlmFailure:
    match error.reason if isinstance(error, URLError) else error:
        case str(reason) if isinstance(error, ProxyFailed):
            return LlmFailure(reason, retry=True)
        case TimeoutError():
            return LlmFailure("it did not answer within EBBNOTE_LLM_TIMEOUT")
        case socket.gaierror():
            return LlmFailure("its host was not found; check EBBNOTE_LLM_URL", retry=True)
        case ssl.SSLCertVerificationError():
            return LlmFailure("its TLS certificate is not trusted; check EBBNOTE_LLM_URL, or set SSL_CERT_FILE")
        case ssl.SSLError():
            return LlmFailure("the TLS connection failed; check the scheme and port in EBBNOTE_LLM_URL", retry=True)
        case _ if isinstance(error, URLError):
            return LlmFailure("it could not be reached; check that it runs at EBBNOTE_LLM_URL", retry=True)
    return LlmFailure("the connection broke", retry=True)
