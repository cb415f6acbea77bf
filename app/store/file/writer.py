"""Every change to a notebook's files, in an order that survives a crash. `Replica.writing` yields the writer."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.curve import NotebookSettings
from ...domain.errors import EbbnoteError
from ...domain.lines import to_line
from ...domain.note import Note
from . import disk
from .contents import Contents, unpack
from .forgets import Forgets
from .group import Changes
from .journal import Commit, Journal
from .json_file import JsonFile
from .loader import line_start
from .locks import FileLock
from .state import State
from .vanished import VanishedFile
from .vectors import vector_files

if TYPE_CHECKING:
    from ...embedding.vectors import Passage

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, file: JsonFile, state: State, compact_soon: Callable[[], None]) -> None:
        self.file, self.state, self._compact_soon = file, state, compact_soon
        self.journal, self.lock = Journal(file.path), FileLock(file.path)
        self.forgets, self.vanished = Forgets(file.path), VanishedFile(file.path)

    def commit(self, changes: Changes) -> None:
        """Make the change durable, and only then visible. The caller indexes the words of a large one."""
        file, journal, state = self.file, self.journal, self.state
        # An older release would cut off a journal line that it cannot read. It refuses the rewritten file instead.
        if changes.deletes or changes.new_settings or changes.is_large or (changes.puts and file.is_outdated):
            # After a crash the journal is replayed over the new file. It must not bring back a note as it was before.
            if not state.contents.unwritten.isdisjoint([*changes.puts, *changes.deletes]):
                self._rewrite(Changes())
            elif not journal.end and journal.path.exists():
                journal.clear()  # it looks empty, but the sync that made it so may have failed
            self._rewrite(changes)
        elif changes.puts:
            end = journal.append(Commit.of(map(unpack, changes.puts.values()), state.contents.note))
            self._compact_soon()
            state.apply(changes.puts)
            journal.end = end
        if changes.puts:
            self.update_vanished(changes.puts)
        try:
            self.save_passages(changes.passages.values())
        except OSError as error:
            log.warning("Cannot save a vector beside %s: %s. It stays pending.", file.path, error.strerror)

    def compact(self) -> None:
        """Merge the journal into the notebook file."""
        state = self.state
        if self.journal.end or self.file.needs_rewrite:
            self._rewrite(Changes())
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
        path, vanished = self.file.path, self.vanished.path
        derived = [*vector_files(path), self.state.index_cache, disk.beside(path, "tmp"), disk.beside(vanished, "tmp")]
        self.forgets.record(None)
        self.vanished.unsaved = {}
        disk.remove([*others, *derived, vanished, self.journal.path], path.parent)
        disk.remove([path], path.parent)
        self.state.reset(Contents())
        self.file.signature = None
        self.forgets.skip()

    def _rewrite(self, changes: Changes) -> None:
        path, state, forgotten = self.file.path, self.state, changes.deletes
        settings = changes.new_settings or state.contents.settings or NotebookSettings()
        with self.file.replacing(filter(None, self._lines(changes)), settings):
            # Before the notes go: after a crash a vector can be made again, but a second forget would find no note.
            if forgotten:
                self.forgets.record(forgotten)
                self.vanished.update(state.contents, filter(None, map(state.contents.note, forgotten)))
                others = {state.index_cache, disk.beside(self.vanished.path, "tmp"), *vector_files(path)}
                disk.remove(others - {state.vectors.path}, path.parent)
                state.sweep_vectors(forgotten)
        self.journal.clear()
        state.contents.settings = settings
        state.apply(changes.puts, forgotten, with_words=not changes.is_large)
        state.contents.unwritten.clear()
        self.file.accept_rewrite()
        self.forgets.skip()
        if forgotten:
            state.vectors.accept_sweep()
            state.read_vectors()

    def _lines(self, changes: Changes) -> Iterator[bytes]:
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
        yield from (to_line(unpack(puts[id])) for id in puts if id in deletes or id not in contents.rows)
