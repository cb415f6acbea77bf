"""A failure at each call that the file store makes to its disk: as a power cut, and as an error that it survives.

Run with -s to see how many faults were tried.
"""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from app.config import read_settings
from app.domain import lines
from app.domain.curve import AsOf, NotebookSettings
from app.domain.errors import DiskFull, EbbnoteError, Unavailable
from app.domain.filters import EVERY_NOTE
from app.domain.note import Doubt, Note, reviewed
from app.embedding.model import Model
from app.embedding.vectors import Passage
from app.formats.markdown_export import archive_block
from app.service import Service, import_export
from app.service.archive import replace_note
from app.service.classify import classified
from app.service.forget import forget
from app.store import file as file_store
from app.store.file import FileStore, compactor, disk
from tests.store.file.faulty_disk import FaultyDisk, read_tree, write_tree

NOW = datetime(2026, 6, 17, tzinfo=UTC)
NAME = "work"  # not the default notebook, so that its folder has to be made as well
FORMAT_1_HEAD = b'{"format": 1, "notes": [\n'
FOLDER = "data/memory.notebooks"
NEW_SETTINGS = NotebookSettings(tz="Asia/Tokyo")


def note(id, **fields):
    return Note(id=f"id-{id}", text=f"Text of id-{id}", created=NOW, last_stated=NOW, last_reviewed=NOW, **fields)


A, B, C, D, E, LATER = map(note, ("a", "b", "c", "d", "e", "later"))


def passages(note):
    return [Passage(hashlib.sha256(note.id.encode()).digest(), b"tokens")]


def open_store(root, model="model"):
    return FileStore(root / "data/memory.json", root / "data/MEMORY.md", model, lambda: NOW, 1.0)


class NewSettings(NamedTuple):
    """Stands first among the notes of a notebook that has the new settings."""

    id: str = "new settings"


def notes_in(store):
    settings = store.notebook(NAME).settings()
    return (NewSettings(),) * (settings == NEW_SETTINGS) + tuple(store.notebook(NAME).scan(EVERY_NOTE))


def memory_of(store):
    return Service(read_settings({}), store, Model(None), None, lambda: NOW).open(NAME)


class Step(NamedTuple):
    """What to do, and what that makes of the notes."""

    do: Callable
    effect: Callable = lambda notes: notes
    keeps: bytes = b""  # some file holds this from then on, until it is forgotten


def changed(notes, puts=(), deletes=()):
    by_id = {note.id: note for note in (*notes, *puts)}
    return tuple(note for note in by_id.values() if note.id not in {gone.id for gone in deletes})


def commit(*puts, forget=(), embed=False):
    def do(store):
        with store.notebook(NAME).transaction() as changes:
            for note in puts:
                changes.put(note, passages(note) if embed else ())
            for note in forget:
                changes.delete(note.id)

    return Step(do, lambda notes: changed(notes, puts, forget))


def importing(*notes):
    def do(store):
        import_export.import_file(memory_of(store), b"".join(lines.document(map(lines.to_line, notes))))

    return Step(do, lambda before: changed(before, notes))


def compact(store):
    with store.notebook(NAME).writing() as files:
        files.compact()


def archive(store):
    with store.notebook(NAME).transaction() as changes:
        changes.put(replace(A, archived=True))
        if warnings := changes.record_archived([A], NOW):
            raise Unavailable(warnings[0])


COMPACT, READ = Step(compact), Step(notes_in)
BLOCK = b"[Archived] " + A.text.encode()
ARCHIVE = Step(archive, lambda notes: changed(notes, [replace(A, archived=True)]), keeps=BLOCK)
DELETE = Step(lambda store: store.delete(NAME), lambda notes: ())
SKILL_FILE = json.dumps({"items": [{"id": n.id, "content": n.text, "created": "2026-06-17"} for n in (A, B)]}).encode()


def change_settings(store):
    with store.notebook(NAME).transaction() as changes:
        changes.put_settings(NEW_SETTINGS)
        changes.put(C)


