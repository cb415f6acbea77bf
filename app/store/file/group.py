"""Group commit. Transactions that wait for each other share one sync, or one rewrite."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ...domain.curve import NotebookSettings
from ...domain.note import Note
from .contents import Contents, pack, unpack

if TYPE_CHECKING:
    from ...embedding.vectors import Passage

# More than this goes straight into the notebook file.
_JOURNAL_NOTES, _JOURNAL_BYTES = 1000, 2 * 2**20


class Changes:
    """What is not yet committed. Deletes come first, so a note that is both deleted and put is a new one."""

    def __init__(self) -> None:
        self.puts: dict[str, bytes] = {}  # packed, so that an import's notes can go as they are put
        self.passages: dict[str, tuple[Note, Sequence[Passage]]] = {}
        self.deletes: set[str] = set()
        self.new_settings: NotebookSettings | None = None

    @property
    def is_large(self) -> bool:
        return len(self.puts) > _JOURNAL_NOTES or sum(map(len, self.puts.values())) > _JOURNAL_BYTES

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


class Group(Changes):
    """Each transaction reads the changes of those before it, so none of them ends until the group is committed."""

    def __init__(self) -> None:
        super().__init__()
        self.ended = threading.Event()
        self.error: BaseException | None = None

    def add(self, changes: Changes, contents: Contents) -> None:
        for id in changes.deletes:
            self.puts.pop(id, None)
        self.deletes |= {id for id in changes.deletes if id in contents.rows}
        self.puts |= changes.puts
        self.passages |= changes.passages
        self.new_settings = changes.new_settings or self.new_settings

    def over(self, found: Iterable[Note], is_wanted: Callable[[Note], bool], contents: Contents) -> Iterable[Note]:
        """What a read would find once the group is committed, given what it found before."""
        if not (self.puts or self.deletes):
            return found
        notes = [note for note in found if note.id not in self.puts and note.id not in self.deletes]
        notes += filter(is_wanted, map(unpack, self.puts.values()))
        last = len(contents.packed)
        return sorted(notes, key=lambda note: last if note.id in self.deletes else contents.rows.get(note.id, last))
