"""What reading a file gives: its notes, and an account of all that was changed or left out."""

import io
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from msgspec.structs import replace

from ..domain.curve import NotebookSettings
from ..domain.errors import TooLarge
from ..domain.note import Note, derived_id, repeat_key
from .dates import day_comes_first

_MAX_KINDS = 20
_LINES_A_NOTE = 25
_MAX_EXAMPLES = 5
# What one request's notes may take in memory, as strings, as stored and as indexed. That is room for the largest body
# with an emoji in each note, which makes its string four times as large. But a small file can also make large
# notes, by opening each with one long name.
_MAX_WEIGHT = 108 * 2**20


@dataclass
class Batch:
    format: str
    notes: list[Note]
    skipped: int
    warnings: list[str]
    undated: set[str] = field(default_factory=set)  # the ids of notes that were dated at the time of reading
    is_export: bool = False  # our own, in which notes with equal text are still separate notes
    settings: NotebookSettings | None = None
    links: list[str] = field(default_factory=list)  # the files that a Markdown index points to


@dataclass
class Tally:
    """How often something happened, with the first few examples."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, example: str) -> None:
        self.count += 1
        if len(self.examples) < _MAX_EXAMPLES:
            self.examples.append(example)

    def __str__(self) -> str:
        return ", ".join(self.examples) + (" and others" if self.count > len(self.examples) else "")


class Collector:
    """Gathers one file's notes, within the limits, and gives each an id of its own."""

    def __init__(
        self, data: bytes, now: datetime, stability: float, max_notes: int | None = None, *, in_place: bool = False
    ) -> None:
        self._data = data
        self.now, self.stability, self.max_notes = now, stability, max_notes
        self.in_place = in_place  # the file is the notebook itself
        self.is_ours = False  # Ebbnote wrote the file, so its notes are to come back exactly
        self.place = ""  # where the reader is
        # How this file means 03/05/2025, if its other dates tell. Few files need the search.
        self.day_first = cache(lambda: day_comes_first(data))
        self._warnings: dict[str, tuple[str, Tally]] = {}  # for each kind, its first case and the places of the rest
        self._notes: list[Note] = []
        self._rows: dict[str, int] = {}
        self._undated_rows: set[int] = set()
        self._skipped = self._weight = self._unlisted = 0

    @property
    def keeps_long(self) -> bool:
        """A notebook may hold notes past the limits, and neither opening it nor restoring it may lose them."""
        return self.in_place or (self.is_ours and self.max_notes is None)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        if self.max_notes is not None and self._data.count(b"\n") > max(self.max_notes * _LINES_A_NOTE, 1000):
            raise too_large("The file has too many lines for one request.")
        return enumerate(io.BytesIO(self._data), 1)

    def warn(self, kind: str, sentence: str, *, always: bool = False) -> None:
        """There is one warning for each kind of trouble, however often it occurs."""
        if kind in self._warnings:
            self._warnings[kind][1].add(self.place)
        elif always or len(self._warnings) < _MAX_KINDS:
            self._warnings[kind] = f"{self.place.capitalize()}: {sentence}", Tally()
        else:
            self._unlisted += 1

    def announce(self, sentence: str) -> None:
        """A warning about the file as a whole."""
        self._warnings[sentence] = sentence, Tally()

    def leave_out(self, name: str) -> None:
        self.warn(f"field {name[:60]}", f"the field {quoted(name)} was left out, since a note has no place for it.")

    def skip(self, cause: str, what: object = None) -> None:
        self._skipped += 1
        named = "skipped" if what is None else f"skipped {quoted(what)}"
        self.warn(cause, f"{named}, since {cause}.", always=True)
        self._check_limits()

    def add(self, note: Note, *, is_dated: bool) -> None:
        """Add a note. An empty id asks for a new one."""
        if note.id in self._rows:
            if not self.in_place and self._notes[self._rows[note.id]] == note:
                self.skip("the file holds it twice", note.text)
                return
            self.warn("id twice", f"the id {quoted(note.id)} is used twice, so this note got a new one.")
            note = replace(note, id="")
        if note.id:
            self._rows[note.id] = len(self._notes)
        if not is_dated:
            self._undated_rows.add(len(self._notes))
        self._notes.append(note)
        if self.max_notes is not None:
            texts = (*note.wordings, note.source, *note.tags)
            self._weight += sum(sys.getsizeof(text) + 2 * len(text.encode()) for text in texts)
            self._check_limits()

    def finish(self, format: str) -> Batch:
        attempts: dict[str, int] = {}
        for row, note in enumerate(self._notes):
            if not note.id:
                id = first = id_from_content(note, is_dated=row not in self._undated_rows)
                while id in self._rows:
                    attempts[first] = attempts.get(first, 0) + 1
                    id = derived_id(f"{first} {attempts[first]}")
                self._rows[id] = row
                self._notes[row] = replace(note, id=id)
        undated = {self._notes[row].id for row in self._undated_rows}
        if self._unlisted:
            self.announce(f"{self._unlisted:,} more things were corrected or left out.")
        warnings = [
            f"{first} Likewise {rest.count:,} more: {rest}." if rest.count else first
            for first, rest in self._warnings.values()
        ]
        return Batch(format, self._notes, self._skipped, warnings, undated, self.is_ours)

    def _check_limits(self) -> None:
        if self.max_notes is not None and len(self._notes) + self._skipped > self.max_notes:
            raise too_many(self.max_notes)
        if self._weight > _MAX_WEIGHT:
            raise too_large("These notes need more memory than one request may take.")


def too_many(max_notes: int) -> TooLarge:
    return too_large(f"The file holds more than {max_notes:,} notes, the limit for one request.")


def too_large(cause: str) -> TooLarge:
    return TooLarge(f"{cause} Split the file, or use `ebbnote import`, which has no limit.")


def id_from_content(note: Note, *, is_dated: bool) -> str:
    """The same at every reading, so that a second import knows the note even after it was edited or archived."""
    return derived_id(f"{note.created.timestamp() if is_dated else ''} {repeat_key(note.text)}")


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough to show in a message."""
    text = json.dumps(value[:61] if isinstance(value, str) else value, ensure_ascii=False)
    if len(text) > 60:
        text = text[:58] + ('…"' if isinstance(value, str) else "…")
    return text if text.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in text)