def save_old_buffer(store):
    notebook = store.notebook(NAME)
    notebook.count()
    with disk.explained(path := notebook.files.path):
        disk.replace(path, lines.document([lines.to_line(A)]), like=path)
    notebook.count()
    if "cannot be saved" in notebook.warnings()[0]:
        with notebook.writing() as files:  # this try reports its error
            files.vanished.update(files.state.contents)


def read_unsynced_line(store):
    """Its writer was killed before the sync. Once a reader has shown the note, it must stay."""
    path = store.notebook(NAME).files.path
    with disk.opened(disk.beside(path, "journal"), like=path) as descriptor:
        disk.write_at(descriptor, b'{"format": 2, "add": [%s]}\n' % lines.to_line(B), 0)
    assert notes_in(store) == (A, B)


def format_1_line(note):
    return json.dumps(dict(list(json.loads(lines.to_line(note)).items())[:16])).encode()


def classify(note):
    return classified(Model(None), note, [], AsOf(NOW))


def holding(*notes):
    """Set up a notebook with vectors from two models."""

    def set_up(root):
        for model in ("earlier model", "model"):
            commit(*notes, embed=True).do(store := open_store(root, model))
            store.close()

    return set_up


def with_file(suffix, data, set_up=lambda root: None):
    def with_file(root):
        set_up(root)
        (root / FOLDER).mkdir(parents=True, exist_ok=True)
        (root / FOLDER / f"{NAME}.{suffix}").write_bytes(data)

    return with_file


DOUBTED = note("doubted", doubt=Doubt(B.id, 0.9, NOW), kind="plan", about=NOW.date(), metadata={"of": "id-doubted"})
SETTLED = replace(DOUBTED, doubt=None)
RELEASED = with_file(
    "json.journal",
    b'{"add":[%s],"change":{"id-a":{"pinned":true}}}\n' % format_1_line(B),
    with_file("json", FORMAT_1_HEAD + format_1_line(A) + b"\n" + lines.TAIL),
)
ARCHIVED = with_file("md", "".join(archive_block(one, NOW) for one in (A, B)).encode(), holding(A, B))
CONVERTED = with_file("json.original", SKILL_FILE, holding(A, B))
REPLACE = Step(
    lambda store: replace_note(memory_of(store), old=DOUBTED.id, new=B.id),
    lambda notes: changed(notes, [replace(SETTLED, archived=True, replaced_by=B.id)]),
)
FORGET_DOUBTER = Step(lambda store: forget(memory_of(store), [B.id]), lambda notes: changed(notes, [SETTLED], [B]))
BACKFILL = Step(lambda store: memory_of(store).service.backfill.finish(NAME), lambda notes: tuple(map(classify, notes)))
VANISH = Step(save_old_buffer, lambda notes: (A,), keeps=B.text.encode())

# By name: how to set up the files, the notes that they hold, and the steps.
STORIES = {
    "first writes": (lambda root: None, (), [commit(A), commit(B, embed=True), commit(reviewed(A, NOW), C)]),
    "compact": (holding(A), (A,), [commit(B), commit(reviewed(B, NOW)), COMPACT, commit(C)]),
    "forget": (holding(A, B, C), (A, B, C), [commit(D), commit(reviewed(A, NOW), forget=[B, D])]),
    "forget an older note": (holding(A, B, C), (A, B, C), [commit(reviewed(A, NOW)), commit(forget=[B])]),
    "forget most": (holding(A, B, C), (A, B, C), [commit(forget=[A, B])]),
    "import": (holding(A), (A,), [importing(B, C), importing(D, E, replace(note("f"), archived=True))]),
    "conversion": (with_file("json", SKILL_FILE), (A, B), [READ, commit(C)]),
    "torn journal": (with_file("json.journal", b'{"add":[' + b" " * 600, holding(A)), (A,), [commit(B)]),
    "archive": (holding(A), (A,), [commit(B), ARCHIVE]),  # the first commit syncs the folder, and the next need not
    "delete": (with_file("md", A.text.encode(), holding(A)), (A,), [commit(B), DELETE]),
    "upgrade": (RELEASED, (replace(A, pinned=True), B), [commit(DOUBTED)]),
    "backfill": (RELEASED, (replace(A, pinned=True), B), [BACKFILL]),
    "settings": (holding(A), (A,), [commit(B), Step(change_settings, lambda notes: (NewSettings(), *notes, C))]),
    "replace": (holding(DOUBTED, B), (DOUBTED, B), [REPLACE]),
    "doubts": (holding(DOUBTED, B), (DOUBTED, B), [FORGET_DOUBTER]),
    "forget an archived note": (ARCHIVED, (A, B), [commit(forget=[A])]),
    "forget a converted note": (CONVERTED, (A, B), [commit(forget=[A])]),
    "vanished": (holding(A, B), (A, B), [VANISH, commit(B), commit(forget=[B])]),
    "unsynced line": (holding(A), (A,), [commit(), Step(read_unsynced_line, lambda notes: (A, B))]),
}


