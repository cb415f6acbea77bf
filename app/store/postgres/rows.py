"""Notes as rows. Every query calls the notes table `n`."""

import json
import struct
import zlib
from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import Any, NamedTuple

from ...domain.curve import Curve, NotebookSettings
from ...domain.note import Doubt, Note, repeat_key, to_json
from ...domain.unicode import UNSTORABLE
from ...language.words import fold, searched_text
from .pipeline import bytea, integers
from .session import NAME, NOTEBOOK

_DOUBT = ("doubted_by", "doubt_likelihood", "doubt_stated")
COLUMNS = (*(name for name in Note.__struct_fields__ if name != "doubt"), *_DOUBT)
NOTE = ", ".join(f"n.{column}" for column in COLUMNS)


class Totals(NamedTuple):
    """A notebook's own row."""

    written: int = 0
    live: int = 0
    archived: int = 0
    length: int = 0
    words_version: int | None = None
    stale_from: int | None = None
    curve: Curve = "adaptive"
    tz: str = "UTC"
    conversation_days: int | None = None

    @property
    def settings(self) -> NotebookSettings:
        return NotebookSettings(self.curve, self.tz, self.conversation_days)

    def after(self, added: Sequence[Note], removed: Sequence[Note], length: int) -> "Totals":
        archived = sum(note.archived for note in added) - sum(note.archived for note in removed)
        live = len(added) - len(removed) - archived
        return self._replace(live=self.live + live, archived=self.archived + archived, length=self.length + length)


READ_TOTALS = f"SELECT {', '.join(Totals._fields)} FROM ebbnote_notebooks WHERE name = {NAME}"


# OFFSET 0 keeps each look-up apart. Given a join, a planner that underrates a notebook reads all of it.
def note_at(position: str) -> str:
    return f"LATERAL (SELECT * FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND position = {position} OFFSET 0) n"


def note_with_id(id: str) -> str:
    return f'LATERAL (SELECT * FROM ebbnote_notes WHERE id = {id} COLLATE "C" AND notebook = {NOTEBOOK} OFFSET 0) n'


def at(table: str, positions: Iterable[int]) -> str:
    """The condition for a table's rows at these positions."""
    return f"""ctid = ANY (ARRAY(SELECT found.ctid FROM unnest({integers(positions)}) wanted, LATERAL (
        SELECT ctid FROM {table} WHERE notebook = {NOTEBOOK} AND position = wanted OFFSET 0) found))"""


def to_note(row: Sequence[Any]) -> Note:
    """From a row that ends with NOTE."""
    fields = dict(zip(COLUMNS, row[-len(COLUMNS) :], strict=True))
    for time in ("created", "last_stated", "last_reviewed", "confirmed", "doubt_stated"):
        fields[time] = fields[time] and fields[time].astimezone(UTC)
    by, likelihood, stated = map(fields.pop, _DOUBT)
    fields |= {name: tuple(fields[name]) for name in ("tags", "inferred", "repeated_as")}
    fields["metadata"] = json.loads(fields["metadata"])
    return Note(**fields, doubt=Doubt(by, likelihood, stated) if by else None)


def to_row(note: Note, terms: Sequence[int]) -> dict[str, Any]:
    return {column: getattr(note, column) for column in (*COLUMNS, "meta_pairs")} | {
        "metadata": to_json(note.metadata),
        "text_key": short_hash(repeat_key(note.text)),
        "original_key": None if note.original is None else short_hash(repeat_key(note.original)),
        "folded": fold(searched_text(note)),
        "terms": bytea(struct.pack(f"<{len(terms)}i", *terms)),
    }


def to_terms(column: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(column) // 4}i", column)


def short_hash(text: str) -> int:
    """A positive integer."""
    return zlib.crc32(text.encode(errors="replace")) >> 1 or 1


def is_storable(text: str) -> bool:
    """Other text is in no note, and the driver refuses even to ask for it."""
    return not UNSTORABLE.search(text)
