"""Large requests run one at a time, and hold up nothing else."""

import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from app.domain.errors import Unavailable
from app.embedding.model import Model
from app.web import limits
from tests.support import eventually, file_store_only, refused, texts

pytestmark = file_store_only
NOTES = [f'{number} "é" ' + "long " * 3000 + "end" for number in range(6)]


@pytest.fixture
def api(open_api):
    api = open_api(model=Model(None))
    assert api.post("/import", json={"notes": [{"text": text} for text in NOTES]}).json["imported"] == len(NOTES)
    return api


@contextmanager
def large_request_under_way(api, monkeypatch, failure=None, path="/notes?limit=500"):
    began, release, store = threading.Event(), threading.Event(), api.service.store
    opened = store.notebook

    def notebook(name):
        if name == "slow":
            began.set()
            release.wait(30)
            if failure:
                raise failure
        return opened(name)

    monkeypatch.setattr(store, "notebook", notebook)
    with ThreadPoolExecutor() as pool:
        pool.submit(api.get, f"{path}&notebook=slow")
        assert began.wait(30)
        try:
            yield pool
        finally:
            release.set()


def test_a_large_request_keeps_only_large_ones_waiting(api, monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 0.01)
    call = {"name": "ask", "arguments": {"q": "long", "top_k": "100"}}
    with large_request_under_way(api, monkeypatch):
        for path in ("/notes?limit=51", "/heartbeat?limit=500", "/ask?q=long&top_k=100"):
            refused(response := api.get(path), 503)
            assert response.headers["Retry-After"]
        refused(api.post("/review", json={"ids": list(map(str, range(51)))}), 503)
        refused(api.post("/import", data="- Tea"), 503)
        assert "busy" in api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).text
        assert api.remember("Tea")["text"] in api.ask("tea")
        assert len(api.listed()) == len(texts(api.get("/export"))) == 7
    assert len(api.listed(limit=500)) == 7


def test_long_asks_take_turns_among_themselves(api, monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 0.01)
    with large_request_under_way(api, monkeypatch, path="/ask?q=long&top_k=11"):
        refused(api.post("/ask", json={"q": "long " * 300}), 503)
        assert api.ask("long")
        assert api.ask("long", top_k=100)
    assert api.ask("long " * 300)


@pytest.mark.parametrize(("failure", "status"), [(None, 200), (Unavailable("The lock is held."), 503)])
def test_a_queued_request_is_served_unless_the_one_before_waited_in_vain(api, monkeypatch, failure, status):
    looks = []
    monkeypatch.setattr(limits, "monotonic", lambda: looks.append(0) or 10.0 * len(looks))
    with large_request_under_way(api, monkeypatch, failure) as pool:
        before = len(looks)
        queued = pool.submit(api.get, "/notes?limit=500")
        eventually(lambda: len(looks) > before)
    assert queued.result().status_code == status
    assert len(api.listed(limit=500)) == len(NOTES)


def test_a_reply_made_in_pieces_is_the_same_reply_even_with_no_room_on_the_disk(api, monkeypatch, tmp_path):
    whole = api.get("/notes?sort=newest")
    assert sorted(texts(whole)) == NOTES
    pieces = api.get("/notes?sort=newest&limit=500")
    assert (pieces.data, pieces.content_length) == (whole.data, len(whole.data))
    assert api.get("/notes?limit=500&notebook=empty").json["notes"] == []
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert api.get("/notes?sort=newest&limit=500").data == api.get("/notes?sort=newest").data == whole.data
    assert len(texts(api.get("/export"))) == len(NOTES)
    assert "TMPDIR" in refused(api.post("/import", data="- Tea\n" * 9000), 503)["message"]


def test_an_export_keeps_its_place_until_it_is_read_or_dropped(api, monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 0.01)
    unread = [api.get("/export") for _ in range(4)]
    refused(api.get("/export"), 503)
    assert len(api.listed(limit=500)) == len(NOTES)
    unread[0].close()
    assert len(json.loads(unread[1].data)["notes"]) == len(NOTES)
    assert [response.status_code for response in [api.get("/export"), api.get("/export")]] == [200, 200]


def test_a_bulk_call_that_is_read_in_batches_is_still_one_call(api, monkeypatch):
    monkeypatch.setattr("app.service.notes._READ_AT_ONCE", 7)
    ids = [f"n{number}" for number in range(60)]
    api.post("/import", json={"notes": [{"id": id, "text": f"Note {id}"} for id in reversed(ids)]})
    refused(api.post("/archive", json={"ids": [*ids, "missing"]}), 404)
    assert not api.listed(archived="true")
    for route in ("/review", "/archive"):
        reply = api.post(route, json={"ids": ids + ids[:3]}).json
        assert reply.keys() == {"notes"}
        assert [(note["id"], note["review_count"]) for note in reply["notes"]] == [(id, 1) for id in ids]
    assert len(api.listed(archived="true", limit=500)) == 60
    reply = api.post("/forget", json={"ids": ids}).json
    assert reply["forgotten"] == ids
