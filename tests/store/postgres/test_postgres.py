"""What only the PostgreSQL store has: migrations, roles, poolers, stored terms and the graph."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import unquote, urlsplit

import pytest

from app.domain.errors import Damaged, Unavailable
from app.domain.filters import EVERY_NOTE, Filter
from app.domain.note import Doubt
from app.language import words
from app.store import Count
from tests.postgres import SERVER_USER, new_database, server_folder, sql, with_parameter
from tests.store.test_store import AS_OF, direction, forget, found, note, passage, put
from tests.support import ROOT, eventually, free_port

psycopg = pytest.importorskip("psycopg", reason="The PostgreSQL driver is missing. Install the extra: .[postgres]")

from app.store.postgres import PostgresStore, candidates, failures, pool, schema  # noqa: E402
from app.store.postgres.session import Session  # noqa: E402

TABLES = [f"ebbnote_{name}" for name in ("migrations", "notebooks", "notes", "passages", "postings", "tokens")]


@pytest.fixture
def connect():
    with ExitStack() as stores:
        yield lambda url: stores.enter_context(closing(PostgresStore(url, "test-model")))


@pytest.fixture
def role(server_url):
    name = f"ebbnote_test_{secrets.token_hex(6)}"
    sql(server_url, f"CREATE ROLE {name}")
    yield name
    sql(server_url, f"DROP ROLE {name}")


@pytest.fixture
def bare_url(server_url, role):
    """A database with no pgvector. It is dropped before `role`, which may own things in it."""
    with new_database(server_url) as url:
        yield url


@pytest.fixture
def pooler_url(bare_url):
    """PgBouncer in transaction mode. All clients share one connection to the database, so whatever leaks shows."""
    program = shutil.which("pgbouncer", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if program is None:
        pytest.skip("PgBouncer is not installed.")
    folder, port, parts = server_folder(), free_port(), urlsplit(bare_url)
    target = f"host={parts.hostname} port={parts.port or 5432} dbname={parts.path[1:]} user={parts.username}"
    (folder / "users").write_text('"ann" "walrus"\n')
    (folder / "pooler.ini").write_text(
        f"[databases]\nnotes = {target} {f'password={unquote(parts.password)}' if parts.password else ''}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    url = f"postgresql://ann:walrus@127.0.0.1:{port}/notes"

    def is_up():
        try:
            return sql(url, "SELECT 1")
        except psycopg.OperationalError:
            assert process.poll() is None

    with subprocess.Popen([program, "--quiet", "pooler.ini"], cwd=folder, user=SERVER_USER) as process:
        try:
            eventually(is_up)
            yield url
        finally:
            process.kill()
            shutil.rmtree(folder)


def test_the_driver_is_imported_only_for_a_database(tmp_path):
    code = (
        "import os, sys; from app import bootstrap, config;"
        "bootstrap.build_service(config.read_settings(os.environ)); print('psycopg' in sys.modules)"
    )
    for url, expected in (("", "False"), (f"postgresql://127.0.0.1:{free_port()}/notes", "True")):
        env = os.environ | {"EBBNOTE_DATABASE_URL": url, "EBBNOTE_PATH": str(tmp_path / "memory.json")}
        done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=env, capture_output=True, text=True)
        assert (done.stdout.strip(), done.stderr) == (expected, "")


def test_machines_that_start_together_migrate_once(bare_url, connect):
    stores = [connect(bare_url) for _ in range(6)]
    with ThreadPoolExecutor(len(stores)) as threads:
        list(threads.map(lambda number: put(stores[number].notebook("default"), note(f"n{number}")), range(6)))
    assert stores[0].notebooks() == {"default": 6}
    versions = [version for (version,) in sql(bare_url, "SELECT version FROM ebbnote_migrations ORDER BY version")]
    assert versions == [int(path.name[:3]) for path in sorted((ROOT / "app/store/postgres/migrations").iterdir())]
    assert versions[-1] == schema.VERSION


def test_a_later_migration_runs_whole_or_not_at_all(database_url, connect, monkeypatch, tmp_path):
    put(connect(database_url).notebook("default"), note("a"))
    folder = shutil.copytree(schema._MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(schema, "_MIGRATIONS", folder)
    monkeypatch.setattr(schema, "VERSION", schema.VERSION + 1)
    store = connect(database_url)
    (folder / "999_later.sql").write_text("CREATE TABLE later (); SELECT 1 / 0")
    with pytest.raises(Unavailable):
        store.notebooks()
    (folder / "999_later.sql").write_text("CREATE TABLE later AS SELECT 7 % 4 AS rest")
    assert store.notebooks() == connect(database_url).notebooks() == {"default": 1}
    assert sql(database_url, "TABLE later") == [(3,)]


def test_a_newer_schema_is_refused(database_url, connect):
    running = connect(database_url).notebook("default")
    put(running, note("a"))
    sql(database_url, "INSERT INTO ebbnote_migrations (version) VALUES (%s)", [schema.VERSION + 1])
    with pytest.raises(Damaged, match="Upgrade Ebbnote"):
        connect(database_url).notebooks()
    with pytest.raises(Damaged, match="Upgrade Ebbnote"):
        put(running, note("b"))
    assert sql(database_url, "SELECT id FROM ebbnote_notes") == [("a",)]


def test_a_missing_pgvector_gets_a_cure_that_works(bare_url, role, connect):
    sql(bare_url, f"GRANT CREATE ON SCHEMA public TO {role}")
    notebook = connect(with_parameter(bare_url, f"options=-crole%3D{role}")).notebook("default")
    with pytest.raises(Unavailable, match=r"lacks pgvector.*CREATE EXTENSION vector"):
        notebook.count()
    sql(bare_url, 'CREATE SCHEMA "Odd %s"; CREATE EXTENSION vector SCHEMA "Odd %s"')
    sql(bare_url, f'GRANT USAGE ON SCHEMA "Odd %s" TO {role}')
    skip_to_the_graph(notebook, bare_url)
    put(notebook, (note("a"), [passage(direction(1))]))
    assert list(found(notebook, vector=direction(1))) == ["a"]


def test_an_old_pgvector_is_refused(bare_url, connect):
    sql(bare_url, "CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'")
    with pytest.raises(Unavailable, match="ALTER EXTENSION vector UPDATE"):
        connect(bare_url).notebooks()


def test_a_database_that_cannot_hold_all_text_is_refused(server_url, connect):
    with new_database(server_url, "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0") as url:
        store = connect(url)
        with pytest.raises(Unavailable, match="UTF8"):
            store.notebooks()


def test_a_public_data_api_sees_and_changes_nothing(bare_url, role, connect):
    # As on Supabase, where every new table is granted to the anonymous role.
    sql(bare_url, f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {role}")
    put(connect(bare_url).notebook("default"), (note("a"), [passage(direction(1))]))
    public = with_parameter(bare_url, f"options=-crole%3D{role}")
    tables = dict(sql(bare_url, "SELECT tablename, rowsecurity FROM pg_tables WHERE schemaname = 'public'"))
    assert tables.keys() > set(TABLES)
    assert all(tables.values()), tables
    for table in TABLES:
        assert sql(public, f"TABLE {table}") == sql(public, f"DELETE FROM {table} RETURNING *") == []
        assert sql(bare_url, f"TABLE {table}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        sql(public, "INSERT INTO ebbnote_migrations (version) VALUES (99)")
    with pytest.raises(Unavailable, match="another database user"):
        connect(public).notebooks()


def test_it_works_behind_a_transaction_pooler_and_leaves_nothing_there(pooler_url, bare_url, connect):
    stores = [connect(pooler_url), connect(pooler_url)]
    skip_to_the_graph(stores[0].notebook("n0"), bare_url)

    def work(number):
        notebook = stores[number % 2].notebook(f"n{number % 3}")
        put(notebook, (note(f"n{number}", "Walrus"), [passage(direction(number))]))
        assert list(found(notebook, size=1, vector=direction(number))) == [f"n{number}"]
        assert all(notebook.get([one.id]) for one in notebook.scan(EVERY_NOTE))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(24)))
    assert stores[1].delete("n1") == 8
    assert stores[0].notebooks() == {"n0": 8, "n2": 8}
    changed = sql(pooler_url, "SELECT name FROM pg_settings WHERE setting <> reset_val AND source = 'session'")
    assert set(changed) <= {("application_name",), ("client_encoding",)}  # PgBouncer sets these for each client
    assert sql(pooler_url, "SHOW hnsw.iterative_scan") == [("off",)]
    assert sql(pooler_url, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()") == []
    assert sql(pooler_url, "TABLE pg_prepared_statements") == []


@pytest.mark.skipif(sys.platform != "linux", reason="psycopg traces on Linux only")
def test_nothing_follows_the_end_of_a_round_trip(database_url, tmp_path):
    """A pooler would take it for the start of another, and keep a server waiting for the rest."""
    with (tmp_path / "trace").open("w") as trace, pool.Connection.connect(database_url, refused=print) as connection:
        connection.autocommit = True
        connection.pgconn.trace(trace.fileno())
        assert Session(connection, "").rows("SELECT 1 FROM pg_sleep(0.05)") == [(1,)]
        connection.pgconn.untrace()
    assert re.findall(r"\tF\t\d+\t(\w+)", (tmp_path / "trace").read_text())[-1] == "Sync"


def test_a_wrong_login_says_what_to_correct(pooler_url, connect, caplog):
    for url, cure in (
        (pooler_url.replace("walrus", "narwhal"), "Check the user and the password"),
        (pooler_url + "2", "does not know the user or the database"),
        (pooler_url + "?options=-cwork_mem%3D1MB", "refuses a parameter"),
    ):
        with pytest.raises(Unavailable, match=cure):
            connect(url).notebooks()
    assert "narwhal" not in caplog.text


@pytest.mark.parametrize(
    "query", ["pgbouncer=true", "pgbouncer=true&sslmode=disable", "sslmode=disable&pgbouncer=true"]
)
def test_the_pgbouncer_flag_of_supabase_urls_is_ignored(bare_url, connect, query):
    assert connect(with_parameter(bare_url, query)).notebooks() == {}


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        ("Tenant or user not found", "postgres.PROJECT_REF"),
        ("(ENOTFOUND) tenant/user postgres.abc not found", "not paused"),
        ("Max client connections reached", "transaction mode"),
        ("MaxClientsInSessionMode: max clients reached", "transaction mode"),
        ("Circuit breaker open: Too many authentication errors", "Check the password, and wait"),
        ("Address not in tenant allow_list: {192, 0, 2, 1}", "allowed addresses"),
        ("SSL connection is required", "sslmode=require"),
    ],
)
def test_refusals_by_supabase_s_pooler_get_their_own_advice(refusal, advice):
    assert advice in failures.why_refused(psycopg.OperationalError(f"connection failed: FATAL:  {refusal}"))


def test_a_busy_notebook_s_writers_leave_connections_for_the_others(database_url, connect):
    store, started = connect(database_url), threading.Barrier(2 * pool.SIZE + 1)

    def write(number):
        started.wait()
        put(store.notebook("busy"), note(f"n{number}"))

    with ThreadPoolExecutor(2 * pool.SIZE) as threads, connect(database_url).notebook("busy").transaction():
        waiting = [threads.submit(write, number) for number in range(2 * pool.SIZE)]
        started.wait()
        eventually(lambda: sql(database_url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        for number in range(5):
            put(store.notebook("other"), note(f"n{number}"))
        assert not any(writer.done() for writer in waiting)
    assert store.notebooks() == {"busy": 2 * pool.SIZE, "other": 5}


def test_the_database_s_own_defaults_change_nothing(database_url, connect):
    odd = ["default_transaction_isolation=serializable", "TimeZone=Asia/Kathmandu", "DateStyle=German"]
    odd += ["extra_float_digits=-3", "bytea_output=escape", "client_encoding=LATIN1"]
    url = database_url + "".join(f"%20-c{setting.replace('=', '%3D')}" for setting in odd)
    notebooks = [connect(url).notebook("default") for _ in range(2)]
    notes = [note(f"n{number}", "周五", days=number, score=1 / 3) for number in range(12)]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda number: put(notebooks[number % 2], notes[number]), range(12)))
    assert notebooks[0].page(EVERY_NOTE, "newest", AS_OF, 20).notes == notes


@pytest.mark.parametrize("first", ["statistics", "put"])
def test_terms_are_made_again_when_the_words_change(database_url, connect, monkeypatch, first):
    notebook = connect(database_url).notebook("default")
    put(notebook, (note("a", "The walrus"), [passage(direction(1))]), note("b", "The end", archived=True))
    put(notebook, *(note(f"n{number}", "Filler") for number in range(1100)))
    before = words.terms
    monkeypatch.setattr(words, "terms", lambda text: before(text.lower().replace("walrus", "").replace("the", "thy")))
    monkeypatch.setattr(words, "VERSION", words.VERSION + 1)
    if first == "put":
        put(notebook, note("a", "The walrus", pinned=True))
    statistics = notebook.statistics(before("thy filler walrus"))
    assert (statistics.holders, statistics.mean_length) == ([2, 1100, 0], 1103 / 1102)
    assert found(notebook, "thy", vector=direction(1))["a"].passage == passage(direction(1))
    assert notebook.count() == Count(1101, 1)


def test_forgetting_and_deleting_leave_no_row(database_url, connect, monkeypatch):
    monkeypatch.setattr("app.store.postgres.transaction._ERASED_AT_ONCE", 7)
    store = connect(database_url)
    for name in ("one", "two"):
        notes = [note(f"n{n}", metadata={"k": "v"}, doubt=Doubt("n0", 1)) for n in range(30)]
        put(store.notebook(name), *((one, [passage(direction(n))] * 3) for n, one in enumerate(notes)))
    forget(store.notebook("one"), *(f"n{n}" for n in range(30)))
    assert store.delete("two") == 30
    for table in TABLES[2:]:
        assert sql(database_url, f"TABLE {table}") == []


@pytest.mark.parametrize(("count", "length"), [(4000, 2000), (400, 20_000)])
def test_a_scan_takes_little_memory(database_url, connect, count, length):
    notebook = connect(database_url).notebook("default")
    put(notebook, *(note(f"n{number}", "." * length) for number in range(count)))
    tracemalloc.start()
    try:
        assert sum(len(one.text) for one in notebook.scan(EVERY_NOTE)) == 8_000_000
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def skip_to_the_graph(notebook, url):
    """As if many notes had been written and forgotten."""
    put(notebook, note("first"))
    forget(notebook, "first")
    sql(url, "UPDATE ebbnote_notebooks SET written = written + %s", [10 * candidates.GRAPH_AFTER])


def test_a_large_notebook_is_searched_through_the_graph(database_url, connect):
    store = connect(database_url)
    large, neighbour = store.notebook("large"), store.notebook("neighbour")
    put(large, *((note(f"early{n}"), [passage(direction(5000 + n))]) for n in range(20)))
    skip_to_the_graph(neighbour, database_url)
    put(large, *((note(f"n{n}", tags=("rare",) * (n % 50 == 0)), [passage(direction(n))]) for n in range(400)))
    put(neighbour, *((note(f"near{n}"), [passage(direction(7) + direction(n) / 2)]) for n in range(150)))
    forget(large, "n9")

    for seed, id in ((7, "n7"), (399, "n399"), (5000, "early0")):
        near = found(large, size=5, vector=direction(seed))
        assert id in near
        assert len(near) == 5
        assert not any(id.startswith("near") for id in near)
    assert "n9" not in found(large, size=5, vector=direction(9))
    assert set(found(large, size=8, vector=direction(7), where=Filter(tags=("rare",)))) == {
        f"n{n}" for n in range(0, 400, 50)
    }
    sql(database_url, "UPDATE ebbnote_notes SET model = 0")  # the search that starts from the filter now finds nothing
    assert "n3" in found(large, size=5, vector=direction(3))
    store.close()  # a connection reports its use of indexes when it ends
    used = "SELECT pg_stat_get_numscans('ebbnote_passages_graph'::regclass)"
    eventually(lambda: sql(database_url, used)[0][0] >= 5, 10)
