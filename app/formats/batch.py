"""What reading a file gives: its notes, and an account of all that was changed or left out."""

import io
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache, lru_cache
from typing import NamedTuple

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
_MAX_SPOKEN = 1_000_000  # characters that one request may have the model read


class Said(NamedTuple):
    """A message of the user's, not yet captured."""

    source: str
    text: str
    at: datetime | None


@dataclass
class Batch:
    name: str = ""  # of the file, where it is the notes' source
    label: str = ""  # of the file, in warnings
    format: str = ""
    notes: list[Note] = field(default_factory=list)
    said: list[Said] = field(default_factory=list)
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    settings: NotebookSettings | None = None
    day: date | None = None  # in the file's name
    is_export: bool = False  # our own, in which notes with equal text are still separate notes
    is_any_table: bool = False  # with no column of text, so it may hold no notes at all
    links: list[str] = field(default_factory=list)  # the files that a Markdown index points to
    # The rest is about notes, by their ids.
    undated: set[str] = field(default_factory=set)  # dated at the time of reading
    derived: set[str] = field(default_factory=set)  # the id was made from the content
    raw: dict[str, bool] = field(default_factory=dict)  # to get the built-in tags, and if true the score
    former_ids: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as format 1's importer may have had them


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
    """Gathers one file's notes, and gives each an id. `max_notes` turns on all of a request's limits."""

    def __init__(
        self,
        data: bytes,
        now: datetime,
        stability: float,
        max_notes: int | None = None,
        *,
        in_place: bool = False,
        name: str = "",
        usage: Counter[str] | None = None,
    ) -> None:
        self.now, self.stability, self.max_notes, self.name = now, stability, max_notes, name
        self.batch = Batch(name)
        self.zone = now.tzinfo or UTC  # the notebook's, for dates with no time
        self.in_place = in_place  # the file is the notebook itself
        self.is_ours = False  # Ebbnote wrote the file, so its notes are to come back exactly
        self.place = ""  # where the reader is
        # How this file means 03/05/2025, if its other dates tell. Few files need the search.
        self.day_first = cache(lambda: day_comes_first(data))
        self._warnings: dict[str, tuple[str, Tally]] = {}  # for each kind, its first case and the places of the rest
        self._usage = Counter[str]() if usage is None else usage  # of all the files in a request
        self._ids: dict[str, Note] = {}
        self._attempts: Counter[str] = Counter()
        self._unlisted = 0

    @property
    def keeps_long(self) -> bool:
        """A notebook may hold notes past the limits, and neither opening it nor restoring it may lose them."""
        return self.in_place or (self.is_ours and self.max_notes is None)

    def lines(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        if self.max_notes is not None and data.count(b"\n") > max(self.max_notes * _LINES_A_NOTE, 1000):
            raise too_large("The file has too many lines for one request.")
        return enumerate(io.BytesIO(data), 1)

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
        self.batch.skipped += 1
        named = "skipped" if what is None else f"skipped {quoted(what)}"
        self.warn(cause, f"{named}, since {cause}.", always=True)
        self.count_use(records=1)

    def add(self, note: Note, *, is_dated: bool) -> str | None:
        """Add a note, and give its id. An empty id asks for a new one."""
        if note.id in self._ids:
            if not self.in_place and self._ids[note.id] == note:
                self.skip("the file holds it twice", note.text)
                return None
            self.warn("id twice", f"the id {quoted(note.id)} is used twice, so this note got a new one.")
        if not note.id or note.id in self._ids:
            note = replace(note, id=self._new_id(note, is_dated=is_dated))
            self.batch.derived.add(note.id)
        self._ids[note.id] = note
        self.batch.notes.append(note)
        if not is_dated:
            self.batch.undated.add(note.id)
        texts = (*note.wordings, note.source, *note.tags) if self.max_notes is not None else ()
        self.count_use(records=1, weight=sum(sys.getsizeof(text) + 2 * len(text.encode()) for text in texts))
        return note.id

    def count_use(self, **amounts: int) -> None:
        if self.max_notes is None:
            return
        self._usage.update(amounts)
        if self._usage["records"] > self.max_notes:
            raise too_many(self.max_notes)
        if self._usage["weight"] > _MAX_WEIGHT:
            raise too_large("These notes need more memory than one request may take.")
        if self._usage["spoken"] > _MAX_SPOKEN:
            raise too_large(f"The user's messages are over {_MAX_SPOKEN:,} characters, the limit for one request.")

    def finish(self, format: str) -> Batch:
        if self._unlisted:
            self.announce(f"{self._unlisted:,} more things were corrected or left out.")
        self.batch.format, self.batch.is_export = format, self.is_ours
        self.batch.warnings = [
            f"{first} Likewise {rest.count:,} more: {rest}." if rest.count else first
            for first, rest in self._warnings.values()
        ]
        return self.batch

    def _new_id(self, note: Note, *, is_dated: bool) -> str:
        id = first = id_from_content(note.text, note.created if is_dated else None)
        while id in self._ids:
            self._attempts[first] += 1
            id = derived_id(f"{first} {self._attempts[first]}")
        return id


def too_many(max_notes: int) -> TooLarge:
    return too_large(f"The file holds more than {max_notes:,} notes, the limit for one request.")


def too_large(cause: str) -> TooLarge:
    return TooLarge(f"{cause} Split the file, or use `ebbnote import`, which has no limit.")


@lru_cache(maxsize=8)  # the lines of one paragraph all had that paragraph's id
def id_from_content(text: str, created: datetime | None) -> str:
    """The same at every reading, so that a second import knows the note even after it was edited or archived."""
    return derived_id(f"{created.timestamp() if created else ''} {repeat_key(text)}")


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough to show in a message."""
    text = json.dumps(value[:61] if isinstance(value, str) else value, ensure_ascii=False, default=str)
    if len(text) > 60:
        text = text[:58] + ('…"' if isinstance(value, str) else "…")
    return text if text.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in text)
