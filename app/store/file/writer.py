"""Every change to a notebook's files, in an order that survives a crash. `Replica.writing` yields the writer."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.curve import NotebookSettings
from ...domain.errors import EbbnoteError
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

# A commit of more than this goes straight into the notebook file.
JOURNAL_NOTES, JOURNAL_BYTES = 1000, 2 * 2**20
_SHORT_BYTES = 2**14
_TEMPORARY = r"(([0-9a-f]{12}\.vectors|vanished|original|rescued)(-\d+)?\.)?tmp"


class NoteChanges:
    """What a transaction is to commit."""

    def __init__(self) -> None:
        self.puts: dict[str, bytes] = {}  # packed, so that an import's notes can be freed as they are put
        self.passages: dict[str, tuple[Note, Sequence[Passage]]] = {}
        self.deletes: set[str] = set()
        self.new_settings: NotebookSettings | None = None

    @property
    def size(self) -> int:
        return sum(map(len, self.puts.values()))

    @property
    def is_large(self) -> bool:
        return len(self.puts) > JOURNAL_NOTES or self.size > JOURNAL_BYTES

    def put_settings(self, settings: NotebookSettings) -> None:
        self.new_settings = settings

    def put(self, note: Note, passages: Sequence[Passage] = ()) -> None:
        self.puts[note.id] = pack(note)
        self.deletes.discard(note.id)
        if passages:
            self.passages[note.id] = note, passages

    def delete(self, id: str) -> None:
        self.puts.pop(id, None)
        self.deletes.add(id)


class Writer:
    def __init__(
        self,
        link: Path,
        archive: Path,
        model: str,
        defaults: Defaults,
        compact_soon: Callable[[], None],
        known: Contents,
    ) -> None:
        """`link` is the notebook's file, or leads to it."""
        self.file, self.archive, self.compact_soon = JsonFile(link, defaults), archive, compact_soon
        self.path = path = self.file.path
        self.journal, self.lock, self.vanished = Journal(path), LockFile(path), VanishedFile(path)
        self.conversations = disk.beside(path, "conversations")
        self.state, self._new_settings = NotebookState(path, model, known), NotebookSettings(defaults.curve)

    def commit(self, changes: NoteChanges) -> None:
        """Make the change durable, and only then visible. The caller indexes the words of a large one."""
        journal, state = self.journal, self.state
        changes.deletes = {id for id in changes.deletes if id in state.contents.rows}
        markdown_archive.follow(self.archive, self._reworded_or_forgotten(changes))
        # The journal applies only to a file of this format, in which every note has its id.
        if changes.deletes or changes.new_settings or changes.is_large or (changes.puts and self.file.is_outdated):
            # After a crash the journal is replayed over the new file. It must not bring back a note as it was before.
            if not state.contents.unwritten.isdisjoint([*changes.puts, *changes.deletes]):
                self._rewrite(NoteChanges())
            elif not journal.end and journal.path.exists():
                journal.clear()  # it looks empty, but the sync that made it so may have failed
            self._rewrite(changes)
            self._try_to_save_passages(changes)
        elif changes.puts:
            end = journal.append(Commit.of(map(unpack, changes.puts.values()), state.contents.note))
            self.compact_soon()
            # Each time that the lock is taken, every writer waits for a search. A longer commit lets searches in.
            with state.lock if changes.size < _SHORT_BYTES else nullcontext():
                state.apply(changes.puts)
                journal.end = end
                self._try_to_save_passages(changes)
        if changes.puts:
            self.update_vanished(changes.puts)

    def compact(self) -> None:
        """Merge the journal into the notebook file."""
        state = self.state
        if self.journal.end or self.file.needs_rewrite:
            self._rewrite(NoteChanges())
        if state.index and state.index.is_wasteful:
            state.index_cache.unlink(missing_ok=True)
            state.reset(state.contents)
            state.sweep_vectors()

    def update_vanished(self, put: Iterable[str]) -> None:
        """A failure does not fail the request: the notes wait in memory, and `warnings` says so."""
        try:
            if self.vanished.is_outdated(put):
                self.vanished.update(self.state.contents)
        except (OSError, EbbnoteError) as error:
            log.warning("Cannot update %s, which holds the notes that vanished. %s", self.vanished.path, error)

    def save_passages(self, embedded: Iterable[tuple[Note, Sequence[Passage]]]) -> None:
        """Skip those of notes that were reworded or forgotten in the meantime."""
        stored = self.state.contents.note
        current = [
            (note, parts) for note, parts in embedded if (now := stored(note.id)) and now.wordings == note.wordings
        ]
        if current:
            self.state.vectors.append(current)
            self.state.read_vectors()

    def erase(self, others: Iterable[Path]) -> None:
        """Remove the notebook's files. Its own goes last, so a crash leaves all notes or none."""
        self.compact()
        path, contents = self.path, self.state.contents
        self.lock.mark_forgotten(None)
        self.vanished.unsaved = {}
        derived = [*vector_files(path), self.state.index_cache, *disk.side_files(path, _TEMPORARY)]
        disk.remove([*others, *derived, self.vanished.path, self.journal.path], path.parent)
        notes = contents.lazily(contents.rows.values())
        markdown_archive.follow(self.archive, ((note, None) for note in notes))
        for copy in backups.copies(path):
            backups.erase(copy, notes)
        disk.remove([path], path.parent)
        self.state.reset(Contents())
        self.file.signature = None
        self.lock.pass_marks()

    def _try_to_save_passages(self, changes: NoteChanges) -> None:
        try:
            self.save_passages(changes.passages.values())
        except OSError as error:
            log.warning("Cannot save a vector beside %s: %s. It stays pending.", self.path, error.strerror)

    def _reworded_or_forgotten(self, changes: NoteChanges) -> Iterator[tuple[Note, Note | None]]:
        for old in filter(None, map(self.state.contents.note, [*changes.puts, *changes.deletes])):
            new = unpack(changes.puts[old.id]) if old.id in changes.puts else None
            if new is None or new.text != old.text:
                yield old, new

    def _rewrite(self, changes: NoteChanges) -> None:
        state, forgotten = self.state, changes.deletes
        settings = changes.new_settings or state.contents.settings or self._new_settings
        with self.file.replacing(filter(None, self._lines(changes)), settings):
            # The side files go first. After a crash a vector can be made again, but a second forget would find no note.
            if forgotten:
                self._erase_from_side_files(forgotten)
        self.journal.clear()
        state.contents.settings = settings
        state.apply(changes.puts, forgotten, with_words=not changes.is_large)
        state.contents.unwritten.clear()
        self.file.accept_rewrite()
        self.lock.pass_marks()
        if forgotten:
            state.vectors.accept_sweep()
            state.read_vectors()

    def _erase_from_side_files(self, ids: Collection[str]) -> None:
        path, state = self.path, self.state
        notes = state.contents.lazily(state.contents.rows[id] for id in ids)
        self.lock.mark_forgotten(ids)
        self.vanished.update(state.contents, notes)
        for copy in backups.copies(path):
            backups.erase(copy, notes)
        derived = {state.index_cache, *vector_files(path), *disk.side_files(path, _TEMPORARY)}
        disk.remove(derived - {state.vectors.path, disk.beside(path, "tmp")}, path.parent)
        state.sweep_vectors(ids)

    def _lines(self, changes: NoteChanges) -> Iterator[bytes]:
        """The new file's lines. Runs of unchanged ones are copied whole, which is far quicker than encoding them."""
        contents, puts, deletes = self.state.contents, changes.puts, changes.deletes

        def encoded(id: str) -> bytes:
            return b"" if id in deletes else to_line(unpack(puts.get(id) or contents.get(id)))

        ids = contents.rows.keys() if self.file.is_outdated else contents.unwritten | puts.keys() | deletes
        changed = deque(sorted((id for id in ids if id in contents.rows), key=contents.rows.__getitem__))
        for block in self.file.blocks():
            end = 0
            while changed and (start := block.find(b"\n" + line_start(changed[0]), end)) >= 0:
                yield from (block[end:start].strip(b",\n"), encoded(changed.popleft()))
                end = block.find(b"\n", start + 1)
            yield block[end:].strip(b",\n")
        yield from map(encoded, changed)
        yield from (encoded(id) for id in puts if id not in contents.rows)
