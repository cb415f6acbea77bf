"""Conversations and forgetting, when the process is killed, the disk is full, or the conversations file is damaged.

SQLite writes its files without Python's help, so these faults are real ones, in a forked child.
"""

import itertools
import os
import random
import re
import resource
import signal
import sqlite3

import pytest

from app.embedding.model import Model
from app.language.words import terms
from tests.conversations.conftest import Chat
from tests.support import file_store_only, files_holding

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

FACT = "My neighbour Zenobia keeps bees"
ABOUT_HER = [f"{FACT}. What gift suits her?", "A smoker would suit Zenobia. " * 100, "Thanks", "You are welcome."]
OTHER = [f"{who} step {number} " + "of the upload " * 60 for number in range(10) for who in ("Do", "Did")]
KILLED = -signal.SIGKILL


def messages(texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def pairs(texts):
    return [(prompt.strip(), reply.strip()) for prompt, reply in zip(texts[::2], texts[1::2], strict=True)]


@pytest.fixture
def open_chat(open_api, open_service):
    """A new service each time, as after a restart. The application is made once, since that takes far longer."""
    chat = Chat(open_api(model=Model(None)).app)

    def open_chat():
        chat.service = chat.app.extensions["ebbnote"] = open_service(model=Model(None))
        return chat

    return open_chat


def set_up(chat):
    """Return each call that is tried, by name."""
    assert chat.delete("/notebooks/default").status_code == 200
    chat.keep(*OTHER, source="other", project="shop")
    conversation = chat.keep(*ABOUT_HER, source="her", title="A gift for Zenobia")["conversation"]
    note = chat.remember(FACT, distill=False)
    chat.post(f"/archive/{note['id']}")
    chat.remember("The kettle is in the shed")
    chat.service.close()
    return {
        "keep": ("POST", "/conversations", {"messages": messages(OTHER), "source": "new", "project": "blog"}),
        "note": ("DELETE", f"/forget/{note['id']}", None),
        "conversation": ("POST", "/forget", {"ids": [conversation["id"], note["id"]]}),
        "mentioning": ("POST", "/forget", {"mentioning": "zenobia", "apply": True}),
        "notebook": ("DELETE", "/notebooks/default", None),
    }


def in_child(open_chat, call, set_fault):
    """The exit code, which is the status less 300 for an error. A child that succeeds is killed as its call returns."""
    method, path, body = call
    if (child := os.fork()) == 0:
        code = 1
        try:
            chat = open_chat()
            set_fault()
            code = max(chat.open(path, method=method, json=body).status_code - 300, 0)
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def die_at(step):
    """A step is a call that changes the disk, or a statement that a database commits."""
    from app.store.postgres import pipeline

    steps, connect = itertools.count(), sqlite3.connect

    def count(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def counted(call):
        return lambda *arguments, **options: count() or call(*arguments, **options)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # so that changes reach the file before their commit
        connection.set_trace_callback(lambda sql: re.search("^COMMIT|^VACUUM|'optimize'", sql) and count())
        return connection

    sqlite3.connect = traced
    run = pipeline.run
    pipeline.run = lambda *given: ("COMMIT" in given[1] and count()) or run(*given)
    os.unlink, os.replace, os.ftruncate = map(counted, (os.unlink, os.replace, os.ftruncate))


def check_untouched_or_done(chat, name):
    if name != "notebook":
        assert chat.said("other") == pairs(OTHER)
        assert chat.listed() == ["The kettle is in the shed"]
    assert chat.said("new") in ([], pairs(OTHER))
    assert name not in ("keep", "conversation") or chat.said("her") in ([], pairs(ABOUT_HER))


def check_done(chat, name, folder):
    if name == "keep":
        assert [(one["prompt"], one["project"]) for one in chat.exchanges("new")] == [
            (prompt, "blog") for prompt, _ in pairs(OTHER)
        ]
        return
    # The index holds a word as the digits of its term. It may leave out the first few, which the term before has.
    traces = ["keeps bees", str(terms("bees")[0])[3:]] + ["Zenobia"] * (name != "note")
    assert [files_holding(folder, trace) for trace in traces] == [[]] * len(traces)
    assert "keeps bees" not in chat.get("/export").text
    if name != "notebook":
        chat.keep(*ABOUT_HER, source="her", title="A gift for Zenobia", created="2026-06-01")
        assert "keeps bees" not in chat.get("/export").text


CALLS = ["keep", "note", "conversation", "mentioning", "notebook"]


@pytest.mark.parametrize("name", CALLS)
def test_after_a_kill_at_any_step_the_same_call_finishes_the_work(open_chat, tmp_path, name):
    for step in itertools.count():
        method, path, body = call = set_up(open_chat())[name]
        code = in_child(open_chat, call, lambda step=step: die_at(step))
        assert code in (0, KILLED)
        check_untouched_or_done(chat := open_chat(), name)
        if code == KILLED:
            assert chat.open(path, method=method, json=body).status_code in (200, 404)
        check_done(chat, name, tmp_path)
        chat.service.close()
        if code == 0:
            break
    assert step > 0


@file_store_only
@pytest.mark.parametrize("is_killed", [False, True], ids=["refused", "killed in mid-write"])
@pytest.mark.parametrize("name", CALLS[:4])
def test_a_disk_that_fills_at_any_page_loses_nothing(open_chat, tmp_path, name, is_killed):
    def limit_files(size):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    for size in itertools.count(20_000, 20_000):
        method, path, body = call = set_up(open_chat())[name]
        code = in_child(open_chat, call, lambda size=size: limit_files(size))
        assert code in (0, -signal.SIGXFSZ if is_killed else 507 - 300)
        check_untouched_or_done(chat := open_chat(), name)
        if code:
            assert chat.open(path, method=method, json=body).status_code in (200, 404)
        check_done(chat, name, tmp_path)
        chat.service.close()
        if code == 0:
            break
    assert size > 20_000


@file_store_only
@pytest.mark.parametrize("seed", range(3))
def test_damage_to_any_page_is_reported_or_harmless_and_notes_still_work(open_chat, tmp_path, seed):
    calls, chat, chance = set_up(open_chat()), open_chat(), random.Random(seed)
    sound = (path := tmp_path / "memory.json.conversations").read_bytes()
    for start in range(0, len(sound), 4096):
        damaged = bytearray(sound)
        if seed:
            for at in chance.sample([*range(start, start + 16), *range(start + 3900, start + 4096)], 8):
                damaged[at] = chance.randrange(256)
        else:
            damaged[start : start + 4096] = bytes(4096)
        path.write_bytes(damaged)
        assert chat.ask("the kettle, and the upload step") == ["The kettle is in the shed"]
        for route in ("/stats", "/notebooks", "/briefing?project=shop"):
            assert chat.get(route).status_code == 200, (route, start)
        assert chat.post("/forget", json={"mentioning": "zenobia"}).status_code == 200, start
        for method, route, body in (("GET", "/conversations", None), calls["keep"]):
            response = chat.open(route, method=method, json=body)
            if response.status_code != 200:
                assert response.json["error"]["code"] == "damaged", (route, start)
                assert path.read_bytes() == damaged


@file_store_only
def test_a_notebook_that_is_deleted_takes_the_journal_of_a_killed_write_with_it(open_chat, tmp_path):
    set_up(chat := open_chat())
    (tmp_path / "memory.json.conversations").rename(tmp_path / "memory.json.conversations-journal")
    assert chat.delete("/notebooks/default").status_code == 200
    assert files_holding(tmp_path, "Zenobia") == []
