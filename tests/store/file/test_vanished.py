"""The notebook file is replaced, deleted, relinked or saved from an old buffer while a process runs."""

import errno
import itertools
import json
import os
import shutil
from contextlib import suppress

import pytest

from tests.store.file.faulty_disk import FaultyDisk
from tests.store.file.test_notebook_file import compact, in_file
from tests.support import ROOT, file_store_only, files_holding, texts

pytestmark = [file_store_only, pytest.mark.usefixtures("no_compaction_unasked")]


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "memory.json.vanished"


@pytest.fixture
def old_buffer(api, path):
    """The file as it was with one note. It has three now."""
    api.remember("The wombat sleeps")
    before = path.read_bytes()
    api.remember("The quokka grazes", pinned=True, metadata={"by": "hand"})
    api.remember("The aardvark digs")
    compact(api)
    return before


def warnings(api):
    return api.get("/heartbeat").json["warnings"]


def id_of(api, text):
    return next(note["id"] for note in api.get("/notes").json["notes"] if text in note["text"])


@pytest.mark.parametrize("how", ["in place", "renamed over", "deleted"])
def test_they_are_saved_and_an_import_restores_them(api, open_api, path, saved, old_buffer, how, caplog):
    before = api.get("/export").json["notes"]
    assert warnings(api) == []
    if how != "in place":
        path.unlink()
    if how != "deleted":
        path.write_bytes(old_buffer)
    assert api.listed() == ([] if how == "deleted" else ["The wombat sleeps"])
    for told in (warnings(api)[0], warnings(open_api())[0], caplog.text):
        assert f"ebbnote import {saved}" in told
    assert "quokka" not in caplog.text
    assert saved.stat().st_mode & 0o077 == 0
    assert api.post("/import", data=saved.read_bytes()).status_code == 200
    assert api.get("/export").json["notes"] == before
    assert (warnings(api), saved.exists()) == ([], False)


def test_a_note_told_between_a_deletion_and_a_checkout_is_saved_even_at_the_stop(api, path, saved, old_buffer):
    committed = path.read_bytes()
    path.unlink()
    api.remember("Told in between")
    path.write_bytes(committed)
    api.service.close()
    assert in_file(saved) == ["Told in between"]
    assert path.read_bytes() == committed


def test_another_notebook_with_the_same_ids_hides_nothing(api, path, saved):
    for text, day in (("First", 1), ("Second", 2), ("Third", 3)):
        path.write_text(json.dumps({"format": 2, "notes": [{"id": "1", "text": text, "created": f"2025-05-0{day}"}]}))
        assert api.listed() == [text]
    assert in_file(saved) == ["First", "Second"]


def test_a_forget_purges_the_same_words_from_the_file(api, path, saved, old_buffer, tmp_path):
    path.write_bytes(old_buffer)
    api.delete(f"/forget/{api.remember('the quokka grazes.')['id']}")
    assert in_file(saved) == ["The aardvark digs"]
    assert files_holding(tmp_path, "quokka") == []
    api.delete("/notebooks/default")
    assert files_holding(tmp_path, "aardvark") == []


@pytest.mark.parametrize("edit_first", [True, False])
def test_what_another_process_forgot_is_never_saved(api, open_api, path, saved, old_buffer, tmp_path, edit_first):
    wombat = id_of(api, "wombat")
    if edit_first:
        path.write_bytes(old_buffer)
    assert open_api().delete(f"/forget/{wombat}").status_code == 200
    if not edit_first:
        path.unlink()
        (tmp_path / "memory.json.lock").unlink()
    assert api.listed() == []
    assert in_file(saved) == ["The quokka grazes", "The aardvark digs"]
    assert files_holding(tmp_path, "wombat") == []


def test_a_notebook_that_another_process_deleted_is_not_saved_but_its_successor_is(
    api, open_api, path, saved, old_buffer
):
    other = open_api()
    other.delete("/notebooks/default")
    other.remember("A fresh start")
    assert (api.listed(), warnings(api)) == (["A fresh start"], [])
    path.unlink()
    assert warnings(api)
    assert in_file(saved) == ["A fresh start"]


