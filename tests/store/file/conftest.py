import pytest

from app.store.file import compactor


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.json"


@pytest.fixture
def no_compaction_unasked(monkeypatch):
    monkeypatch.setattr(compactor, "DELAY", 3600)
