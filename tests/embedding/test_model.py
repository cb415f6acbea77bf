"""The embedding model: fetched once, used offline, changed, and out of order."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest

from app.config import DEFAULT_MODEL
from app.embedding import download
from app.embedding.model import Model
from tests.support import ROOT, eventually

NOTE, BY_MEANING = "I get seasick on anything smaller than a ferry", "Should I book a sailing trip?"


@pytest.fixture(autouse=True)
def copies_stay_here(model, tmp_path, monkeypatch):
    """These tests' models must not leave optimized copies in the developer's cache."""
    set_path(monkeypatch, "HF_HUB_CACHE", download.find(DEFAULT_MODEL).tokenizer.parents[3])
    set_path(monkeypatch, "HF_HOME", tmp_path / "home")


def set_path(monkeypatch, name, path):
    """For child processes, and for this one, where the hub library has read the environment already."""
    monkeypatch.setenv(name, str(path))
    monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(path))


@pytest.mark.parametrize("name", ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
def test_the_model_is_found_wherever_the_hub_library_keeps_it(monkeypatch, name):
    cache = os.environ["HF_HUB_CACHE"]
    monkeypatch.delenv("HF_HUB_CACHE")
    monkeypatch.setenv(name, cache)
    code = f"from app.embedding.download import find; print(find({DEFAULT_MODEL!r}).weights)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).startswith(cache)


def make_model(folder, width):
    """A real ONNX model, which gives each token a fixed random vector."""
    folder.mkdir(exist_ok=True)
    table = np.random.default_rng(width).normal(size=(30_522, width)).astype(np.float32)
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "lookup",
        [onnx.helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, None])],
        [onnx.helper.make_tensor_value_info("tokens", onnx.TensorProto.FLOAT, [1, None, width])],
        [onnx.numpy_helper.from_array(table, "table")],
    )
    made = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(made, folder / "model.onnx")
    shutil.copy(download.find(DEFAULT_MODEL).tokenizer, folder)
    return folder


@pytest.mark.parametrize("width", [384, 72])
def test_after_a_change_of_model_notes_are_found_by_words_and_then_embedded_again(api, open_api, tmp_path, width):
    api.remember(NOTE)
    changed = open_api(model=Model(str(make_model(tmp_path / "other", width))))
    assert changed.get("/stats").json["pending"] == 1
    assert changed.ask("Which ferry?") == [NOTE]
    assert changed.service.backfill.finish("default") == []
    assert changed.get("/stats").json["pending"] == 0
    assert changed.ask("Which ferry?") == [NOTE]
    assert changed.post("/remember", json={"text": f"{NOTE}, sadly"}).json["similar"][0]["text"] == NOTE


def test_swapping_the_weights_in_a_folder_counts_as_a_change_of_model(model, tmp_path):
    assert Model(str(make_model(tmp_path, 8))).key != Model(str(make_model(tmp_path, 16))).key


def test_a_note_told_during_an_outage_gets_its_vector_when_the_model_is_back(start_server, store_env, tmp_path):
    folder = tmp_path / "model"
    server = start_server(EBBNOTE_EMBEDDINGS=str(folder), **store_env)

    def ask(question):
        return server.request("POST", "/ask", json={"q": question}).json()

    told = server.request("POST", "/remember", json={"text": NOTE})
    assert told.status == 201
    assert "cannot load" in told.json()["warnings"][0]
    by_words, stats = ask("ferry"), server.request("GET", "/stats").json()
    assert (by_words["notes"][0]["text"], len(by_words["warnings"])) == (NOTE, 1)
    assert (stats["pending"], stats["embeddings"], ask(BY_MEANING)["notes"]) == (1, None, [])

    shutil.copytree(download.find(DEFAULT_MODEL).tokenizer.parent, tmp_path / "arriving").rename(folder)
    eventually(lambda: server.request("GET", "/stats").json()["pending"] == 0)
    by_meaning = ask(BY_MEANING)
    assert (by_meaning["notes"][0]["text"], by_meaning["warnings"]) == (NOTE, [])


@pytest.mark.parametrize("trouble", ["damaged", "unwritable"])
def test_the_optimized_copy_is_only_a_saving(model, tmp_path, monkeypatch, trouble):
    folder = str(download.find(DEFAULT_MODEL).tokenizer.parent)
    set_path(monkeypatch, "HF_HOME", tmp_path / "cache")
    if trouble == "damaged":
        Model(folder).get()
        next(tmp_path.glob("cache/ebbnote/*/weights")).write_bytes(b"short")
    else:
        (tmp_path / "cache").touch()
    assert Model(folder).get().read(["kettle"]).vector @ model.get().read(["kettle"]).vector > 0.999


def test_calls_that_overlap_give_what_they_give_alone(model):
    texts = [f"{NOTE} {'and a boat ' * number}" for number in range(24)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(model.get().passage, texts)) == list(map(model.get().passage, texts))


def test_a_damaged_model_is_a_warning(model, tmp_path):
    (make_model(tmp_path, 8) / "model.onnx").write_bytes(b"not a model")
    damaged = Model(str(tmp_path))
    assert damaged.get() is None
    assert "cannot load" in damaged.problem


def test_with_the_model_off_nothing_is_pending_and_nothing_warns(open_api):
    api = open_api(model=Model(None))
    assert api.post("/remember", json={"text": NOTE}).json["warnings"] == []
    stats = api.get("/stats").json
    assert (stats["pending"], stats["embeddings"]) == (0, None)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_server_loads_its_model_unasked(start_server):
    server = start_server()
    with open(f"/proc/{server.process.pid}/task/{server.process.pid}/children") as children:
        worker = children.read().strip()

    def has_loaded():
        with open(f"/proc/{worker}/maps") as maps:
            return "onnxruntime" in maps.read()

    assert eventually(has_loaded)


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """A hub on loopback that holds one small model under any name, and an empty cache. Gives the paths asked for."""
    folder, asked = make_model(tmp_path / "served", 8), []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            file = folder / self.path.rpartition("/")[2]
            data = file.read_bytes() if file.is_file() else json.dumps({"error": "missing"}).encode()
            self.send_response(200 if file.is_file() else 404)
            revision = self.path.partition("/resolve/")[2].partition("/")[0]
            self.send_header("X-Repo-Commit", revision if len(revision) == 40 else "a" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            if not file.is_file():
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            self.wfile.write(data if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        set_path(monkeypatch, "HF_HUB_CACHE", tmp_path / "cache")
        for name in ("HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield asked
        server.shutdown()


@pytest.mark.parametrize(("name", "revision"), [(DEFAULT_MODEL, "751bff37182d"), ("someone/other", "main")])
def test_a_model_is_downloaded_once_at_its_revision_with_progress_on_stderr(hub, capfd, name, revision):
    assert Model(name).get(however_long=True)
    assert any(f"/{name}/resolve/{revision}" in path for path in hub)
    printed = capfd.readouterr()
    assert (printed.out, "Downloading" in printed.err) == ("", True)
    hub.clear()
    assert Model(name).get(however_long=True)
    assert hub == []


def test_a_model_that_was_unloaded_is_freed_and_loads_again(model):
    own = Model(DEFAULT_MODEL)
    before, loaded = own.get().passage(NOTE), weakref.ref(own.get())
    own.unload()
    assert (own.is_ready, loaded()) == (False, None)
    assert own.get().passage(NOTE) == before
