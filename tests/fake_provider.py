"""A scripted OpenAI-compatible server on loopback.

    with FakeProvider(error(503), note("Tea at five", tags=["tea"])) as provider:
        LlmDistiller(provider.settings(), slots=2).distill("We have tea at five")

Each request takes the script's next step, and the last step repeats. With no script, it acts as a sound model.
A step is a function of the `Call` that it answers.
"""

import json
import select
import socket
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from app.config import LlmSettings

TOKENS = 30  # what each completion reports


class FakeProvider:
    def __init__(self, *script, tls=None):
        self.calls = deque(maxlen=1000)  # bounded, for long runs under load
        self.closing = threading.Event()
        self._changed = threading.Condition()
        self._open = 0
        self.play(*script)
        self._server = _Server(("127.0.0.1", 0), Call)
        self._server.provider = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def play(self, *script):
        """Replace what is left of the script."""
        with self._changed:
            self._script = list(script) or [shorten()]

    def settings(self, **changes):
        return LlmSettings(**{"url": self.url, "model": "fake", **changes})

    def environ(self):
        return {"EBBNOTE_LLM_URL": self.url, "EBBNOTE_LLM_MODEL": "fake"}

    def wait_for_open_calls(self, count):
        with self._changed:
            assert self._changed.wait_for(lambda: self._open == count, 10), f"{self._open} calls are open, not {count}"

    def answer(self, call):
        with self._changed:
            self.calls.append(call)
            step = self._script.pop(0) if len(self._script) > 1 else self._script[0]
            self._open += 1
            self._changed.notify_all()
        try:
            with suppress(OSError):  # the client may hang up at any point
                step(call)
        finally:
            with self._changed:
                self._open -= 1
                self._changed.notify_all()


class _Server(ThreadingHTTPServer):
    daemon_threads = False  # so that closing waits for them
    request_queue_size = 128


class Call(BaseHTTPRequestHandler):
    """One request, with its `path`, `headers`, JSON `body`, and the `text` to distil."""

    timeout = 10

    def do_POST(self):
        self.provider = self.server.provider
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.text = json.loads(self.body["messages"][-1]["content"])
        self.provider.answer(self)

    def log_message(self, *_):
        pass


class FakeProxy:
    """An HTTP proxy that leads to one provider, whatever host is asked for. `requests` holds each request's head."""

    def __init__(self, provider):
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Relay)
        self._server.requests, self._server.target = self.requests, provider._server.server_address
        self.address = f"127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Relay(BaseHTTPRequestHandler):
    def handle(self):
        head = self.connection.recv(65_536)
        self.server.requests.append(head.partition(b"\r\n\r\n")[0].decode())
        with socket.create_connection(self.server.target) as target, suppress(OSError):
            if head.startswith(b"CONNECT"):
                self.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                target.sendall(head)
            other = {target: self.connection, self.connection: target}
            while (ready := select.select(other, [], [], 10)[0]) and (data := ready[0].recv(65_536)):
                other[ready[0]].sendall(data)


def respond(body, status=200, headers=None):
    """Send bytes as they are, and anything else as JSON."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()

    def step(call):
        call.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            call.send_header(name, str(value))
        call.end_headers()
        call.wfile.write(data)

    return step


def completion(content, finish="stop", **message):
    return {
        "choices": [{"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}],
        "usage": {"prompt_tokens": TOKENS - 10, "completion_tokens": 10, "total_tokens": TOKENS},
    }


def say(content, finish="stop", **message):
    return respond(completion(content, finish, **message))


def note(text, tags=("fake",), score=0.7, **fields):
    return say(json.dumps({"text": text, "tags": tags, "score": score, **fields}))


def facts(*found):
    """Answer a capture. Each fact is the user's sentence, the note, and whether it is about the work."""
    return say(json.dumps({"facts": [{"quote": quote, "text": text, "work": work} for quote, text, work in found]}))


def shorten(words=15):
    """Answer with the first words of whatever was sent."""
    return lambda call: note(" ".join(call.text.split()[:words]))(call)


def error(status, message="Something went wrong", headers=None, **fields):
    return respond({"error": {"message": message, **fields}}, status, headers)


def refuse(parameter, refusal, otherwise=None):
    """Take the `refusal` step whenever the request has this parameter."""
    return lambda call: (refusal if parameter in call.body else otherwise or shorten())(call)


def hang_up():
    return lambda call: None


def hold(release, then=None):
    """Answer once the event `release` is set."""

    def step(call):
        while not call.provider.closing.is_set():
            if release.wait(0.01):
                (then or shorten())(call)
                return

    return step


def stall():
    """Send nothing until the client hangs up."""

    def step(call):
        call.connection.settimeout(0.05)
        while not call.provider.closing.is_set():
            with suppress(TimeoutError):
                if not call.connection.recv(1):
                    return

    return step


def trickle(start, piece, every=0.02):
    """Send the raw bytes `start`, then `piece` again and again until the client hangs up."""

    def step(call):
        call.wfile.write(start)
        while not call.provider.closing.wait(every):
            call.wfile.write(piece)

    return step
