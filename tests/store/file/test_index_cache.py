"""The index of words that a clean stop keeps: it saves work, and never changes an answer."""

import errno
import os
import random

import numpy as np
import pytest

from app.embedding.model import Model
from app.store.file import index, vectors
from tests.store.test_store import direction, found, ids, note, passage, put
from tests.support import file_store_only

pytestmark = file_store_only

QUESTIONS = [{"q": "w17 w923"}, {"q": "w5", "tag": "t3"}, {"q": "w40", "since": "2025-05-20"}, {"q": "Who caters?"}]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "memory.json.words"


@pytest.fixture
def start(open_api):
    return lambda: open_api(model=Model(None))


@pytest.fixture
def answered(start):
    """A notebook whose words fill more than one run of the index, and its answers before the stop."""
    api, chance = start(), random.Random(0)
    notes = [
        {
            "text": " ".join(f"w{word}" for word in chance.sample(range(3000), 70)),
            "tags": [f"t{number % 5}"],
            "created": f"2025-05-{number % 28 + 1:02}",
        }
        for number in range(1100)
    ]
    assert api.post("/import", json={"notes": notes}).json["imported"] == len(notes)
    api.remember("Who caters the party?", source="chat")
    api.remember("Olive and Thyme", source="chat")
    api.post(f"/review/{api.get('/ask?q=w17').json['notes'][0]['id']}")
    before = answers(api)
    assert all(before)
    api.service.close()
    return before


def answers(api):
    return [api.ask(**question, top_k=10) for question in QUESTIONS]


def test_a_start_after_a_clean_stop_reads_no_words_again(answered, start, cache, monkeypatch):
    written = cache.stat().st_mtime_ns
    with monkeypatch.context() as patch:
        patch.setattr(index, "note_terms", lambda one: pytest.fail("a note was indexed again"))
        api = start()
        assert answers(api) == answered
        api.service.close()
    assert cache.stat().st_mtime_ns == written


def test_a_cached_index_takes_new_notes_and_is_cached_again(answered, start, monkeypatch):
    monkeypatch.setattr("app.store.file.state._WORTH_CACHING", 1)
    api = start()
    answers(api)
    api.remember("The wombat sleeps")
    api.remember("With figs", source="chat")
    before = answers(api)
    api.service.close()
    api = start()
    assert answers(api) == before
    assert api.ask("sleeping wombats") == ["The wombat sleeps"]


def test_only_the_notes_whose_words_changed_are_read_again(answered, start, monkeypatch):
    api = start()
    reviewed, reworded = api.get("/notes?limit=2").json["notes"]
    read = []
    monkeypatch.setattr(index, "note_terms", lambda one, real=index.note_terms: read.append(one.id) or real(one))
    api.post(f"/review/{reviewed['id']}")
    api.patch(f"/notes/{reworded['id']}", json={"text": "The wombat sleeps"})
    for reader in (api, start()):  # the second starts as after a crash, from a cache that lacks both changes
        assert reader.ask("wombat") == ["The wombat sleeps"]
    assert read == [reworded["id"]] * 2


@pytest.mark.parametrize("change", ["none", "reworded", "other model", "cut"])
def test_cached_vectors_serve_only_while_they_are_right(open_store, tmp_path, monkeypatch, change):
    monkeypatch.setattr("app.store.file.state._WORTH_CACHING", 1)
    notebook = (store := open_store()).notebook("default")
    put(notebook, *((note(f"n{number}"), [passage(direction(number))]) for number in range(3)))
    assert notebook.count_pending() == 0
    store.close()
    put(open_store().notebook("default"), (note("later"), [passage(direction(3))]))
    if change == "reworded":
        put(open_store().notebook("default"), note("n1", "Reworded"))
    elif change == "cut":
        os.truncate(next(tmp_path.glob("*.vectors")), 700)
    elif change == "none":
        read, real = [], vectors.VectorRecord
        monkeypatch.setattr(vectors, "VectorRecord", lambda *given: read.append(given) or real(*given))
    notebook = open_store("another" if change == "other model" else "test-model").notebook("default")
    pending = {"none": [], "reworded": ["n1"], "cut": ["n1", "n2", "later"]}.get(change, ["n0", "n1", "n2", "later"])
    assert ids(notebook.pending(9)) == pending
    assert change != "none" or (len(read), list(found(notebook, vector=direction(2), size=1))) == (1, ["n2"])


def test_an_edit_while_stopped_outdates_it(answered, start, tmp_path):
    path = tmp_path / "memory.json"
    path.write_text(path.read_text().replace("Olive and Thyme", "Basil and Thyme"))
    assert start().ask("any basil?") == ["Basil and Thyme"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes(len(data) - 6000) + data[-5000:],
        lambda data: data[:200_000] + bytes(50_000) + data[250_000:],
    ],
)
def test_a_damaged_one_is_made_again(answered, start, cache, damage):
    cache.write_bytes(broken := damage(cache.read_bytes()))
    api = start()
    assert answers(api) == answered
    api.service.close()
    assert cache.read_bytes() != broken


def test_forgetting_erases_it_and_no_process_writes_the_words_back(answered, start, cache, monkeypatch):
    monkeypatch.setattr("app.store.file.state._WORTH_CACHING", 1)
    one, other = start(), start()
    answers(other)
    other.remember("The wombat sleeps")
    assert one.delete(f"/forget/{one.get('/ask?q=olive').json['notes'][0]['id']}").status_code == 200
    assert not cache.exists()
    one.service.close()
    other.service.close()
    assert not cache.exists()


def test_deleting_the_notebook_erases_it(answered, start, cache):
    assert cache.exists()
    assert start().delete("/notebooks/default").status_code == 200
    assert not cache.exists()


def test_a_full_disk_at_the_stop_costs_nothing(answered, start, cache, monkeypatch):
    def fill(file, *arrays, **named):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", fill)
    monkeypatch.setattr("app.store.file.state._WORTH_CACHING", 1)
    (api := start()).remember("The wombat sleeps")
    answers(api)
    api.service.close()
    assert not cache.exists()
    assert start().ask("wombat") == ["The wombat sleeps"]
