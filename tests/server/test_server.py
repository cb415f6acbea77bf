"""What only a real gunicorn can show: bodies on the wire, logs, and stopping."""

import json
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import fake_provider as fake
from tests.support import EBBNOTE, Server, eventually

TOKEN = "token-xyzzy"
OWNER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(folder):
    server = Server(folder, EBBNOTE_TOKEN=TOKEN, EBBNOTE_EMBEDDINGS="off")
    yield server.wait()
    server.stop()


def chunks(data):
    return (data[start : start + 50_000] for start in range(0, len(data), 50_000))


def send(server, start, rest):
    """Send bytes that no client would, hang up, and give the reply."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(f"{start} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n{rest}".encode())
        connection.shutdown(socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(65_536), b"")).decode()


def count(server, notebook):
    return server.request("GET", f"/stats?notebook={notebook}", headers=OWNER).json()["notes"]


@pytest.mark.parametrize("wrap", [bytes, chunks], ids=["sized", "chunked"])
@pytest.mark.parametrize(
    ("route", "start", "limit"),
    [("remember", b'{"text": "Tea"}', 256 * 2**10), ("import", b'{"notes": [{"text": "Tea"}]}', 16 * 2**20)],
    ids=["remember", "import"],
)
def test_a_body_is_taken_at_the_limit_and_refused_one_byte_past_it(server, route, start, limit, wrap):
    notebook = f"{route}-{wrap.__name__}"
    path = f"/{route}?notebook={notebook}"
    response = server.request("POST", path, body=wrap(start.ljust(limit + 1)), headers=OWNER)
    assert (response.status, response.json()["error"]["code"], count(server, notebook)) == (413, "too_large", 0)
    assert server.request("POST", path, body=wrap(start.ljust(limit)), headers=OWNER).status in (200, 201)
    assert count(server, notebook) == 1


@pytest.mark.parametrize("route", ["remember", "import"])
@pytest.mark.parametrize(
    "rest",
    [
        "Content-Length: 100\r\n\r\n- Deploy on Friday",
        "Transfer-Encoding: chunked\r\n\r\n12\r\n- Deploy on Friday\r\n",
        "Transfer-Encoding: chunked\r\n\r\n12\r\n- Deploy on Friday\r\nxyzzy\r\n",
        "Transfer-Encoding: chunked\r\n\r\n12\r\n- Deploy on Friday\r\n0\r\nxyzzy\r\n\r\n",
    ],
    ids=["sized", "chunked", "broken chunk", "broken trailer"],
)
def test_the_start_of_a_body_does_not_pass_for_all_of_it(server, route, rest):
    reply = send(server, f"POST /{route}?notebook=cut", f"Content-Type: text/plain\r\n{rest}")
    assert reply.startswith("HTTP/1.1 400")
    assert count(server, "cut") == 0


def test_a_client_that_sends_before_it_reads_still_sees_the_413(server):
    reply = send(server, "POST /remember", f"Content-Length: {2**23}\r\n\r\n{'x' * 2**23}")
    assert reply.startswith("HTTP/1.1 413")


def test_so_does_one_whose_token_is_wrong(server):
    response = server.request("POST", "/import", body=b"x" * 2**23, headers={"Authorization": "Bearer wrong"})
    assert response.status == 401


def test_a_url_of_8000_bytes_is_taken(server):
    path = "/ask?q=" + "%E9%83%A8" * 888 + "x"
    assert len(path) == 8000
    assert server.request("GET", path, headers=OWNER).status == 200


def test_the_log_holds_no_token_note_or_question(server, folder):
    server.request("POST", "/remember?notebook=logged", json={"text": "Note xyzzy"}, headers=OWNER)
    server.request("GET", "/ask?q=xyzzy&notebook=logged", headers=OWNER)
    server.request("GET", "/ask?q=xyzzy", headers={"Authorization": "Bearer wrong-xyzzy"})
    server.request("POST", "/remember", body=b'{"text": "xyzzy', headers=OWNER)
    for start, rest in (("GET /ask?q=xyzzy and more", "\r\n"), ("GET /ask?q=" + "xyzzy" * 2000, "\r\n")):
        assert send(server, start, rest).startswith("HTTP/1.1 4")
    assert send(server, "GET /notes", "Bad xyzzy: header\r\n\r\n").startswith("HTTP/1.1 400")
    server.request("POST", "/remember?notebook=logged", json={"text": "Second xyzzy"}, headers=OWNER)
    (folder / "memory.notebooks" / "logged.json").write_text('{"format": 1, "notes": [{"text": xyzzy')
    eventually(lambda: "logged.json cannot be read" in server.log)
    assert "xyzzy" not in server.log


def test_a_write_reaches_the_notebook_file_unasked(server, folder):
    for text in ("One", "Two"):
        assert server.request("POST", "/remember", json={"text": text}, headers=OWNER).status == 201
    eventually(lambda: len(json.loads((folder / "memory.json").read_bytes())["notes"]) == 2)


def test_a_port_that_is_in_use_is_named_in_one_line(server, tmp_path):
    env = os.environ | {"EBBNOTE_PATH": str(tmp_path / "memory.json")}
    ended = subprocess.run([EBBNOTE, "serve", "--port", str(server.port)], env=env, capture_output=True, text=True)
    (line,) = ended.stderr.splitlines()
    assert f"127.0.0.1:{server.port}: Address already in use" in line
    assert ended.returncode != 0


def test_sigterm_finishes_the_requests_in_flight_and_folds_the_journal(start_server, tmp_path):
    release = threading.Event()
    with fake.FakeProvider(fake.hold(release)) as provider, ThreadPoolExecutor() as pool:
        server = start_server(EBBNOTE_EMBEDDINGS="off", **provider.environ())
        server.request("POST", "/remember", json={"text": "First", "distill": False})
        slow = pool.submit(server.request, "POST", "/remember", json={"text": "Still in flight"})
        provider.wait_for_open_calls(1)
        server.process.terminate()
        eventually(lambda: "Handling signal: term" in server.log)
        release.set()
        assert slow.result().status == 201
    assert server.process.wait(60) == 0
    notes = json.loads((tmp_path / "memory.json").read_bytes())["notes"]
    assert [note["text"] for note in notes] == ["First", "Still in flight"]
    assert (tmp_path / "memory.json.journal").read_bytes() == b""
