"""The PostgreSQL store when its database is cut off, silent, full or restarted."""

import itertools
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from app.bootstrap import build_service
from app.config import read_settings
from app.domain.errors import BadSetting, DiskFull, Unavailable
from app.domain.filters import EVERY_NOTE
from app.store import Count
from app.web import create_app
from tests.postgres import sql, throw_away_server, with_parameter
from tests.store.test_store import found, ids, note, put
from tests.support import Client, eventually, free_port

pytest.importorskip("psycopg_pool", reason="The PostgreSQL driver is missing. Install the extra: .[postgres]")

from app.store.postgres import PostgresStore, pool


@pytest.fixture
def notebook(relay):
    with closing(PostgresStore(relay.url, "test-model")) as store:
        put(store.notebook("default"), note("a"))
        yield store.notebook("default")


@pytest.fixture
def hurried(monkeypatch):
    """Shorter waits, in about the same proportions."""
    for name, seconds in {"CONNECT_WAIT": 0.8, "ANSWER_WAIT": 1.0, "PING_WAIT": 0.3, "RETRY_WAIT": 0.1}.items():
        monkeypatch.setattr(pool, name, seconds)


def attempt(call):
    try:
        return call()
    except Unavailable:
        return None


def test_the_waits_of_one_call_end_within_ten_seconds():
    assert pool.PING_WAIT + max(pool.CONNECT_WAIT, pool.ANSWER_WAIT) < 10


@pytest.mark.parametrize("mode", ["refusing", "silent"])
def test_an_outage_fails_every_caller_and_ends_unaided(hurried, notebook, relay, mode):
    relay.mode = mode
    calls = [notebook.count, lambda: put(notebook, note("lost"))] * 16
    with ThreadPoolExecutor(len(calls)) as threads:
        outcomes = [threads.submit(call) for call in calls]
    assert {type(outcome.exception()) for outcome in outcomes} == {Unavailable}
    relay.mode = "open"
    assert eventually(lambda: attempt(notebook.count)) == Count(1, 0)
    put(notebook, note("b"))
    assert ids(notebook.scan(EVERY_NOTE)) == ["a", "b"]


def test_during_an_outage_only_one_caller_waits(hurried, notebook, relay, monkeypatch):
    relay.mode = "silent"
    with pytest.raises(Unavailable, match="does not answer"):
        notebook.count()
    time.sleep(pool.RETRY_WAIT)
    for wait in ("RETRY_WAIT", "CONNECT_WAIT", "ANSWER_WAIT"):
        monkeypatch.setattr(pool, wait, 60)
    with ThreadPoolExecutor(32) as threads:
        outcomes = [threads.submit(notebook.count) for _ in range(32)]
        eventually(lambda: sum(outcome.done() for outcome in outcomes) == 31)
        relay.mode = "open"
        relay.cut()
    assert [outcome.result() for outcome in outcomes if not outcome.exception()] == [Count(1, 0)]


def test_an_outage_is_a_503_while_health_stays_200(hurried, relay):
    settings = read_settings({"EBBNOTE_DATABASE_URL": relay.url, "EBBNOTE_EMBEDDINGS": "off"})
    api = Client(create_app(build_service(settings)))
    with closing(api.service.store):
        api.remember("The walrus sleeps")
        relay.mode = "silent"
        for response in (api.get("/ask?q=walrus"), api.post("/remember", json={"text": "Lost"}), api.get("/export")):
            assert (response.status_code, response.json["error"]["code"]) == (503, "unavailable")
            assert response.headers["Retry-After"]
        assert api.get("/health").status_code == 200
        relay.mode = "open"
        eventually(lambda: api.get("/stats").status_code == 200)
        assert api.listed() == ["The walrus sleeps"]


def test_long_after_an_outage_the_database_is_given_time_to_wake(hurried, notebook, relay, monkeypatch):
    relay.mode = "refusing"
    assert attempt(notebook.count) is attempt(notebook.count) is None
    monkeypatch.setattr(pool, "OUTAGE_FORGOTTEN", 0)
    monkeypatch.setattr(pool, "CONNECT_WAIT", 30)
    time.sleep(pool.RETRY_WAIT)
    waking = threading.Timer(3 * pool.RETRY_WAIT, setattr, [relay, "mode", "open"])
    waking.start()
    assert notebook.count() == Count(1, 0)
    waking.join()


def test_with_every_connection_in_use_a_caller_is_told_so(database_url, hurried):
    with closing(PostgresStore(database_url, None)) as store:
        with ExitStack() as held:
            for number in range(pool.SIZE):
                held.enter_context(store.notebook(f"n{number}").transaction())
            with pytest.raises(Unavailable, match="Every connection"):
                store.notebooks()
        assert store.notebooks() == {}


def test_a_database_that_is_down_at_the_start_is_migrated_later(hurried, relay):
    relay.mode = "refusing"
    with closing(PostgresStore(relay.url, None)) as store:
        with pytest.raises(Unavailable):
            store.notebooks()
        relay.mode = "open"
        assert eventually(lambda: attempt(store.notebook("default").count)) == Count(0, 0)


