"""Bringing this process's state up to date with what other processes and editors did to a notebook's files."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...domain.errors import Unavailable
from ...domain.note import Note
from ...domain.times import Clock
from . import disk, locks
from .contents import Contents, pack
from .json_file import JsonFile
from .state import State
from .writer import Writer

_READ_PATIENCE = 0.5  # seconds that a read waits for another process's lock, before it goes on without


class Follower:
    """Only the thread that has the replica's turn may catch up."""

    def __init__(self, link: Path, model: str, clock: Clock, stability: float, compact_soon: Callable[[], None]):
        """`link` is the notebook's file, or leads to it."""

        def files(known: Contents) -> Writer:
            file = JsonFile(link, clock, stability)
            return Writer(file, State(file.path, model, known), compact_soon)

        self._new_files, self.files, self._compact_soon = files, files(Contents()), compact_soon
        self._read_unlocked = False

    def is_current(self) -> bool:
        files = self.files
        # The journal first. A compaction replaces the file and then empties the journal, so in the other order one
        # that ran between the two checks would hide its commits from both.
        return (
            disk.size(files.journal.path) == files.journal.end
            and not files.file.has_changed()
            and not files.state.has_unread_vectors()
        )

    def lock_and_catch_up(self) -> bool:
        """Return whether the file lock was free. If so, it is now held."""
        self._follow_link()
        if not self.files.lock.acquire():
            return False
        try:
            self._catch_up(is_locked=True)
        except BaseException:
            self.files.lock.release()
            raise
        return True

    def _follow_link(self) -> None:
        """Through a link, every process must reach the same lock, and a rewrite must not replace the link itself."""
        old = self.files
        if old.file.has_moved():
            files = self._new_files(old.state.contents)
            files.vanished.unsaved, files.forgets.earlier_marks = old.vanished.unsaved, old.forgets.unread_marks()
            files.file.forget_version()
            self.files = files

    def catch_up_to_read(self) -> None:
        """A read makes no file for a missing notebook, and works on a read-only disk and past a lock that is held."""
        self._follow_link()
        files, is_locked = self.files, False
        if files.state.contents.rows or files.file.path.exists() or files.journal.path.exists():
            with suppress(OSError):
                is_locked = any(files.lock.acquire() for _ in locks.tries(0 if self._read_unlocked else _READ_PATIENCE))
        try:
            self._catch_up(is_locked)
            while not is_locked and disk.signature(files.file.path) != files.file.signature:
                self._catch_up(is_locked)
        finally:
            files.lock.release()

    def _catch_up(self, is_locked: bool) -> None:
        files = self.files
        file, journal, state = files.file, files.journal, files.state
        read_up_to = journal.end
        # A line that was read without the lock may have been taken back by a writer whose sync failed.
        is_unsure = is_locked and self._read_unlocked
        if is_reloaded := file.has_changed() or disk.size(journal.path) < read_up_to or (is_unsure and read_up_to > 0):
            self._reload()
            read_up_to = 0
            # Its writer may have failed after the rename. A note that we report gone must not return in a power cut.
            with suppress(OSError):
                disk.sync(files.file.path.parent)
        self._read_unlocked = not is_locked
        journal.replay(state.contents.note, lambda notes: state.apply({note.id: pack(note) for note in notes}))
        state.read_vectors()
        if is_locked:
            if is_reloaded or is_unsure:
                files.forgets.skip()
            if is_reloaded or files.vanished.unsaved:
                files.update_vanished(state.contents.rows)
            # Reads go on when these fail. The next write tries again, and reports the failure.
            with suppress(OSError, Unavailable):
                journal.drop_torn_tail()
                # A file with no notes may be one that another program has only begun to write.
                if file.needs_rewrite and state.contents.rows:
                    files.compact()
            # Whoever wrote those commits may die before it compacts them.
            if journal.end > read_up_to:
                self._compact_soon()

    def _reload(self) -> None:
        files, known = self.files, self.files.state.contents
        with files.file.loading(known) as fresh:

            def put(notes: list[Note]) -> None:
                for note in notes:
                    fresh.put(note, pack(note))
                    fresh.unwritten.add(note.id)

            files.journal.end = 0
            files.journal.replay(fresh.note, put)
            # An earlier release leaves no mark of its forgets.
            before = Contents() if files.file.awaits_upgrade else known
            files.vanished.notice(before, fresh, files.forgets.not_forgotten)
            files.state.update_to(fresh)
