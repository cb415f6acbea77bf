"""Who waits for whom: reads pass writes, and writers that wait for another process give up together."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from app.domain.errors import Unavailable
from app.domain.filters import EVERY_NOTE
from app.store.file import disk, index, lock_file
from app.store.file.lock_file import LockFile
from tests.store.test_store import NOW, direction, forget, found, ids, note, notebook, passage, put  # noqa: F401
from tests.support import eventually, file_store_only

# ruff: noqa: F811

pytestmark = [file_store_only, pytest.mark.usefixtures("no_compaction_unasked")]


def test_a_write_is_not_seen_until_it_is_durable_and_holds_up_no_read(notebook, monkeypatch):
    put(notebook, note("a"))
    seen, sync = [], os.fsync
    with ThreadPoolExecutor() as reader:

        def read_and_sync(descriptor):
            seen.append(reader.submit(lambda: ids(notebook.scan(EVERY_NOTE))).result(timeout=10))
            sync(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", read_and_sync)
            put(notebook, note("b"))
    assert seen[-1] == ["a"]
    assert ids(notebook.scan(EVERY_NOTE)) == ["a", "b"]


def test_writers_wait_for_a_held_lock_side_by_side_and_reads_pass_them(notebook, open_store, monkeypatch):
    monkeypatch.setattr("app.store.file.notebook.READ_PATIENCE", 0.01)
    tried, acquire, other = set(), LockFile.acquire, open_store().notebook("default")
    put(notebook, note("a", "A walrus"))
    put(other, note("b", "A second walrus"))
    with ThreadPoolExecutor(4) as threads, other.transaction():
        monkeypatch.setattr(LockFile, "acquire", lambda lock: tried.add(threading.get_ident()) or acquire(lock))
        writes = [threads.submit(put, notebook, note(f"n{number}")) for number in range(4)]
        eventually(lambda: len(tried) == len(writes))
        for reader in (notebook, open_store().notebook("default")):
            assert set(found(reader, "walrus")) == {"a", "b"}
        monkeypatch.setattr(lock_file, "TIMEOUT", 0.01)
        with pytest.raises(Unavailable, match="Another writer"):
            put(notebook, note("late"))
    assert [write.result() for write in writes] == [None] * 4
    assert notebook.count().live == 6


def test_a_line_that_was_read_past_a_held_lock_may_be_taken_back(notebook, open_store, tmp_path, monkeypatch):
    monkeypatch.setattr("app.store.file.notebook.READ_PATIENCE", 0)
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
