"""A real server among clients that stall, and a lock that is held. benchmarks/limits.py has the timings."""

import http.client
import json
import select
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import filelock
import pytest

from tests.support import ROOT, bearer, eventually

GUNICORN = [str(Path(sys.executable).with_name("gunicorn")), "wsgi:app"]
SETTINGS = {"EBBNOTE_TOKEN": "owner", "EBBNOTE_EMBEDDINGS": "off"}
OWNER = bearer("owner")
TOKEN = "Authorization: Bearer owner\r\n"


def head(route, *headers):
    return f"{route} HTTP/1.1\r\nHost: localhost\r\n{''.join(headers)}\r\n"


@pytest.fixture
def connect():
    """Open a connection, send this much, and leave it open."""
    with ExitStack() as stack:

        def connect(server, sent):
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.settimeout(30)
            connection.connect(("127.0.0.1", server.port))
            connection.sendall(sent.encode())
            return connection

        yield connect


def reply(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


def test_stalled_clients_of_every_kind_keep_nobody_waiting(start_server, connect):
    server = start_server(**SETTINGS)
    notes = [{"text": f"{number} " + "long " * 3900, "core": 0.1} for number in range(300)]
    exported = {"format": 2, "notes": notes}
    assert server.request("POST", "/import?notebook=long", json=exported, headers=OWNER).status == 200
    stalls = ["", "GET /hea", head("POST /remember", "Content-Length: 99\r\n")]
    stalls += [head("POST /remember", "Content-Length: 99\r\nConnection: close\r\n") + "{"]
    stalls += [head("POST /import", TOKEN, "Transfer-Encoding: chunked\r\n") + "5\r\n- T"]
    for sent in stalls * 34:
        connect(server, sent)
    readers = [connect(server, head("GET /notes?notebook=long&limit=500", TOKEN)) for _ in range(3)]
    upload = connect(server, head("POST /import", TOKEN, "Content-Length: 13\r\n") + "- Tea ")

    assert server.request("GET", "/health").status == 200
    assert server.request("POST", "/remember", json={"text": "Coffee"}, headers=OWNER).status == 201
    assert server.request("POST", "/import", body="- Milk", headers=OWNER).status == 200
    upload.sendall(b"at five")
    assert reply(upload)[0] == 200
    assert len(server.request("GET", "/notes?limit=500", headers=OWNER).json()["notes"]) == 3
    assert len(json.loads(reply(readers[-1])[1])["notes"]) == len(notes)


def test_writers_who_wait_for_a_lock_keep_nobody_else_waiting(start_server, connect, tmp_path):
    server = start_server(**SETTINGS)
    assert server.request("POST", "/remember", json={"text": "Tea"}, headers=OWNER).status == 201
    with filelock.FileLock(tmp_path / "memory.json.lock"):
        writers = [connect(server, head(f"POST /remember?text=Note+{number}", TOKEN)) for number in range(40)]
        assert server.request("GET", "/health").status == 200
        assert server.request("POST", "/remember?notebook=other&text=Tea", headers=OWNER).status == 201
        assert server.request("GET", "/stats", headers=OWNER).json()["notes"] == 1
    assert {reply(writer)[0] for writer in writers} == {201}


def test_a_full_server_drops_idle_connections_and_no_upload(start_server, connect):
    server = start_server(command=[*GUNICORN, "--worker-connections", "8"], cwd=ROOT, **SETTINGS)
    upload = connect(server, head("POST /import", TOKEN, "Content-Length: 5\r\nExpect: 100-continue\r\n"))
    assert upload.recv(99).startswith(b"HTTP/1.1 100")
    idle = [connect(server, "GET /hea") for _ in range(20)]
    assert reply(connect(server, head("GET /health")))[0] == 200
    upload.sendall(b"- Tea")
    assert reply(upload)[0] == 200
    # Nor do they delay a stop, after which the master would kill the worker.
    assert server.stop() == 0
    assert idle[-1].recv(1) == b""
    assert "SIGKILL" not in server.log


def test_a_server_full_of_uploads_ends_one_that_is_silent(start_server, connect):
    server = start_server(command=[*GUNICORN, "--worker-connections", "8"], cwd=ROOT, **SETTINGS)
    uploads = []
    for _ in range(8):
        uploads.append(connect(server, head("POST /import", TOKEN, "Content-Length: 5\r\nExpect: 100-continue\r\n")))
        assert uploads[-1].recv(99).startswith(b"HTTP/1.1 100")
    assert reply(connect(server, head("GET /health")))[0] == 200
    (ended,), _, _ = select.select(uploads, [], [], 30)
    assert b"cut short" in reply(ended)[1]
    for upload in set(uploads) - {ended}:
        upload.sendall(b"- Tea")
        assert reply(upload)[0] == 200


def test_one_connection_serves_many_requests_under_script_name_and_bounds_their_headers(start_server, connect):
    server = start_server(SCRIPT_NAME="/memory", **SETTINGS)
    cookies = [f"Cookie: {'c' * 8000}\r\n"] * 5
    connection = connect(server, head("POST /memory/remember", "Content-Length: 99000\r\n") + "x" * 99_000)
    assert reply(connection)[0] == 401
    for path in ("/memory/openapi.json", "/openapi.json"):
        connection.sendall(head(f"GET {path}", *cookies[:3]).encode())
        assert json.loads(reply(connection)[1])["servers"] == [{"url": "/memory"}]
    connection.sendall(head("GET /health", *cookies).encode())
    assert reply(connection)[0] == 431


def test_a_stop_while_the_model_is_running_does_not_abort(start_server, tmp_path):
    """Such a thread is at work when the model is still loading, or a request has outlasted the grace period."""
    (tmp_path / "busy.py").write_text(
        """if True:
        import threading
        from wsgi import app
        embedder = app.extensions["ebbnote"].model.get(however_long=True)
        def work():
            while True:
                embedder.read(["tea"])
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()"""
    )
    server = start_server(command=[GUNICORN[0], "--pythonpath", str(tmp_path), "busy:app"], cwd=ROOT)
    assert server.stop() == 0
    eventually(lambda: "Shutting down: Master" in server.log)
    assert "[ERROR]" not in server.log
    assert "terminate called" not in server.log