def test_connections_that_the_database_ended_are_replaced_unnoticed(database_url):
    with closing(PostgresStore(with_parameter(database_url, "application_name=cut"), None)) as store:
        notebook = store.notebook("default")
        with store.notebook("one").transaction(), store.notebook("two").transaction():
            put(notebook, note("a"))
        ours = "application_name = 'cut' AND datname = current_database()"
        ended = sql(database_url, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {ours}")
        assert len(ended) >= 3
        put(notebook, note("b"))
        assert notebook.count() == Count(2, 0)


def test_connections_that_were_dropped_in_silence_are_replaced_unnoticed(notebook, relay, monkeypatch):
    monkeypatch.setattr(pool, "TRUSTED_FOR", 0)
    monkeypatch.setattr(pool, "PING_WAIT", 0.3)
    relay.forget_connections()
    put(notebook, note("b"))
    assert notebook.count() == Count(2, 0)


def test_a_commit_with_no_reply_is_not_reported_as_success(notebook, relay, database_url):
    relay.lose_reply_to = b"COMMIT"
    with pytest.raises(Unavailable, match="may or may not be saved"):
        put(notebook, note("b"))
    assert sql(database_url, "SELECT count(*) FROM ebbnote_notes") == [(2,)]


def test_a_transaction_that_lost_its_connection_commits_nothing(notebook, relay):
    def write():
        with notebook.transaction() as transaction:
            relay.mode = "refusing"
            attempt(lambda: transaction.get(["a"]))
            relay.mode = "open"
            transaction.put(note("b"))

    with pytest.raises(Unavailable):
        write()
    assert notebook.count() == Count(1, 0)


def test_acknowledged_writes_survive_a_crash():
    # With these settings, the database itself would acknowledge commits that it has not written.
    careless = {"synchronous_commit": "off", "wal_writer_delay": "10s"}
    with throw_away_server(**careless) as server, closing(PostgresStore(server.url, None)) as store:
        for id in "abc":
            put(store.notebook("default"), note(id))
        server.stop()
        server.start()
        assert ids(store.notebook("default").scan(EVERY_NOTE)) == ["a", "b", "c"]


def test_an_idle_server_sends_nothing(relay, start_server):
    server = start_server(EBBNOTE_DATABASE_URL=relay.url)
    assert server.request("POST", "/remember", json={"text": "The walrus sleeps"}).status == 201

    def is_quiet():
        before = relay.round_trips
        for _ in range(6):
            assert server.request("GET", "/health").status == 200
            time.sleep(0.25)
        return relay.round_trips == before

    eventually(is_quiet, 10)


def test_a_writer_s_time_in_the_queue_counts_against_its_wait(notebook, monkeypatch):
    monkeypatch.setattr("app.store.postgres.database.monotonic", itertools.count(step=5).__next__)
    with notebook.transaction() as transaction:
        assert transaction._session.rows("SHOW lock_timeout") == [("1400ms",)]


def test_a_full_database_is_reported_and_keeps_nothing(notebook, database_url, caplog):
    # The error that a full disk raises, and Neon at its size limit.
    sql(
        database_url,
        """CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE disk_full USING DETAIL = NEW.text; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON ebbnote_notes FOR EACH ROW EXECUTE FUNCTION refuse()""",
    )
    with caplog.at_level(logging.DEBUG), pytest.raises(DiskFull) as failure:
        put(notebook, note("b", "Walrus"))
    assert "Walrus" not in str(failure.getrepr(style="native")).replace('"Walrus"', "") + caplog.text
    assert (notebook.count(), found(notebook, "walrus")) == (Count(1, 0), {})
    sql(database_url, "DROP TRIGGER refuse ON ebbnote_notes")
    put(notebook, note("b"))


def test_a_read_only_database_still_answers(notebook, database_url):
    with closing(PostgresStore(f"{database_url}%20-cdefault_transaction_read_only%3Don", None)) as store:
        with pytest.raises(Unavailable, match="read-only"):
            put(store.notebook("default"), note("b"))
        assert list(found(store.notebook("default"), "note")) == ["a"]


def test_a_long_write_elsewhere_makes_a_notebook_busy_but_is_no_outage(hurried, notebook, database_url):
    with closing(PostgresStore(database_url, None)) as other, other.notebook("default").transaction():
        with pytest.raises(Unavailable, match="busy"):
            put(notebook, note("b"))
        assert notebook.count() == Count(1, 0)
    put(notebook, note("b"))


@pytest.mark.parametrize(
    "login", ["ann:walrus@127.0.0.1:{port}/db", "ann:wal%rus@127.0.0.1:{port}/db", "127.0.0.1:walrus/x@db"]
)
def test_no_message_holds_the_password(hurried, caplog, login):
    def use():
        with closing(PostgresStore("postgresql://" + login.format(port=free_port()), None)) as store:
            store.notebooks()

    with caplog.at_level(logging.DEBUG), pytest.raises((Unavailable, BadSetting), match="DATABASE_URL") as failure:
        use()
    assert "rus" not in f"{failure.getrepr(style='native')}{caplog.text}"