class Promise(NamedTuple):
    """What must hold of the disk at some moment."""

    allowed: tuple  # the notes are one of these
    erased: frozenset = frozenset()  # once the notes with these ids are gone, no file mentions them
    kept: bytes = b""


class Run:
    """One run of a story, with what was promised after each call to the disk."""

    def __init__(self, root, story, fault=None):
        set_up, self.notes, steps = STORIES[story]
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        set_up(root)
        self.story, self.disk, self.store = story, FaultyDisk(root), open_store(root)
        self.promise = Promise((self.notes,))
        self.promises = [(0, self.promise)]
        self.errors = []
        self.first_fault = None
        with self.disk.installed():
            for step in steps:
                self.disk.fault = fault or self.disk.fault
                self._take(step)
                if self.disk.refusals:
                    break
            self.tries = self.disk.tries
            if fault:  # the disk is well again, and so must the store be
                self.disk.fault = lambda attempt: None
                self._recover(step)

    def _take(self, step):
        before, after = self.notes, step.effect(self.notes)
        gone = set() if step.keeps else {note.id for note in before} - {note.id for note in after}
        kept = b"" if gone else self.promise.kept
        unsure = Promise((*self.promise.allowed, after), self.promise.erased | gone, kept)
        start = len(self.disk.calls)
        try:
            step.do(self.store)
        except EbbnoteError as error:
            self.errors.append(error)
            self.promise = unsure
        else:
            self.notes = after
            self.promise = Promise((after,), unsure.erased, step.keeps or kept)
        self.promises += [(moment, unsure) for moment in range(start + 1, len(self.disk.calls))]
        self.promises.append((len(self.disk.calls), self.promise))

    def _recover(self, failed):
        del self.promises[:-1]  # up to the error, cuts are those of a sound run
        self.notes = notes_in(self.store)
        assert self.notes in self.promise.allowed
        errors = len(self.errors)
        if self.story.startswith("forget"):  # even if the second try finds the notes gone, they must stay gone
            self._take(failed)
        self._take(commit(LATER))
        assert self.errors[errors:] == []
        assert notes_in(self.store) == self.notes

    def power_cuts(self, without_site=None):
        for moment, promise in self.promises:
            for tree in self.disk.power_cuts(moment, without_site):
                yield tree, promise


class Judge:
    """Opens what a power cut left. Many cuts leave the same, so it remembers what it saw."""

    def __init__(self, root):
        self._root = root
        self.seen = {}

    def check(self, story, tree, promise):
        if tree not in self.seen:
            self.seen[tree] = self._open(tree)
        notes = self.seen[tree]
        assert notes in promise.allowed
        files = [data for _, data in tree if data]
        for id in promise.erased - {note.id for note in notes}:
            assert not any(id.encode() in data for data in files), f"{id} was forgotten, and is still on the disk"
        assert story != "archive" or not notes[0].archived or any(BLOCK in data for data in files)
        assert story != "conversion" or SKILL_FILE in files
        assert not promise.kept or any(promise.kept in data for data in files)
        # The first release takes a last journal line that names a format for a torn one, unless it refuses the file.
        by_name = {path.name: data for path, data in tree}
        if by_name.get(f"{NAME}.json", b"").startswith(FORMAT_1_HEAD):
            assert b'"format"' not in by_name.get(f"{NAME}.json.journal", b"")

    def _open(self, tree):
        shutil.rmtree(self._root, ignore_errors=True)
        write_tree(self._root, tree)
        notes = notes_in(store := open_store(self._root))
        notebook = store.notebook(NAME)
        notebook.put_passages([(note, passages(note)) for note in notebook.pending(100)])
        assert notebook.count_pending() == 0
        commit(last := note("last")).do(store)
        assert notes_in(open_store(self._root)) == (*notes, last)
        return notes


