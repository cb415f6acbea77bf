"""One notebook's files, and this process's copy of them.

The copy follows what other processes and editors do. Each change to the files goes in an order that survives a crash.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.curve import NotebookSettings
from ...domain.errors import EbbnoteError, Unavailable
from ...domain.lines import to_line
from ...domain.note import Note
from . import backups, disk, markdown_archive
from .contents import Contents, pack, unpack
from .journal import Commit, Journal
from .json_file import JsonFile
from .loader import Defaults, line_start
from .lock_file import LockFile
from .state import NotebookState
from .vanished import VanishedFile
from .vectors import vector_files

if TYPE_CHECKING:
    from ...embedding.vectors import Passage

log = logging.getLogger(__name__)

JOURNAL_NOTES, JOURNAL_BYTES = 1000, 2 * 2**20  # a commit of more than this goes straight into the notebook file
_SHORT_BYTES = 2**14
_TEMPORARY = r"([0-9a-f]{12}\.vectors|vanished|original|rescued)(-\d+)?\.tmp"  # what a crash left of side files


@dataclass
class Changes:
    """What a transaction is to commit."""

    puts: dict[str, bytes] = field(default_factory=dict)  # packed, so that an import's notes can be freed once put
    passages: dict[str, tuple[Note, Sequence[Passage]]] = field(default_factory=dict)
    deletes: set[str] = field(default_factory=set)
    settings: NotebookSettings | None = None

    @property
    def size(self) -> int:
        return sum(map(len, self.puts.values()))

    @property
    def is_large(self) -> bool:
        return len(self.puts) > JOURNAL_NOTES or self.size > JOURNAL_BYTES


class NotebookFiles:
    """`FileNotebook` holds the locks. Only `is_current` may be called without the turn."""

    def __init__(self, link: Path, archive: Path, model: str, defaults: Defaults, compact_soon: Callable[[], None]):
        """`link` is the notebook's file, or leads to it."""
        self._link, self.archive = link, archive
        self._model, self._defaults = model, defaults
        self._compact_soon = compact_soon
        self.was_read_unlocked = False
        self._open(Contents(), unsaved={}, marks=set())

    def _open(self, known: Contents, unsaved: dict[str, bytes], marks: set[bytes]) -> None:
        self.file = JsonFile(self._link, self._defaults)
        self.path = self.file.path
        self.journal = Journal(self.path)
        self.lock = LockFile(self.path, marks)
        self.vanished = VanishedFile(self.path, unsaved)
        self.state = NotebookState(self.path, self._model, known)

    def follow_link(self) -> None:
        """Through a link, every process must reach the same lock, and a rewrite must not replace the link itself."""
        if self.file.has_moved():
            self._open(self.state.contents, self.vanished.unsaved, self.lock.read_marks())

    def is_current(self) -> bool:
        # The journal is checked first. A compaction replaces the file and then empties the journal, so in the other
        # order one that ran between the two checks would hide its commits from both.
        if disk.size(self.journal.path) != self.journal.end or self.file.has_changed():
            return False
        # An export that was opened as the notebook is not ready until its conversations are in their store.
        return not (self.state.has_unread_vectors() or self.file.backup)

    def catch_up(self, *, is_locked: bool) -> None:
        file, journal, state = self.file, self.journal, self.state
        # A line that was read without the lock may have been taken back by a writer whose sync failed.
        is_unsure = is_locked and self.was_read_unlocked
        is_journal_cut = disk.size(journal.path) < journal.end or (is_unsure and journal.end > 0)
        must_reload = is_journal_cut or file.has_changed()
        read_before = 0 if must_reload else journal.end
        if must_reload:
            self._reload()
        self.was_read_unlocked = not is_locked
        for notes in journal.unread(state.contents.note):
            state.apply({note.id: pack(note) for note in notes})
        state.read_vectors()
        if not is_locked:
            return
        if must_reload or is_unsure:
            self.lock.pass_marks()
        if must_reload or self.vanished.unsaved:
            self._update_vanished(state.contents.rows)
        # Reads go on when these fail. The next write tries again, and reports the failure.
        with suppress(OSError, Unavailable):
            journal.drop_torn_tail()
            # A file with no notes may be one that another program has only begun to write.
            if file.needs_rewrite and (state.contents.rows or file.backup):
                self.compact()
        if journal.end > read_before:
            self._compact_soon()  # whoever wrote those commits may die before it compacts them

    def _reload(self) -> None:
        known = self.state.contents
        with self.file.loading(known) as fresh:
            self.journal.end = 0
            for notes in self.journal.unread(fresh.note):
                for note in notes:
                    fresh.put(note, pack(note))
                    fresh.unwritten.add(note.id)
            self.vanished.notice(known, fresh, self.lock.not_forgotten)
            self.state.update_to(fresh)
        # The file's writer may have failed after the rename. A note that we report gone must not return in a power cut.
        with suppress(OSError):
            disk.sync(self.path.parent)

    def commit(self, changes: Changes) -> None:
        """Make the change durable, and only then visible. The caller indexes the words of a large one."""
        changes.deletes &= self.state.contents.rows.keys()
        markdown_archive.follow(self.archive, self._reworded_or_forgotten(changes))
        if changes.deletes or changes.settings or changes.is_large:
            self._commit_to_file(changes)
        elif changes.puts and self.file.is_outdated:
            self._commit_to_file(changes)  # the journal needs a file of this format, in which every note has its id
        elif changes.puts:
            self._commit_to_journal(changes)
        if changes.puts:
            self._update_vanished(changes.puts)

    def _commit_to_journal(self, changes: Changes) -> None:
        end = self.journal.append(Commit.of(map(unpack, changes.puts.values()), self.state.contents.note))
        self._compact_soon()
        # Each time that the lock is taken, every writer waits for a search. So a short commit takes it once.
        with self.state.lock if changes.size < _SHORT_BYTES else nullcontext():
            self.state.apply(changes.puts)
            self.journal.end = end
            self._try_to_save_passages(changes)

    def _commit_to_file(self, changes: Changes) -> None:
        # After a crash the journal is replayed over the new file. It must not bring back a note as it was before.
        if not self.state.contents.unwritten.isdisjoint([*changes.puts, *changes.deletes]):
            self._rewrite(Changes())
        elif not self.journal.end and self.journal.path.exists():
            self.journal.clear()  # it looks empty, but the sync that made it so may have failed
        self._rewrite(changes)
        self._try_to_save_passages(changes)

    def _try_to_save_passages(self, changes: Changes) -> None:
        try:
            self.save_passages(changes.passages.values())
        except OSError as error:
            log.warning("Cannot save a vector beside %s: %s. It stays pending.", self.path, error.strerror)

    def compact(self) -> None:
        """Merge the journal into the notebook file."""
        if self.journal.end or self.file.needs_rewrite:
            self._rewrite(Changes())
        if self.state.index and self.state.index.is_wasteful:
            self.state.cache_path.unlink(missing_ok=True)
            self.state.reset(self.state.contents)
            self.state.sweep_vectors()

    def _rewrite(self, changes: Changes) -> None:
        state = self.state
        settings = changes.settings or state.contents.settings or NotebookSettings(self._defaults.curve)
        with self.file.replacing(self._lines(changes), settings):
            # The side files go first. After a crash a vector can be made again, but a second forget would find no note.
            if changes.deletes:
                self._erase_from_side_files(changes.deletes)
        self.journal.clear()
        state.contents.settings = settings
        state.apply(changes.puts, changes.deletes, with_words=not changes.is_large)
        state.contents.unwritten.clear()
        self.file.accept_rewrite()
        self.lock.pass_marks()
        if changes.deletes:
            state.vectors.accept_sweep()
            state.read_vectors()

    def _lines(self, changes: Changes) -> Iterator[bytes]:
        """The new file's lines. Unchanged ones are copied from the old file, since encoding them is far slower."""
        contents, puts = self.state.contents, changes.puts
        for id, line in zip(contents.rows, chain(self.file.lines(), repeat(b"")), strict=False):
            if id in puts:
                yield to_line(unpack(puts[id]))
            elif id not in changes.deletes:
                is_unchanged = id not in contents.unwritten and line.startswith(line_start(id))
                yield line if is_unchanged else to_line(unpack(contents.get(id)))
        yield from (to_line(unpack(packed)) for id, packed in puts.items() if id not in contents.rows)

    def save_passages(self, embedded: Iterable[tuple[Note, Sequence[Passage]]]) -> None:
        """Skip those of notes that were reworded or forgotten in the meantime."""
        current = []
        for note, passages in embedded:
            stored = self.state.contents.note(note.id)
            if stored and stored.wordings == note.wordings:
                current.append((note, passages))
        if current:
            self.state.vectors.append(current)
            self.state.read_vectors()

    def _update_vanished(self, put: Iterable[str]) -> None:
        """A failure does not fail the request: the notes wait in memory, and `warnings` says so."""
        try:
            if self.vanished.is_outdated(put):
                self.vanished.update(self.state.contents)
        except (OSError, EbbnoteError) as error:
            log.warning("Cannot update %s, which holds the notes that vanished. %s", self.vanished.path, error)

    def _reworded_or_forgotten(self, changes: Changes) -> Iterator[tuple[Note, Note | None]]:
        for old in filter(None, map(self.state.contents.note, [*changes.puts, *changes.deletes])):
            new = unpack(changes.puts[old.id]) if old.id in changes.puts else None
            if new is None or new.text != old.text:
                yield old, new

    def _erase_from_side_files(self, ids: Collection[str]) -> None:
        contents = self.state.contents
        notes = contents.lazily(contents.rows[id] for id in ids)
        self.lock.mark_forgotten(ids)
        self.vanished.update(contents, notes)
        backups.erase(self.path, notes)
        disk.remove(self._derived_files() - {self.state.vectors.path}, self.path.parent)
        self.state.sweep_vectors(ids)

    def erase(self, others: Iterable[Path]) -> None:
        """Remove the notebook's files. Its own goes last, so a crash leaves all notes or none."""
        self.compact()
        self.lock.mark_forgotten(None)
        self.vanished.unsaved = {}
        own = [disk.beside(self.path, "tmp"), self.vanished.path, self.journal.path]
        disk.remove([*others, *self._derived_files(), *own], self.path.parent)
        notes = self.state.contents.lazily(self.state.contents.rows.values())
        markdown_archive.follow(self.archive, ((note, None) for note in notes))
        backups.erase(self.path, notes)
        disk.remove([self.path], self.path.parent)
        self.state.reset(Contents())
        self.file.signature = None
        self.lock.pass_marks()

    def _derived_files(self) -> set[Path]:
        return {self.state.cache_path, *vector_files(self.path), *disk.side_files(self.path, _TEMPORARY)}
