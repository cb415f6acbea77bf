"""A real PostgreSQL for tests: the server in EBBNOTE_TEST_DATABASE_URL, or a throw-away one."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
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


@pytest.fixture
def database_url(_shared_database):
    """A URL whose search path is one empty schema, which is far cheaper to make than a database."""
    url, connection = _shared_database
    schema = f"test_{secrets.token_hex(6)}"
    connection.execute(f"CREATE SCHEMA {schema}")
    return with_parameter(url, f"options=-csearch_path%3D{schema}")
