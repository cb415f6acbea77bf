"""A real PostgreSQL for tests: the server in EBBNOTE_TEST_DATABASE_URL, or a throw-away one."""

import os
import secrets
import selectors
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections import deque
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from .support import free_port

# Debian and Ubuntu, Red Hat, Homebrew on both kinds of Mac, and Postgres.app.
_USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)
# PostgreSQL and PgBouncer refuse to run as root.
SERVER_USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def find_binaries():
    """The folder of a PostgreSQL server that has pgvector, or None."""
    given = os.environ.get("EBBNOTE_TEST_POSTGRES_BIN")
    usual = [folder for pattern in _USUAL_FOLDERS for folder in sorted(Path("/").glob(pattern), reverse=True)]
    for folder in map(Path, [given] if given else [*os.get_exec_path(), *usual]):
        if (folder / "initdb").exists() and (folder / "pg_config").exists():
            shared = subprocess.run([folder / "pg_config", "--sharedir"], capture_output=True, text=True).stdout
            if Path(shared.strip(), "extension", "vector.control").exists():
                return folder
    return None


def server_folder():
    """A new folder that SERVER_USER can reach, which pytest's own are not."""
    folder = Path(tempfile.mkdtemp(prefix="ebbnote-test-"))
    if SERVER_USER:
        shutil.chown(folder, SERVER_USER)
    return folder


class Server:
    """A PostgreSQL on loopback, with its files in `folder`."""

    def __init__(self, binaries, folder, **settings):
        self._binaries, self._folder = binaries, folder
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""} | settings
        if not (folder / "data").exists():
            self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")

    def start(self):
        options = " ".join(f"-c {name}={value}" for name, value in self._settings.items())
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "--options", options)

    def stop(self, mode="immediate"):
        """By default as in a crash: nothing more is written, and the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def _run(self, program, *arguments):
        command = [self._binaries / program, *arguments, "--pgdata", self._folder / "data"]
        done = subprocess.run(command, user=SERVER_USER, cwd=self._folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")


@contextmanager
def throw_away_server(**settings):
    binaries = find_binaries()
    if binaries is None:
        pytest.skip("No PostgreSQL with pgvector was found. Set EBBNOTE_TEST_POSTGRES_BIN to the folder of its initdb.")
    folder = server_folder()
    try:
        server = Server(binaries, folder, fsync="off", **settings)
        server.start()
        try:
            yield server
        finally:
            server.stop()
    finally:
        shutil.rmtree(folder)


def sql(url, statement, parameters=None):
    """Run SQL on a connection of its own, and return the rows, if there are any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def with_parameter(url, parameter):
    return f"{url}{'&' if '?' in url else '?'}{parameter}"


def moved(url, port):
    """The same login and database, by way of a port on loopback."""
    parts = urlsplit(url)
    login, at, _ = parts.netloc.rpartition("@")
    return parts._replace(netloc=f"{login}{at}127.0.0.1:{port}").geturl()


