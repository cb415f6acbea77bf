"""The writes since the notebook file was last rewritten: a JSON line for each commit.

A line holds whole new notes and only the changed fields of others, so it applies on top of an edit made by hand.
Applying a line twice changes nothing. Forgetting is never journalled: it rewrites the notebook file.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.json import encode
from msgspec.structs import asdict

from ...domain.errors import Damaged
from ...domain.lines import is_sound, to_line
from ...domain.note import Note
from . import disk

Lookup = Callable[[str], Note | None]


class Commit(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    format: Literal[1, 2] = 1  # a line of format 1 does not name it
    add: list[Note] = []
    change: dict[str, dict[str, Any]] = {}

    @classmethod
    def of(cls, notes: Iterable[Note], lookup: Lookup) -> "Commit":
        commit = cls(format=2)
        for note in notes:
            if old := lookup(note.id):
                changed = {name: value for name, value in asdict(note).items() if value != getattr(old, name)}
                if encode(note.metadata) != encode(old.metadata):  # Python takes the values 1 and true for equal
                    changed["metadata"] = note.metadata
                commit.change[note.id] = changed
            else:
                commit.add.append(note)
        return commit


def _notes_after(line: bytes, lookup: Lookup) -> list[Note] | None:
    """The notes as a line's commit leaves them, or None if it is broken. A note removed by hand stays removed."""
    try:
        commit = msgspec.json.decode(line, type=Commit)
        notes = commit.add
        for old in filter(None, map(lookup, commit.change)):
            notes.append(msgspec.convert(msgspec.to_builtins(old) | commit.change[old.id], Note))
        return notes if all(is_sound(note, to_line(note)) for note in notes) else None
    except (ValueError, RecursionError):
        return None


def _is_json_object(line: bytes) -> bool:
    """Such a line is not torn, whatever it holds."""
    try:
        return isinstance(msgspec.json.decode(line), dict)
    except (ValueError, RecursionError):
        return False


class Journal:
    def __init__(self, notebook: Path) -> None:
        self.path = disk.beside(notebook, "journal")
        self._notebook = notebook
        self.end = 0  # of the last whole commit that this process has applied
        self._appended_to: int | None = None  # if the last thing that it did to the file was a sound append

    def unread(self, lookup: Lookup) -> Iterator[list[Note]]:
        """The notes of each commit after `end`, which moves on once the caller has applied them."""
        if disk.size(self.path) <= self.end:
            return
        # Their writer may have been stopped before its sync. What we show must outlast a power cut.
        with suppress(OSError):
            disk.sync(self.path)
        with self.path.open("rb") as file:
            file.seek(self.end)
            for line in file:
                notes = _notes_after(line, lookup)
                is_broken_end = notes is None and not _is_json_object(line) and not file.read(1)
                if is_broken_end or not line.endswith(b"\n"):
                    return  # a torn last line was never acknowledged
                if notes is None:
                    raise Damaged(
                        f"{self.path} is damaged at byte {self.end} and was left as it is. If a later release "
                        "wrote it, upgrade Ebbnote. Else correct or remove that line, or run `ebbnote doctor`."
                    )
                yield notes
                self.end += len(line)

    def salvage(self, notes: dict[str, Note]) -> list[str]:
        """Apply every readable commit to `notes`, going on past broken ones. Return warnings."""
        written = self.path.read_bytes() if self.path.exists() else b""
        broken = []
        for number, line in enumerate(written.splitlines(), 1):
            if (changed := _notes_after(line, notes.get)) is None:
                broken.append(number)
            else:
                notes |= {note.id: note for note in changed}
        if not broken:
            return []
        return [f"{self.path.name}: {len(broken)} of its writes cannot be read, from line {broken[0]}."]

    def drop_torn_tail(self) -> None:
        """Cut off what a crash left after the last whole commit. Call it only when nothing is unread."""
        if disk.size(self.path) > self.end:
            self._cut(self.end)

    def append(self, commit: Commit) -> int:
        """Return the new end. Until the caller has applied the commit and moved `end`, it counts as unread."""
        self.drop_torn_tail()
        is_ours = self._appended_to == self.end
        self._appended_to = None
        with disk.opened(self.path, like=self._notebook) as descriptor:
            # Whoever made this file, or last replaced the notebook, may have died before syncing the folder.
            if not (self.end and is_ours):
                disk.sync(self.path.parent)
            # Bytes that were cut off but are still on the disk could, in a power cut, mix with the new ones.
            if not is_ours:
                disk.flush(descriptor)
            self._appended_to = disk.append(descriptor, encode(commit) + b"\n", self.end, durable=True)
        return self._appended_to

    def clear(self) -> None:
        self._cut(0)

    def _cut(self, end: int) -> None:
        with disk.opened(self.path, like=self._notebook) as descriptor:
            os.ftruncate(descriptor, end)
            self.end = end
            self._appended_to = None
            disk.flush(descriptor)
