"""Fixtures for real stores, the real model and real servers. No test sees the developer's own settings or notes."""

import os

import pytest

from app.config import DEFAULT_MODEL, read_settings
from app.embedding.model import Model
from app.service import Service
from app.store.file import FileStore
from app.web import create_app

from .support import Client, Clock, Server

pytest_plugins = ["tests.postgres"]

for name in list(os.environ):
    is_setting = name.startswith(("EBBNOTE_", "EBBINGHAUS_")) and not name.startswith("EBBNOTE_TEST_")
    if is_setting or name in ("PORT", "WEB_CONCURRENCY", "RENDER", "K_SERVICE", "SPACE_ID"):
        del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("EBBNOTE_TEST_NO_SKIPS") == "1":
        report.outcome, report.longrepr = "failed", f"EBBNOTE_TEST_NO_SKIPS forbids this skip: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_user_folders(tmp_path_factory, monkeypatch):
    """So that no test finds the developer's own record of `ebbnote setup`, or their hooks' prompts."""
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.getbasetemp() / "user" / kind.lower()))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def model():
    """The real default model, loaded once. Asking for it also puts it in the cache for servers that tests start."""
    model = Model(DEFAULT_MODEL)
    assert model.get(however_long=True), model.problem
    return model


@pytest.fixture(params=["file", "postgres"])
def store_kind(request):
    """To run a test on one store only, mark it with `support.file_store_only`."""
    return request.param


@pytest.fixture
def store_env(store_kind, request, tmp_path):
    """The settings that point at this test's own data."""
    env = {"EBBNOTE_PATH": str(tmp_path / "memory.json")}
    url = "database_url" if "database_url" in request.fixturenames else "emptied_url"
    return env if store_kind == "file" else env | {"EBBNOTE_DATABASE_URL": request.getfixturevalue(url)}


@pytest.fixture
def open_store(store_env, clock):
    """Open one more store on this test's data, as another process would."""
    opened = []

    def open_store(model="test-model"):
        settings = read_settings(store_env)
        if settings.database_url:
            from app.store.postgres import PostgresStore

            opened.append(PostgresStore(settings.database_url, model))
        else:
            opened.append(FileStore(settings.path, settings.archive, model, clock, settings.stability))
        return opened[-1]

    yield open_store
    for store in opened:
        store.close()


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def open_service(store_env, open_store, model, clock):
    """Keyword arguments in capitals are settings."""

    def open_service(*, model=model, distiller=None, **env):
        settings = read_settings(store_env | env)
        return Service(settings, open_store(model.key), model, distiller, clock)

    return open_service


@pytest.fixture
def open_api(open_service):
    return lambda **options: Client(create_app(open_service(**options)))


@pytest.fixture
def api(open_api):
    return open_api()


@pytest.fixture
def classic(api):
    """Put the default notebook on the classic curve, where any note fades within two days."""
    api.patch("/settings", json={"curve": "classic"})


@pytest.fixture
def start_server(tmp_path, model):
    """Start a real gunicorn in this test's folder. Keyword arguments in capitals are settings."""
    started = []

    def start_server(**options):
        started.append(Server(tmp_path, **options))
        return started[-1].wait()

    yield start_server
    for server in started:
        server.stop()
