"""What each operation costs with a distant database: its round trips, and the bytes that it reads."""

import random
import time
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from app.bootstrap import build_service
from app.config import read_settings
from app.domain.note import new_note
from app.web import create_app
from tests.store.test_store import put
from tests.support import Client

pytest.importorskip("psycopg_pool", reason="The PostgreSQL driver is missing. Install the extra: .[postgres]")

from app.store.postgres import pool

PEOPLE = ["Ann", "Bo", "Cleo", "Dev", "Eli"]
DEEDS = ["painted the lake at sunrise", "fixed the billing service", "ran along the river", "baked rye bread"]
REASONS = ["because the family was visiting", "to calm down after a long week", "while the children were asleep"]
ASKS = [
    {"q": "Why did Ann paint the lake?"},
    {"q": "river"},
    {"q": "Who fixed billing?", "tag": ["rare"], "kind": "lasting"},
    {"q": "Who fixed billing?", "tag": ["unused"]},
    {"q": "What did Bo bake last week?"},
    {"q": "What did I do yesterday?"},
    {"q": "I am off for a run. Is the river path good? Be brief.", "strict": True, "project": "a", "exclude": ["n1"]},
]


@pytest.fixture
def api(relay, model, monkeypatch):
    service = build_service(read_settings({"EBBNOTE_DATABASE_URL": relay.url}))
    service.model = model
    monkeypatch.setattr(service.backfill, "request", lambda name: pytest.fail("The background work costs more."))
    monkeypatch.setattr(pool, "time", lambda: time.time() + 10)  # a pause between requests costs no ping
    with closing(service):
        service.store.notebooks()
        yield Client(create_app(service))


def cost(relay, method, path, **options):
    def call():
        response = method(path, **options)
        assert response.status_code < 300, response.text

    return relay.cost(call)


def test_an_ask_makes_two_round_trips_and_reads_under_50_kb(api, relay, model):
    chance, now = random.Random(0), api.service.clock()
    texts = [f"{who} {deed} {why}, and wants to do so again." for who in PEOPLE for deed in DEEDS for why in REASONS]
    embedded = [(one := new_note(text, now, 1), model.get().passages(one)) for text in texts]

    def copy(number):
        one, passages = embedded[number % len(embedded)]
        created, tags = one.created - timedelta(days=chance.randrange(30)), ("rare",) * (number % 7 == 0)
        return replace(one, id=f"n{number}", created=created, tags=tags, core=0, archived=number < 9), passages

    put(api.service.store.notebook("default"), *map(copy, range(180)))
    for body in ASKS:
        trips, read = cost(relay, api.post, "/ask", json=body)
        assert (trips, read < 50_000) == (2, True), (body, read)


def test_a_remember_makes_four(api, relay):
    bodies = [{"text": "I live in Oslo"}, {"text": "I live in Bergen now"}, {"text": "I live in Oslo", "tags": ["new"]}]
    assert [cost(relay, api.post, "/remember", json=body)[0] for body in bodies] == [4, 4, 4]


def test_other_operations_make_few(api, relay):
    id = api.remember("I live in Oslo")["id"]
    said = {"messages": [{"role": "user", "content": "I am allergic to peanuts."}], "source": "chat"}
    assert cost(relay, api.post, "/review", json={"ids": [id]})[0] == 3
    assert cost(relay, api.post, "/capture", json=said)[0] <= 10  # three look for what was forgotten, and a twin
    assert cost(relay, api.get, f"/notes/{id}")[0] <= 4
    assert cost(relay, api.get, "/heartbeat")[0] <= 6
    assert cost(relay, api.get, "/briefing")[0] <= 8
    assert cost(relay, api.post, "/remember", json={"text": "I live in Rome", "replaces": id})[0] == 4