def test_a_note_that_was_forgotten_and_imported_again_can_vanish(api, open_api, path, saved, old_buffer):
    backup, other = path.read_bytes(), open_api()
    other.delete(f"/forget/{id_of(api, 'quokka')}")
    api.post("/import", data=backup)
    compact(api)
    path.write_bytes(old_buffer)
    assert warnings(api)
    assert in_file(saved) == ["The aardvark digs", "The quokka grazes"]


@pytest.mark.parametrize("then", [warnings, lambda api: api.service.close()], ids=["asked", "stopped"])
def test_they_wait_in_memory_while_the_disk_is_full(api, path, saved, old_buffer, tmp_path, then):
    path.write_bytes(old_buffer)
    with FaultyDisk(tmp_path).installed() as disk:
        disk.fault = lambda attempt: errno.ENOSPC
        assert api.listed() == ["The wombat sleeps"]
        assert "cannot be saved" in warnings(api)[0]
    then(api)
    assert in_file(saved) == ["The quokka grazes", "The aardvark digs"]


@pytest.fixture
def target(path, tmp_path):
    (tmp_path / "synced").mkdir()
    path.symlink_to(target := tmp_path / "synced" / "notes.json")
    return target


def test_a_copy_that_is_renamed_over_the_link_becomes_the_notebook(target, open_api, path, saved, tmp_path):
    api = open_api()
    api.remember("Before")
    api.remember("In a named notebook", notebook="work")
    assert in_file(tmp_path / "synced" / "notes.notebooks" / "work.json") == ["In a named notebook"]
    shutil.copy(target, copy := tmp_path / "copy.json")
    api.remember("Not in the copy")
    copy.replace(path)
    api.remember("After")
    api.service.close()
    restarted = open_api()
    assert (restarted.listed(), in_file(saved)) == (["Before", "After"], ["Not in the copy"])
    assert restarted.listed(notebook="work") == ["In a named notebook"]


def test_a_link_that_is_pointed_elsewhere_is_followed(target, open_api, path, tmp_path):
    api = open_api()
    api.remember("Before")
    open_api().delete(f"/forget/{api.remember('Forgotten elsewhere')['id']}")
    path.unlink()
    path.symlink_to(second := tmp_path / "second.json")
    api.remember("After")
    assert (in_file(second), in_file(tmp_path / "second.json.vanished")) == (["After"], ["Before"])


@pytest.fixture
def two_folders(target, tmp_path):
    """As earlier releases left them. One notebook beside the target is hidden by one of its name beside the link."""
    older, newer = tmp_path / "memory.notebooks", tmp_path / "synced" / "notes.notebooks"
    shutil.copytree(ROOT / "tests/fixtures/format-1/memory.notebooks", older)
    newer.mkdir()
    for folder, name, text in ((older, "both", "Seen"), (newer, "both", "Hidden"), (newer, "new", "Newer")):
        (folder / f"{name}.json").write_text(json.dumps({"format": 1, "notes": [{"text": text}]}))
        (folder / f"{name}.md").write_text(f"{text} archive")
    return older, newer


@pytest.mark.parametrize("is_one_disk", [True, False])
@pytest.mark.parametrize("stops_at", range(9))
def test_named_notebooks_beside_the_link_are_moved_beside_its_target(
    two_folders, open_api, monkeypatch, is_one_disk, stops_at
):
    def step(call):
        def counted(*arguments):
            if next(steps) == stops_at:
                raise KeyboardInterrupt
            return call(*arguments)

        return counted

    def across_disks(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    (older, newer), steps = two_folders, itertools.count()
    monkeypatch.setattr(os, "rename", step(os.rename) if is_one_disk else across_disks)
    monkeypatch.setattr(os, "replace", step(os.replace))
    with suppress(KeyboardInterrupt):
        open_api().service.store.paths("both")
    steps, api = itertools.count(100), open_api()
    expected = json.loads((ROOT / "tests/fixtures/format-1/expected-work.json").read_bytes())["notes"]
    assert texts(api.get("/export?notebook=Work")) == [note["text"] for note in expected]
    assert [api.listed(notebook=name) for name in ("both", "both-2", "new")] == [["Seen"], ["Hidden"], ["Newer"]]
    assert [(newer / name).read_text() for name in ("both.md", "both-2.md")] == ["Seen archive", "Hidden archive"]
    assert older.readlink() == newer
