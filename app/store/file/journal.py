"""The writes since the notebook file was last rewritten: a JSON line for each commit.

A line holds whole new notes and only the changed fields of others, so it applies on top of an edit made by hand.
Applying a line twice changes nothing. Forgetting is never journalled: it rewrites the notebook file.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...domain.errors import Damaged
from ...domain.lines import is_sound, to_line
from ...domain.note import Note
from . import disk

Lookup = Callable[[str], Note | None]


class Commit(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    add: list[Note] = []
    change: dict[str, dict[str, Any]] = {}

    @classmethod
    def of(cls, notes: Iterable[Note], lookup: Lookup) -> "Commit":
        commit = cls()
        for note in notes:
            if old := lookup(note.id):
                fields = msgspec.structs.asdict(note).items()
                commit.change[note.id] = {name: value for name, value in fields if value != getattr(old, name)}
            else:
                commit.add.append(note)
        return commit

    def notes(self, lookup: Lookup) -> list[Note]:
        """The notes as they stand after this commit. A note that was removed by hand stays removed."""
        olds = filter(None, map(lookup, self.change))
        notes = self.add + [msgspec.convert(msgspec.to_builtins(old) | self.change[old.id], Note) for old in olds]
        if not all(is_sound(note, to_line(note)) for note in notes):
            raise ValueError("no commit of ours holds such a note")
        return notes


class Journal:
    def __init__(self, notebook: Path) -> None:
        self.path = disk.beside(notebook, "journal")
        self._notebook = notebook
        self.end = 0  # of the last whole commit that this process has applied
        self._appended_to: int | None = None  # if the last thing that it did to the file was a sound append

    def unread(self, lookup: Lookup) -> Iterator[list[Note]]:
        """The notes of each further commit. A broken last line was never acknowledged, and is passed over."""
        if disk.size(self.path) <= self.end:
            return
        with self.path.open("rb") as file:
            file.seek(self.end)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                try:
                    notes = msgspec.json.decode(line, type=Commit).notes(lookup)
                except (ValueError, RecursionError, msgspec.DecodeError) as error:
                    if not file.read(1):
                        return
                    raise Damaged(
                        f"{self.path} is damaged at byte {self.end} and was left as it is. "
                        "Correct or remove that line, or run `ebbnote doctor`."
                    ) from error
                yield notes
                self.end += len(line)

    def drop_torn_tail(self) -> None:
        """Cut off what a crash left after the last whole commit. Call it only when nothing is unread."""
        if disk.size(self.path) > self.end:
            self._cut(self.end)

    def append(self, commit: Commit) -> int:
        """Return the new end. Until the caller has applied the commit and moved `end`, it counts as unread."""
        self.drop_torn_tail()
        is_ours, self._appended_to = self._appended_to == self.end, None
        with disk.opened(self.path, like=self._notebook) as descriptor:
            # Whoever made this file, or last replaced the notebook, may have died before syncing the folder.
            if not self.end:
                disk.sync_folder(self.path.parent)
            # Bytes that were cut off but are still on the disk could, in a power cut, mix with the new ones.
            if not is_ours:
                os.fsync(descriptor)
            self._appended_to = disk.append(descriptor, msgspec.json.encode(commit) + b"\n", self.end, sync=True)
        return self._appended_to

    def clear(self) -> None:
        self._cut(0)

    def _cut(self, end: int) -> None:
        with disk.opened(self.path, like=self._notebook) as descriptor:
            os.ftruncate(descriptor, end)
            self.end, self._appended_to = end, None
            os.fsync(descriptor)
