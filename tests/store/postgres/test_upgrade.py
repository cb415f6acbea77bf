"""Databases of earlier releases: they open whole, whatever interrupts the upgrade."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date

import pytest
from msgspec.structs import replace

from app.config import read_settings
from app.domain.curve import NotebookSettings
from app.domain.errors import Unavailable
from app.domain.filters import EVERY_NOTE, Filter
from app.domain.note import Doubt, repeat_key
from app.language import words
from app.service import Service
from app.store import Count
from app.web import create_app
from tests.postgres import Relay, new_database, sql
from tests.store.test_store import NOW, direction, follows, forget, found, ids, note, passage, put
from tests.support import ROOT, Client, eventually

psycopg = pytest.importorskip("psycopg", reason="The PostgreSQL driver is missing. Install the extra: .[postgres]")

from app.store.postgres import PostgresStore, pool  # noqa: E402

# What tests/fixtures/schema-1.sql holds, made by the first release.
FIRST = {
    "default": [
        (note("question", "Which port does staging use?", days=3, source="chat"), [passage(direction(1))]),
        (
            note("answer", "Port 6543", original="It is on 6543, café", tags=("db", "a b"), source="chat", pinned=True),
            [passage(direction(2)), passage(direction(3))],
        ),
        (note("old", "Port 5432", days=90, archived=True, replaced_by="answer", score=0.25, stated_ms=7), []),
    ],
    "Ann": [(note("answer", "周五部署数据库", category="event", review_count=2, stability=2.25), [])],
}
# schema-2.sql holds the same, but for this note and these settings in "Ann".
PLAN = replace(
    note("plan", "Trip to Bergen", kind="plan", about=date(2025, 6, 9), ends=date(2025, 6, 11), core=0.25),
    metadata={"z": 1, "a": "é"},
    inferred=("tags",),
    doubt=Doubt("answer", 0.5, NOW),
    confirmed=NOW,
)
SETTINGS = NotebookSettings("adaptive", "Europe/Oslo")


def dump(version):
    return (ROOT / "tests" / "fixtures" / f"schema-{version}.sql").read_text("utf-8")


@pytest.fixture
def url(server_url):
    with new_database(server_url) as url:
        yield url


def everything(store):
    return {name: list(store.notebook(name).scan(EVERY_NOTE)) for name in store.notebooks()}


def notes_of(version):
    notes = {name: [one for one, _ in stored] for name, stored in FIRST.items()}
    return notes | {"Ann": notes["Ann"] + [PLAN] * (version > 1)}


@pytest.mark.parametrize("version", [1, 2])
def test_a_database_of_each_schema_opens_whole(url, version):
    sql(url, dump(version))
    with closing(PostgresStore(url, "test-model")) as store:
        notebook, ann = store.notebook("default"), store.notebook("Ann")
        assert store.notebooks() == {"Ann": 1 + (version > 1), "default": 2}
        assert everything(store) == notes_of(version)
        assert ann.settings() == (SETTINGS if version > 1 else NotebookSettings("classic"))
        assert ids(ann.scan(Filter(meta=("a:é",)))) == ["plan"] * (version > 1)
        assert follows(found(notebook, "staging", answers=True))["answer"] == "question"
        assert found(notebook, size=1, vector=direction(3))["answer"].passage == passage(direction(3))
        assert list(found(notebook, fragment="cafe")) == list(found(ann, "部署")) == ["answer"]
        assert ids(notebook.repeats([repeat_key("It is on 6543, café")])) == ["answer"]
        assert ids(notebook.pending(5)) == ["old"]
        put(notebook, note("new", "A port"))
        put(store.notebook("third"), note("a"))
        forget(notebook, "old")
        assert (notebook.count(), notebook.statistics(words.terms("port")).holders) == (Count(3, 0), [3])


def test_the_first_release_s_notes_get_kinds_and_days_unasked(url, model, clock):
    sql(url, dump(1))
    sql(url, "UPDATE ebbnote_notes SET text = 'Dentist appointment tomorrow at 10' WHERE id = 'question'")
    store = PostgresStore(url, model.key)
    with closing(Service(read_settings({}), store, model, None, clock)) as service:
        api = Client(create_app(service))
        plan = api.get("/notes/question").json["note"]
        assert (plan["kind"], plan["about"]) == ("plan", "2025-05-30")
        assert not store.notebook("default").statistics([]).has_backlog


def test_an_upgrade_may_be_cut_off_at_any_round_trip(url, monkeypatch):
    """The database carries out that round trip, and the reply is lost."""
    monkeypatch.setattr("app.store.postgres.reader._BATCH_NOTES", 1)
    monkeypatch.setattr(words, "VERSION", words.VERSION + 1)
    monkeypatch.setattr(words, "note_terms", lambda one: [7, len(one.text)])
    for trip in itertools.count(2):  # the first is the login
        sql(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + dump(1))
        with closing(Relay(url)) as relay, closing(PostgresStore(relay.url, None)) as store, suppress(Unavailable):
            relay.cut_at = trip
            store.notebook("default").statistics([])
        with closing(PostgresStore(url, None)) as store:
            statistics = store.notebook("default").statistics([7, 9, *words.terms("port")])
            assert (statistics.holders, statistics.mean_length) == ([3, 2, 0], 2)
            assert everything(store) == notes_of(1)
        if relay.round_trips < trip:
            break
    assert trip > 15


def test_a_migration_may_take_longer_than_a_request(url, monkeypatch):
    sql(url, dump(1))
    sql(
        url,
        """CREATE FUNCTION dawdle() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.15); END';
        CREATE EVENT TRIGGER dawdle ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION dawdle()""",
    )
    monkeypatch.setattr(pool, "ANSWER_WAIT", 1.0)
    with closing(PostgresStore(url, None)) as store:
        assert store.notebooks() == {"Ann": 1, "default": 2}


def test_a_large_notebook_s_terms_are_made_again_over_several_searches(database_url, monkeypatch):
    with closing(PostgresStore(database_url, None)) as store:
        notebook = store.notebook("default")
        put(notebook, *(note(f"n{number}", "Walrus") for number in range(5)))
        monkeypatch.setattr("app.store.postgres.reader._BATCH_NOTES", 2)
        monkeypatch.setattr("app.store.postgres.notebook.monotonic", itertools.count(step=0.6).__next__)
        monkeypatch.setattr(words, "VERSION", words.VERSION + 1)
        monkeypatch.setattr(words, "note_terms", lambda one: [7])
        asked = [*words.terms("walrus"), 7]
        assert notebook.statistics(asked).holders == [3, 2]
        put(notebook, note("new"))
        forget(notebook, "n2")
        assert [notebook.statistics(asked).holders for _ in range(2)] == [[0, 5]] * 2


def test_a_write_of_the_first_release_is_waited_for_or_refused(url):
    sql(url, dump(1))
    # That release reads the version and the totals under its lock, and then inserts rows in this way.
    insert = """INSERT INTO ebbnote_notes SELECT * FROM json_populate_record(NULL::ebbnote_notes, (
        SELECT (to_jsonb(n) - '{{kind,inferred,metadata,meta_pairs}}'::text[]
            || '{{"id": "{0}", "position": {1}}}')::json
        FROM ebbnote_notes n WHERE id = 'question'))"""
    with psycopg.connect(url) as old, closing(PostgresStore(url, None)) as store, ThreadPoolExecutor(1) as thread:
        old.execute("TABLE ebbnote_notebooks")
        upgraded = thread.submit(store.notebook("default").get, ["during"])
        eventually(lambda: sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted AND mode = 'AccessExclusiveLock'"))
        old.execute(insert.format("during", 4))
        old.commit()
        assert list(upgraded.result()) == ["during"]
        with pytest.raises(psycopg.errors.NotNullViolation):
            old.execute(insert.format("after", 5))
