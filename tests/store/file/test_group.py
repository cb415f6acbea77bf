"""Writers that wait for each other share a commit. Writers that wait for another process give up together."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from app.domain.errors import DiskFull, Unavailable
from app.domain.filters import EVERY_NOTE, Filter
from app.domain.note import reviewed
from app.store.file import disk, index, locks
from tests.store.file.faulty_disk import FaultyDisk
from tests.store.test_store import NOW, direction, forget, found, ids, note, notebook, passage, put  # noqa: F401
from tests.support import eventually, file_store_only

# ruff: noqa: F811

pytestmark = [file_store_only, pytest.mark.usefixtures("no_compaction_unasked")]


@contextmanager
def before(notebook, *others):
    """A transaction, behind which these functions are queued. Yields it and their futures."""
    with ThreadPoolExecutor(len(others)) as threads, notebook.transaction() as first:
        futures = [threads.submit(other) for other in others]
        eventually(lambda: len(notebook.replica._queued) == len(others))
        yield first, futures


def test_waiting_writers_share_one_line_and_build_on_each_other(notebook, tmp_path):
    def review():
        with notebook.transaction() as changes:
            changes.put(reviewed(changes.get(["b"])["b"], NOW))

    put(notebook, note("a"))
    with before(notebook, *[review] * 5) as (first, _):
        first.put(note("b"))
    assert notebook.get(["b"])["b"].review_count == 5
    assert len((tmp_path / "memory.json.journal").read_bytes().splitlines()) < 6


def test_only_the_next_writer_sees_what_is_not_yet_durable(notebook):
    def look():
        with notebook.transaction() as changes, ThreadPoolExecutor() as reader:
            shown = reader.submit(lambda: ids(notebook.scan(Filter()))).result()
            repeats = changes.repeats(["note a", "note b", "note d"])
            return ids(changes.scan(Filter())), ids(repeats), list(changes.get(["a", "d"])), shown

    put(notebook, note("a"), note("b"), note("c"))
    with before(notebook, look) as (first, (looked,)):
        first.put(note("d"))
        first.put(note("b", "Reworded"))
        first.delete("a")
    assert looked.result() == (["b", "c", "d"], ["d"], ["d"], ["a", "b", "c"])


def test_a_note_that_is_forgotten_and_put_again_in_one_group_is_new(notebook, open_store):
    put(notebook, (note("a"), [passage(direction(1))]), note("b"))
    assert notebook.count_pending() == 1
    with before(notebook, lambda: put(notebook, note("a"))) as (first, _):
        first.delete("a")
    for reader in (notebook, open_store().notebook("default")):
        assert (ids(reader.scan(EVERY_NOTE)), reader.count_pending()) == (["b", "a"], 2)


def test_one_writers_exception_spares_the_others(notebook):
    def fail():
        with notebook.transaction() as changes:
            changes.put(note("b"))
            raise KeyError

    with before(notebook, fail) as (first, (failed,)):
        first.put(note("a"))
    assert isinstance(failed.exception(), KeyError)
    assert ids(notebook.scan(EVERY_NOTE)) == ["a"]


def test_a_failed_commit_fails_all_who_read_from_it(notebook, tmp_path):
    def only_read():
        with notebook.transaction() as changes:
            return changes.get(["b"])

    put(notebook, note("a"))
    with FaultyDisk(tmp_path).installed() as faulty:
        faulty.fault = lambda attempt: errno.ENOSPC
        with pytest.raises(DiskFull), before(notebook, only_read) as (first, (read,)):
            first.put(note("b"))
    assert isinstance(read.exception(), DiskFull)
    assert ids(notebook.scan(EVERY_NOTE)) == ["a"]


def test_writers_wait_for_a_held_lock_side_by_side_and_reads_pass_them(notebook, open_store, monkeypatch):
    monkeypatch.setattr("app.store.file.follower._READ_PATIENCE", 0.01)
    tried, acquire, other = set(), locks.FileLock.acquire, open_store().notebook("default")
    put(notebook, note("a", "A walrus"))
    put(other, note("b", "A second walrus"))
    with ThreadPoolExecutor(4) as threads, other.transaction():
        monkeypatch.setattr(locks.FileLock, "acquire", lambda lock: tried.add(threading.get_ident()) or acquire(lock))
        writes = [threads.submit(put, notebook, note(f"n{number}")) for number in range(4)]
        eventually(lambda: len(tried) == len(writes))
        for reader in (notebook, open_store().notebook("default")):
            assert set(found(reader, "walrus")) == {"a", "b"}
        monkeypatch.setattr(locks, "TIMEOUT", 0.01)
        with pytest.raises(Unavailable, match="Another writer"):
            put(notebook, note("late"))
    assert [write.result() for write in writes] == [None] * 4
    assert notebook.count().live == 6


def test_a_line_that_was_read_past_a_held_lock_may_be_taken_back(notebook, open_store, tmp_path, monkeypatch):
    monkeypatch.setattr("app.store.file.follower._READ_PATIENCE", 0)
    other, append = open_store().notebook("default"), disk.append
    put(notebook, note("a"))

    def fail_after_a_read(descriptor, data, offset, durable):
        append(descriptor, data, offset, durable=False)
        notebook.count()
        os.ftruncate(descriptor, offset)
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(disk, "append", fail_after_a_read)
        with pytest.raises(Unavailable):
            put(other, note("failed"))
    put(other, note("b", "A longer line than the one that failed " * 3))
    put(notebook, note("c"))
    assert ids(open_store().notebook("default").scan(EVERY_NOTE)) == ["a", "b", "c"]


@pytest.mark.parametrize("was_searched", [False, True])
def test_a_large_commit_is_indexed_before_it_returns(notebook, was_searched, monkeypatch):
    put(notebook, kept := note("kept", "A walrus"))
    assert not was_searched or found(notebook, "walrus")
    put(notebook, replace(kept, text="A narwhal"), *(note(f"n{number}", f"w{number}") for number in range(1001)))
    monkeypatch.setattr(index, "note_terms", lambda note: pytest.fail("a search had to index a note"))
    assert set(found(notebook, "walrus narwhal w1000")) == {"kept", "n1000"}
    forget(notebook, "n1000")
    assert found(notebook, "w1000") == {}
