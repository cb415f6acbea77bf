"""One notebook's notes in memory."""

from collections.abc import Collection, Iterator

from ...domain.curve import NotebookSettings
from ...domain.lines import from_line, to_line
from ...domain.note import Note, repeat_keys
from .. import confirmed_repeats


class Contents:
    """Each note is kept as its line of the file: half the memory of objects, and a rewrite encodes nothing.

    A note keeps its row for as long as it exists, and rows rise with the order of writing.
    """

    def __init__(self, settings: NotebookSettings | None = None) -> None:
        self.settings = settings  # None while there is no file
        self.lines: list[bytes | None] = []  # None where a note was forgotten
        self.rows: dict[str, int] = {}
        self.archived: set[int] = set()
        self.size = 0
        # The hash of a repeat key, and the ids that have had it with spaces between: most share the id's own string.
        self._repeats: dict[int, str] | None = None

    def line(self, id: str) -> bytes | None:
        row = self.rows.get(id)
        return None if row is None else self.lines[row]

    def note(self, id: str) -> Note | None:
        line = self.line(id)
        return from_line(line) if line else None

    def at(self, row: int) -> Note:
        return from_line(self.lines[row] or b"")

    def put(self, note: Note, line: bytes | None = None) -> int:
        line = line or to_line(note)
        row = self.rows.setdefault(note.id, len(self.lines))
        if row == len(self.lines):
            self.lines.append(None)
        self.size += len(line) - len(self.lines[row] or b"")
        self.lines[row] = line
        if note.archived:
            self.archived.add(row)
        else:
            self.archived.discard(row)
        if self._repeats is not None:
            _add_repeat_keys(self._repeats, note.id, note)
        return row

    def delete(self, id: str) -> int:
        row = self.rows.pop(id)
        self.size -= len(self.lines[row] or b"")
        self.lines[row] = None
        self.archived.discard(row)
        return row

    def repeats(self, keys: Collection[str]) -> list[Note]:
        if self._repeats is None:
            self._repeats = {}
            for id, row in self.rows.items():
                _add_repeat_keys(self._repeats, id, self.at(row))
        ids = {id for key in keys for id in self._repeats.get(hash(key), "").split()}
        rows = sorted({self.rows[id] for id in ids if id in self.rows})
        return confirmed_repeats(map(self.at, rows), keys)

    def changes_to(self, newer: "Contents") -> tuple[list[bytes], list[str]] | None:
        """The lines to put and the ids to delete that lead to `newer`, or None where starting afresh is simpler."""
        rows = [self.rows.get(id, len(self.lines)) for id in newer.rows]
        changed = [line for id in newer.rows if (line := newer.line(id)) and line != self.line(id)]
        if rows != sorted(rows) or len(changed) > len(self.rows) / 4:
            return None
        return changed, [id for id in self.rows if id not in newer.rows]


def numbered(lines: list[bytes | None]) -> Iterator[tuple[int, Note]]:
    return ((row, from_line(line)) for row, line in enumerate(lines) if line)


def _add_repeat_keys(repeats: dict[int, str], id: str, note: Note) -> None:
    for key in map(hash, repeat_keys(note)):
        known = repeats.setdefault(key, id)
        if known is not id and f" {id} " not in f" {known} ":
            repeats[key] = f"{known} {id}"
