"""What each release wrote opens whole.

The fixtures are what those releases wrote. Never change them. test_crashes.py cuts the power during an upgrade.
"""

import json
import shutil

import pytest

from app.domain.lines import FORMAT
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
    api, expected = open_api(), json.loads((tmp_path / "expected-default.json").read_bytes())
    exported = api.get("/export").json
    api.service.close()
    for found in (exported, json.loads((tmp_path / "memory.json").read_bytes())):
        assert found["notes"] == expected["notes"]
        assert found["settings"] == expected["settings"] | {"conversation_days": None}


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


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_first_use_gives_the_file_a_format_that_earlier_releases_refuse(open_api, tmp_path, release):
    shutil.copytree(FIXTURES / release, tmp_path, dirs_exist_ok=True)
    assert open_api().listed()
    assert json.loads((tmp_path / "memory.json").read_bytes())["format"] == FORMAT > 2
    assert not list(tmp_path.glob("*.original*"))


def test_nothing_is_journalled_until_the_upgrade_can_be_written(open_api, tmp_path):
    shutil.copytree(FIXTURES / "format-1", tmp_path, dirs_exist_ok=True)
    (in_the_way := tmp_path / "memory.json.tmp").mkdir()
    api, journal = open_api(), tmp_path / "memory.json.journal"
    before = api.listed()
    refused(api.post("/remember?text=Refused"), 503)
    assert journal.read_bytes() == (FIXTURES / "format-1" / journal.name).read_bytes()
    in_the_way.rmdir()
    api.remember("New")
    assert sorted(open_api().listed()) == sorted([*before, "New"])


@pytest.mark.parametrize(
    ("stored", "curve"),
    [
        ('{"format": 1, "notes": [\n]}\n', "classic"),
        ('{"format": 2, "notes": [{"text": "By hand"}]}', "classic"),
        ('{"format": 2, "settings": {"curve": "classic", "tz": "UTC"}, "notes": [\n]}\n', "classic"),
        ('{"format": 2, "settings": {"curve": "adaptive", "tz": "UTC"}, "notes": [\n]}\n', "adaptive"),
        ('{"items": [{"id": 1, "content": "The skill\'s"}], "next_id": 2}', "classic"),
        ('{"notes": [{"text": "The tutorial\'s", "tags": [], "score": 1, "created": 1746230400}]}', "adaptive"),
        ("", "adaptive"),
    ],
)
def test_a_stored_notebook_keeps_its_curve(open_api, path, stored, curve):
    path.write_text(stored)
    open_api().remember("New")
    assert open_api().get("/settings").json["curve"] == curve
