"""A real `ebbnote serve` on loopback, and a thin client for it."""

import http.client
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, Self

EBBNOTE = Path(sys.executable).with_name("ebbnote")


class Server:
    """Use it in a `with` block. Keyword arguments are settings."""

    def __init__(self, folder: Path, program: Path = EBBNOTE, **settings: str) -> None:
        self._program = program
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        # The peers start from the bytecode that pip made, so the server may keep its own.
        dropped = ("EBBNOTE", "EBBING", "PYTHONDONTWRITEBYTECODE")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        self._env = inherited | {"EBBNOTE_PATH": str(folder / "memory.json"), "PORT": str(self.port)} | settings
        self._log = folder / "server.log"
        self._local = threading.local()

    def __enter__(self) -> Self:
        self.started = time.perf_counter()
        with self._log.open("a") as log:
            command = [str(self._program), "serve"]
            self.process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)
        while self.process.poll() is None and time.perf_counter() < self.started + 60:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except ConnectionRefusedError:
                time.sleep(0.005)
        self.process.kill()
        raise SystemExit(f"The server did not start:\n{self._log.read_text()}")

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        self.process.terminate()
        self.process.wait(60)

    def hang_up(self) -> None:
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    def send(self, method: str, path: str, body: Any = None) -> tuple[int, bytes]:
        """Over one kept-alive connection for each thread. A dict goes as JSON, and an iterator in chunks."""
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            self._local.connection.request(method, path, json.dumps(body).encode() if isinstance(body, dict) else body)
            response = self._local.connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException):
            self.hang_up()
            raise

    def call(self, method: str, path: str, body: Any = None) -> Any:
        status, reply = self.send(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{method} {path} gave {status}: {reply[:300]!r}")
        return json.loads(reply)

    def wait_for_vectors(self, notebook: str = "default", seconds: float = 3600) -> None:
        deadline = time.monotonic() + seconds
        while (stats := self.call("GET", f"/stats?notebook={notebook}"))["pending"]:
            if time.monotonic() > deadline:
                raise SystemExit(f"{stats['pending']} notes still have no vector. See {self._log}.")
            time.sleep(0.5)

    def workers(self) -> list[int]:
        pid = self.process.pid
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def megabytes(self, field: str = "VmHWM") -> float:
        """Master plus workers: the peak, or with VmRSS the present. Shared pages are counted for each."""
        return sum(megabytes(pid, field) for pid in (self.process.pid, *self.workers()))


def megabytes(pid: int, field: str = "VmHWM") -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024
