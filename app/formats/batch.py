"""What reading a file gives: its notes, and an account of all that was changed or left out."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from ..domain.curve import NotebookSettings
from ..domain.note import Note, derived_id, repeat_key
from .dates import day_comes_first
from .limits import MEMORY, NO_LIMITS, Limits
from .report import Tally, quoted

_MAX_KINDS = 20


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
    is_export: bool = False  # Ebbnote wrote it, so its notes come back exactly, even two with one text
    is_any_table: bool = False  # with no column of text, so it may hold no notes at all
    links: list[str] = field(default_factory=list)  # the files that a Markdown index points to
    # The rest is about notes, by their ids.
    undated: set[str] = field(default_factory=set)  # dated at the time of reading
    derived: set[str] = field(default_factory=set)  # the id was made from the content
    raw: dict[str, bool] = field(default_factory=dict)  # to get the built-in tags, and if true the score
    former_ids: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as format 1's importer may have had them


class Collector:
    """Gathers one file's notes and warnings, and gives each note an id."""

    def __init__(
        self,
        data: bytes,
        now: datetime,
        stability: float,
        limits: Limits = NO_LIMITS,
        *,
        name: str = "",
        in_place: bool = False,
    ) -> None:
        self.now, self.stability, self.limits, self.name = now, stability, limits, name
        self.batch = Batch(name)
        self.zone = now.tzinfo or UTC  # the notebook's, for dates with no time
        self.in_place = in_place  # the file is the notebook itself
        self.place = ""  # where the reader is
        # How this file means 03/05/2025, if its other dates tell. Few files need the search.
        self.day_first = cache(lambda: day_comes_first(data))
        self._warnings: dict[str, Tally] = {}  # for each kind, its first case and the places of the rest
        self._ids: dict[str, Note] = {}
        self._attempts: Counter[str] = Counter()
        self._unlisted = 0

    @property
    def keeps_long(self) -> bool:
        """A notebook may hold notes past the limits, and neither opening it nor restoring it may lose them."""
        return self.in_place or (self.batch.is_export and not self.limits.apply)

    def lines(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        self.limits.check(self.limits.lines, data.count(b"\n"))
        return enumerate(io.BytesIO(data), 1)

    def warn(self, kind: str, sentence: str, *, always: bool = False) -> None:
        """There is one warning for each kind of trouble, however often it occurs."""
        if kind in self._warnings:
            self._warnings[kind].add(self.place)
        elif always or len(self._warnings) < _MAX_KINDS:
            self._warnings[kind] = Tally(f"{self.place.capitalize()}: {sentence}")
        else:
            self._unlisted += 1

    def announce(self, sentence: str) -> None:
        """A warning about the file as a whole."""
        self._warnings[sentence] = Tally(sentence)

    def leave_out(self, *names: str) -> None:
        for name in names:
            self.warn(f"field {name[:60]}", f"the field {quoted(name)} was left out, since a note has no place for it.")

    def skip(self, cause: str, what: object = None) -> None:
        self.batch.skipped += 1
        named = "skipped" if what is None else f"skipped {quoted(what)}"
        self.warn(cause, f"{named}, since {cause}.", always=True)
        self.limits.use(self.limits.records)

    def add(self, note: Note, *, is_dated: bool, dates_id: bool = True) -> str | None:
        """Add a note, and give its id. An empty id asks for a new one."""
        if note.id in self._ids:
            if not self.in_place and self._ids[note.id] == note:
                self.skip("the file holds it twice", note.text)
                return None
            self.warn("id twice", f"the id {quoted(note.id)} is used twice, so this note got a new one.")
        if not note.id or note.id in self._ids:
            note = replace(note, id=self._new_id(note, is_dated=is_dated and dates_id))
            self.batch.derived.add(note.id)
        self._ids[note.id] = note
        self.batch.notes.append(note)
        if not is_dated:
            self.batch.undated.add(note.id)
        if self.limits.apply:
            texts = (*note.wordings, note.source, *note.tags)
            self.limits.use(self.limits.records)
            self.limits.use(MEMORY, sum(sys.getsizeof(text) + 2 * len(text.encode()) for text in texts))
        return note.id

    def finish(self, format: str) -> Batch:
        if self._unlisted:
            self.announce(f"{self._unlisted:,} more things were corrected or left out.")
        self.batch.format = format
        self.batch.warnings = [
            f"{tally.sentence} Likewise {tally.count:,} more: {tally}." if tally.count else tally.sentence
            for tally in self._warnings.values()
        ]
        return self.batch

    def _new_id(self, note: Note, *, is_dated: bool) -> str:
        id = first = id_from_content(note.text, note.created if is_dated else None)
        while id in self._ids:
            self._attempts[first] += 1
            id = derived_id(f"{first} {self._attempts[first]}")
        return id


@lru_cache(maxsize=8)  # the lines of one paragraph all had that paragraph's id
def id_from_content(text: str, created: datetime | None) -> str:
    """The same at every reading, so that a second import knows the note even after it was edited or archived."""
    return derived_id(f"{created.timestamp() if created else ''} {repeat_key(text)}")
