"""What each release wrote opens whole, and the first release loses nothing while it runs beside this one.

The fixtures are what those releases wrote. Never change them. test_crashes.py cuts the power during an upgrade.
"""

import fcntl
import json
import shutil
from contextlib import contextmanager

import pytest

from tests.support import ROOT, file_store_only, files_holding, refused

pytestmark = [file_store_only, pytest.mark.usefixtures("no_compaction_unasked")]

FIXTURES = ROOT / "tests" / "fixtures"


def test_a_format_1_notebook_and_its_journal_open_whole(open_api, tmp_path):
    shutil.copytree(FIXTURES / "format-1", tmp_path, dirs_exist_ok=True)
    api = open_api()
    for name in ("default", "Work"):
        expected = json.loads((FIXTURES / "format-1" / f"expected-{name.lower()}.json").read_bytes())["notes"]
        for _ in range(2):  # as found, and as this release rewrites it
            found = api.get(f"/export?notebook={name}").json["notes"]
            assert [{key: note[key] for key in old} for note, old in zip(found, expected, strict=True)] == expected
            api.service.close()
            api = open_api()
    assert api.ask("Zanzibar") == ["Staging Postgres listens on port 6543"]


def test_a_format_2_notebook_and_its_journal_open_whole(open_api, tmp_path):
    shutil.copytree(FIXTURES / "format-2", tmp_path, dirs_exist_ok=True)
    api, expected = open_api(), (tmp_path / "expected-default.json").read_bytes()
    assert api.get("/export").data == expected
    api.service.close()
    assert (tmp_path / "memory.json").read_bytes() == expected


def test_forgetting_erases_the_new_fields_and_the_doubts(open_api, tmp_path):
    shutil.copytree(FIXTURES / "format-2", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("expected*"))
    assert open_api().post("/forget", json={"ids": ["porto001", "trip0001"]}).status_code == 200
    assert [files_holding(tmp_path, trace) for trace in ("porto001", "ticket", "2026-06-22")] == [[], [], []]


@pytest.mark.parametrize(
    "line",
    [b'{"format": 3, "add": []}', b'{"format": 2, "move": {}}', b'{"change": {"porto001": {"mood": "calm"}}}'],
    ids=["version", "member", "field"],
)
def test_a_whole_last_line_that_this_release_cannot_read_is_refused_untouched(open_api, tmp_path, line):
    shutil.copytree(FIXTURES / "format-2", tmp_path, dirs_exist_ok=True)
    path, journal = tmp_path / "memory.json", tmp_path / "memory.json.journal"
    journal.write_bytes(journal.read_bytes() + line + b"\n")
    api, before = open_api(), (path.read_bytes(), journal.read_bytes())
    for response in (api.get("/notes"), api.post("/remember?text=New")):
        assert "upgrade" in refused(response, 503, "damaged")["message"]
    api.service.close()
    assert (path.read_bytes(), journal.read_bytes()) == before


class FirstRelease:
    """Its rules for the files: take the lock, refuse a newer format, and cut off a last line that it cannot read."""

    def __init__(self, folder):
        self.path, self.journal = folder / "memory.json", folder / "memory.json.journal"
        self.path.write_text('{"format": 1, "notes": [\n]}\n')
        self.journal.touch()

    @contextmanager
    def locked(self):
        with self.path.with_suffix(".json.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield

    def remember(self, text):
        """Return whether it was acknowledged."""
        with self.locked():
            if json.loads(self.path.read_bytes())["format"] > 1:
                return False
            lines = self.journal.read_text().splitlines(keepends=True)
            if lines and "format" in json.loads(lines[-1]):
                lines.pop()
            times = dict.fromkeys(["created", "last_stated", "last_reviewed"], "2026-06-17T12:00:00Z")
            self.journal.write_text("".join([*lines, json.dumps({"add": [{"id": text, "text": text} | times]}), "\n"]))
            return True


def test_the_first_release_is_refused_before_it_could_cut_off_a_line(open_api, tmp_path):
    old, api = FirstRelease(tmp_path), open_api()
    assert api.listed() == []
    assert old.remember("Old")
    api.remember("New")
    assert not old.remember("Late")
    assert open_api().listed() == ["Old", "New"]


def test_while_the_upgrade_cannot_be_written_only_the_first_release_writes(open_api, tmp_path):
    old, api = FirstRelease(tmp_path), open_api()
    (in_the_way := tmp_path / "memory.json.tmp").mkdir()
    assert old.remember("One")
    refused(api.post("/remember?text=Refused"), 503)
    assert old.remember("Two")
    assert api.listed() == ["One", "Two"]
    in_the_way.rmdir()
    api.remember("Three")
    assert open_api().listed() == ["One", "Two", "Three"]


def test_the_first_releases_lock_holds_off_the_upgrade_and_its_forget_stands(open_api, tmp_path, monkeypatch):
    monkeypatch.setattr("app.store.file.locks.TIMEOUT", 0.01)
    monkeypatch.setattr("app.store.file.follower._READ_PATIENCE", 0)
    old, api = FirstRelease(tmp_path), open_api()
    assert old.remember("Wombat")
    with old.locked():
        assert api.listed() == ["Wombat"]
        refused(api.post("/remember?text=New"), 503)
        assert json.loads(old.path.read_bytes())["format"] == 1
        old.journal.write_text("")
    assert api.listed() == files_holding(tmp_path, "Wombat") == []