@pytest.fixture(autouse=True)
def _small_and_still(monkeypatch):
    monkeypatch.setattr("app.store.file.files.JOURNAL_NOTES", 2)  # a small import then takes the way of a large one
    monkeypatch.setattr(compactor.Compactor, "_run", lambda self: None)  # compactions happen where a story says
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # the real disk has nothing to prove here


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path / "after")


def failing_runs(root, story):
    """At each call: an error once, and a disk that is full from there on."""
    for at in range(1, Run(root, story).tries + 1):
        yield errno.EIO, Run(root, story, lambda attempt, at=at: errno.EIO if attempt == at else None)
        yield errno.ENOSPC, Run(root, story, lambda attempt, at=at: errno.ENOSPC if attempt >= at else None)


@pytest.mark.parametrize("story", STORIES)
def test_a_power_cut_at_any_moment_keeps_what_was_acknowledged(story, tmp_path, judge):
    run = Run(tmp_path / "disk", story)
    assert run.errors == []
    assert tuple(read_tree(run.disk.root).items()) in run.disk.power_cuts(len(run.disk.calls)), "a call went unseen"
    for tree, promise in run.power_cuts():
        judge.check(story, tree, promise)
    print(f"\n{story}: {len(run.promises)} power cuts, leaving {len(judge.seen)} different disks")


@pytest.mark.parametrize("story", [story for story in STORIES if story != "unsynced line"])
def test_an_error_at_any_call_loses_nothing_even_if_the_power_then_fails(story, tmp_path, judge):
    errors = cuts = 0
    for number, run in failing_runs(tmp_path / "disk", story):
        assert run.disk.refusals
        kind = DiskFull if number == errno.ENOSPC else Unavailable
        kind = (kind, Unavailable) if story == "archive" else kind  # the step raises that for a warning
        assert all(isinstance(error, kind) and str(run.disk.root) in str(error) for error in run.errors)
        for tree, promise in run.power_cuts():
            judge.check(story, tree, promise)
        errors, cuts = errors + 1, cuts + len(run.promises)
    print(f"\n{story}: {errors} errors, then {cuts} power cuts, leaving {len(judge.seen)} different disks")


def sync_sites():
    """Each line of the store that asks for a sync, but for those inside `disk.sync` and `disk.flush`.

    The simulated disk has no links, so it cannot run the move in folder.py. It does not see SQLite's calls either.
    """
    folder = Path(file_store.__file__).parent
    for path in sorted(set(folder.glob("*.py")) - {folder / "folder.py", folder / "conversations.py"}):
        function = None
        for number, line in enumerate(path.read_text().splitlines(), 1):
            function = found[1] if (found := re.match(r" *def (\w+)", line)) else function
            if re.search(r"\b(fsync|flush|sync)\(", line) and function not in ("flush", "sync"):
                yield f"{path.name}:{number}"


def test_these_checks_fail_without_any_one_of_the_syncs(tmp_path, judge):
    runs = [Run(tmp_path / "disk", story) for story in STORIES]
    # Some syncs matter only once an earlier one has failed.
    for story in ("first writes", "forget", "forget most"):
        runs += [run for number, run in failing_runs(tmp_path / "disk", story) if number == errno.EIO]

    def is_missed(site):
        try:
            for run in runs:
                if any(call.site == site for call in run.disk.calls):
                    for tree, promise in run.power_cuts(without_site=site):
                        judge.check(run.story, tree, promise)
        except (AssertionError, EbbnoteError):
            return True
        return False

    sites = list(sync_sites())
    assert sites
    assert [site for site in sites if not is_missed(site)] == []
    print(f"\n{len(sites)} syncs were removed in turn")
