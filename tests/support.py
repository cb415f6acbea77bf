"""Small tools that many tests share."""

import os
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import urllib3

ROOT = Path(__file__).parent.parent
EBBNOTE = str(Path(sys.executable).with_name("ebbnote"))

file_store_only = pytest.mark.parametrize("store_kind", ["file"])


class Clock:
    """Moves a millisecond at each look, and otherwise only when told."""

    def __init__(self):
        self.now = datetime(2026, 6, 17, 12, 0, tzinfo=UTC)  # a Wednesday

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


class Client:
    """Flask's test client, with short ways to do what nearly every test does."""

    def __init__(self, app):
        self.app, self.service, self._client = app, app.extensions["ebbnote"], app.test_client()

    def __getattr__(self, name):
        return getattr(self._client, name)

    def remember(self, text, notebook="default", **fields):
        response = self.post("/remember", query_string={"notebook": notebook}, json={"text": text, **fields})
        assert response.status_code in (200, 201), response.text
        return response.json["note"]

    def ask(self, q, **fields):
        """The texts that were found, best first."""
        return texts(self.get("/ask", query_string={"q": q, **fields}))

    def listed(self, **fields):
        return texts(self.get("/notes", query_string=fields))


def texts(response):
    assert response.status_code == 200, response.text
    return [note["text"] for note in response.json["notes"]]


def stored(api, note):
    return api.get(f"/notes/{note['id']}").json["note"]


def bearer(token, **headers):
    return {"Authorization": f"Bearer {token}", **headers}


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, folder, command=(EBBNOTE, "serve"), cwd=None, **env):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = folder / f"server-{self.port}.log"
        self._pool = urllib3.PoolManager(maxsize=64, retries=False, timeout=60)
        env = os.environ | {"PORT": str(self.port), "EBBNOTE_PATH": str(folder / "memory.json")} | env
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=cwd or folder, env=env, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def log(self):
        return self._log.read_text()

    def request(self, method, path, **options):
        return self._pool.request(method, self.url + path, **options)

    def wait(self):
        def is_up():
            assert self.process.poll() is None, self.log
            try:
                return self.request("GET", "/health").status == 200
            except urllib3.exceptions.HTTPError:
                return False

        eventually(is_up, 60)
        return self

    def stop(self):
        self._pool.connection_from_url(self.url).close()  # the server would wait for its idle connections
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def refused(response, status, code=None):
    """The error in a reply, which must have the shape that every error has."""
    assert (response.status_code, response.mimetype) == (status, "application/json"), response.text
    error = response.json["error"]
    assert set(error) == {"code", "message"} | ({"fields"} if error["code"] == "invalid" else set())
    assert error["code"] == (code or _CODES[status])
    assert error["message"]
    return error


_CODES = {
    400: "invalid",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    429: "rate_limited",
    503: "unavailable",
    507: "disk_full",
}


def files_holding(folder, text):
    return sorted(path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes())
