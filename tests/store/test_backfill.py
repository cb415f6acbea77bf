"""What an import leaves pending is finished by whatever has the notebook open."""

import threading
import time
from contextlib import closing

from app.bootstrap import run_background
from app.embedding.embedder import Embedder
from app.embedding.model import Model
from app.service.backfill import Backfill
from tests.conversations.conftest import HISTORY, Chat
from tests.support import eventually, file_store_only

NOTES = ["I get seasick on anything smaller than a ferry", *(f"Locker {n} holds {n * 7} cables" for n in range(70))]


def leave_pending(open_api):
    importer = Chat(open_api(model=Model(None)).app)
    assert importer.post("/import", json={"notes": [{"text": text} for text in NOTES]}).json["imported"] == len(NOTES)
    for source, texts in HISTORY.items():
        importer.keep(*texts, source=source)


def is_finished(service):
    return not service.backfill.count("default") and not service.backfill.pending_exchanges("default")


def test_a_process_that_was_open_finishes_what_another_imported(open_api):
    chat = Chat(open_api().app)
    with closing(chat.service):
        chat.service.backfill.start()
        leave_pending(open_api)
        assert chat.ask("ferry") == NOTES[:1]
        eventually(lambda: is_finished(chat.service))
        assert chat.ask("Should I book a sailing trip?")[:1] == NOTES[:1]


def test_other_callers_are_served_in_the_middle_of_a_batch(open_api, monkeypatch):
    leave_pending(open_api)
    chat, embed = Chat(open_api().app), Embedder.passage
    has_begun, may_go_on = threading.Event(), threading.Event()

    def stall(embedder, text):
        if threading.current_thread().name == "backfill":
            has_begun.set()
            may_go_on.wait()
        return embed(embedder, text)

    monkeypatch.setattr(Embedder, "passage", stall)
    with closing(chat.service):
        run_background(chat.service)
        try:
            assert has_begun.wait(30)
            chat.remember("The wombat sleeps")
            chat.keep("Where is the quokka?", "On the island.", source="later")
            assert chat.ask("wombat")[0] == "The wombat sleeps"
            assert chat.sources("client_max_body_size")[0] == "uploads"
        finally:
            may_go_on.set()


@file_store_only
def test_processes_that_share_a_notebook_embed_each_text_once(open_api, open_service, monkeypatch):
    leave_pending(open_api)
    embedded, embed = [], Embedder.passage
    monkeypatch.setattr(Embedder, "passage", lambda embedder, text: embedded.append(text) or embed(embedder, text))
    with closing(open_service()) as one, closing(open_service()) as other:
        run_background(one)
        run_background(other)
        eventually(lambda: is_finished(one), seconds=90)
    assert len(embedded) == len(set(embedded)) > len(NOTES)


def test_a_stalled_notebook_costs_its_reads_one_wait_and_other_notebooks_none(open_api, monkeypatch):
    api = open_api(model=Model(None))
    for name in ("stalled", "other"):
        api.post(f"/import?notebook={name}", json=[{"text": "Dentist on Friday"}])
    stalls, may_go_on, do_batch = [], threading.Event(), Backfill._notes_batch

    def stall(backfill, name):
        if name == "stalled":
            stalls.append(name)
            may_go_on.wait()
        return do_batch(backfill, name)

    monkeypatch.setattr(Backfill, "_notes_batch", stall)
    with closing(api.service):
        try:
            assert api.service.backfill.catch_up("stalled") == 1
            start = time.monotonic()
            assert api.service.backfill.catch_up("stalled") == 1
            assert time.monotonic() - start < 3
            assert api.service.backfill.catch_up("other") == 0
        finally:
            may_go_on.set()
    assert len(stalls) == 1


def test_long_notes_make_a_batch_smaller_with_no_model_too(open_api):
    api, done = open_api(model=Model(None)), []
    api.post("/import", json=[{"text": f"Shelf {n}. " + "It holds cables. " * 1100} for n in range(5)])
    api.service.backfill.finish("default", lambda count, total: done.append(count))
    assert done[0] < done[-1] == 5