class Relay:
    """Stands between a store and its database, to count what passes, and to delay or break it."""

    def __init__(self, url, round_trip_seconds=0.0):
        parts = urlsplit(url)
        self._database = parts.hostname, parts.port or 5432
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = with_parameter(moved(url, self._listener.getsockname()[1]), "sslmode=disable")
        self.mode = "open"  # or "silent", "refusing", or "closed" for good
        self.lose_reply_to = None
        self.cut_at = None  # the round trip whose request is the last thing to pass
        self.round_trips = self.bytes_read = 0
        self._delay, self._delayed = round_trip_seconds, deque()
        self._peers, self._deaf, self._asking = {}, set(), set()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def cost(self, call):
        """The round trips that a call makes, and the bytes that it reads."""
        trips, read = self.round_trips, self.bytes_read
        call()
        return self.round_trips - trips, self.bytes_read - read

    def forget_connections(self):
        """As a firewall does with idle ones: neither end is told."""
        self._deaf |= set(self._peers)

    def cut(self):
        for end in list(self._peers):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.mode = "closed"
        self._thread.join()
        for closable in (*self._peers, self._listener, self._selector):
            closable.close()

    def _run(self):
        while self.mode != "closed":
            for key, _ in self._selector.select(self._delayed[0][0] - time.monotonic() if self._delayed else 0.02):
                if key.fileobj is self._listener:
                    self._accept()
                elif key.fileobj in self._peers:
                    self._pass_on(key.fileobj, is_client=key.data)
            while self._delayed and self._delayed[0][0] <= time.monotonic():
                _, receiver, data = self._delayed.popleft()
                with suppress(OSError):
                    receiver.sendall(data)

    def _accept(self):
        client, database = self._listener.accept()[0], socket.create_connection(self._database)
        self._peers |= {client: database, database: client}
        for end in (client, database):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(end, selectors.EVENT_READ, end is client)

    def _pass_on(self, sender, is_client):
        with suppress(OSError):
            data, receiver = sender.recv(2**20), self._peers[sender]
            is_lost = not is_client and self.lose_reply_to and self.lose_reply_to in data
            is_cut = not is_client and self.round_trips == self.cut_at
            if data and self.mode != "refusing" and not (is_lost or is_cut):
                if self.mode == "open" and sender not in self._deaf:
                    self._count(sender if is_client else receiver, is_client, data)
                    self._delayed.append((time.monotonic() + self._delay / 2, receiver, data))
                return
        for end in (sender, self._peers[sender]):
            del self._peers[end]
            self._selector.unregister(end)
            end.close()

    def _count(self, client, is_request, data):
        """A round trip begins when a client speaks after the database has."""
        if is_request:
            self.round_trips += client not in self._asking
            self._asking.add(client)
        else:
            self.bytes_read += len(data)
            self._asking.discard(client)


@contextmanager
def new_database(server_url, options=""):
    name = f"ebbnote_test_{secrets.token_hex(6)}"
    sql(server_url, f"CREATE DATABASE {name} {options}")
    parts = urlsplit(server_url)
    try:
        yield f"{parts.scheme}://{parts.netloc}/{name}{'?' if parts.query else ''}{parts.query}"
    finally:
        sql(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def server_url():
    """A superuser's URL. Tests make databases of their own there, and drop them."""
    for module in ("psycopg", "psycopg_pool"):
        pytest.importorskip(module, reason="The PostgreSQL driver is missing. Install the extra: .[postgres]")
    if url := os.environ.get("EBBNOTE_TEST_DATABASE_URL"):
        yield url
    else:
        with throw_away_server() as server:
            yield server.url


@pytest.fixture(scope="session")
def _shared_database(server_url):
    import psycopg

    with new_database(server_url) as url, psycopg.connect(url, autocommit=True) as connection:
        # Off the search path, as on Supabase, so that every test also checks that the store finds it there.
        connection.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
        yield url, connection


def _new_schema(url, connection):
    schema = f"test_{secrets.token_hex(6)}"
    connection.execute(f"CREATE SCHEMA {schema}")
    return schema, with_parameter(url, f"options=-csearch_path%3D{schema}")


@pytest.fixture
def database_url(_shared_database):
    """A URL whose search path is one empty schema, which is far cheaper to make than a database."""
    return _new_schema(*_shared_database)[1]


@pytest.fixture(scope="session")
def _reused_schema(_shared_database):
    return _new_schema(*_shared_database)


@pytest.fixture
def emptied_url(_shared_database, _reused_schema):
    """A URL whose tables hold no notebook. Making them anew would take longer than most tests do."""
    (_, connection), (schema, url) = _shared_database, _reused_schema
    for (table,) in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = %s", [schema]).fetchall():
        if table != "ebbnote_migrations":
            connection.execute(f"DELETE FROM {schema}.{table}")
    return url


@pytest.fixture
def relay(database_url):
    with closing(Relay(database_url)) as relay:
        yield relay
