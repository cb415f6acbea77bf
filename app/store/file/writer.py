"""Every change to a notebook's files, in an order that survives a crash. `Replica.writing` yields the writer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.curve import NotebookSettings
from ...domain.lines import from_line
from ...domain.note import Note
from . import disk
from .contents import Contents
from .journal import Commit, Journal
from .json_file import JsonFile
from .state import State
from .vectors import vector_files

if TYPE_CHECKING:
    from ...embedding.vectors import Passage

# A commit of more notes than this goes straight into the notebook file.
_JOURNAL_NOTES = 1000
# So does one of more bytes than this. The next search then rebuilds the index, once the request's memory is free.
_LONG_COMMIT = 8 * 2**20


class Writer:
    def __init__(self, file: JsonFile, journal: Journal, state: State, compact_soon: Callable[[], None]) -> None:
        self._file, self._journal, self._state, self._compact_soon = file, journal, state, compact_soon

    def commit(
        self, puts: Mapping[str, bytes], deletes: Collection[str], settings: NotebookSettings | None = None
    ) -> None:
        """Make the change durable, and only then visible. `puts` holds lines, by id."""
        file, journal, state = self._file, self._journal, self._state
        is_long = sum(map(len, puts.values())) > _LONG_COMMIT
        # An older release would cut off a journal line that it cannot read. It refuses the rewritten file instead.
        is_outdated = file.needs_rewrite or file.signature is None
        if not (deletes or settings or is_long or len(puts) > _JOURNAL_NOTES or is_outdated):
            end = journal.append(Commit.of(map(from_line, puts.values()), state.contents.note))
            self._compact_soon()
            state.apply(puts.values())
            journal.end = end
            return
        # With the journal empty first, no crash can replay it over the new file and bring a forgotten note back.
        if journal.end:
            self.compact()
        elif journal.path.exists():
            journal.clear()  # it looks empty, but the sync that made it so may have failed
        old = state.contents
        kept = (puts.get(id) or old.lines[row] for id, row in old.rows.items() if id not in deletes)
        self._rewrite(chain(kept, (line for id, line in puts.items() if id not in old.rows)), deletes, settings)
        if is_long:
            state.reset(state.contents)
        state.apply(puts.values(), deletes)
        file.accept_rewrite()
        if deletes:
            state.vectors.accept_sweep()
            state.read_vectors()

    def compact(self) -> None:
        """Merge the journal into the notebook file."""
        state = self._state
        if self._journal.end or self._file.needs_rewrite:
            self._rewrite(state.contents.lines)
            self._file.accept_rewrite()
        if state.index and state.index.is_wasteful:
            state.reset(state.contents)
            state.sweep_vectors()

    def save_passages(self, embedded: Iterable[tuple[Note, Sequence[Passage]]]) -> None:
        """Skip those of notes that were reworded or forgotten in the meantime."""
        stored = self._state.contents.note
        current = [
            (note, parts) for note, parts in embedded if (now := stored(note.id)) and now.wordings == note.wordings
        ]
        if current:
            self._state.vectors.append(current)
            self._state.read_vectors()

    def erase(self, others: Iterable[Path]) -> None:
        """Remove the notebook's files. Its own goes last, so a crash leaves all notes or none."""
        self.compact()
        path = self._file.path
        derived = [*vector_files(path), self._state.index_cache, disk.beside(path, "tmp")]
        disk.remove([*others, *derived, self._journal.path], path.parent)
        disk.remove([path], path.parent)
        self._state.reset(Contents())
        self._file.signature = None

    def _rewrite(
        self, lines: Iterable[bytes | None], forgotten: Collection[str] = (), settings: NotebookSettings | None = None
    ) -> None:
        path, state = self._file.path, self._state
        settings = settings or state.contents.settings or NotebookSettings()
        with self._file.replacing(lines, settings):
            # Before the notes go: after a crash a vector can be made again, but a second forget would find no note.
            if forgotten:
                disk.remove({state.index_cache, *vector_files(path)} - {state.vectors.path}, path.parent)
                state.sweep_vectors(forgotten)
        self._journal.clear()
        state.contents.settings = settings
