"""Notes as rows, and filters as conditions. Every query calls the notes table `n`."""

import json
import math
import struct
import zlib
from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import Any, NamedTuple

from ...domain import curve
from ...domain.curve import AsOf, Curve, NotebookSettings, Status
from ...domain.filters import Filter, Test
from ...domain.note import PROJECT, Doubt, Note, repeat_key, to_json
from ...domain.unicode import UNSTORABLE
from ...search.words import fold, searched_text
from .session import NAME, NOTEBOOK, Session, bytea

_DOUBT = ("doubted_by", "doubt_likelihood", "doubt_stated")
COLUMNS = (*(name for name in Note.__struct_fields__ if name != "doubt"), *_DOUBT)
NOTE = ", ".join(f"n.{column}" for column in COLUMNS)

# As exponents. Here an exp() that rounds to zero is an error.
_ACTIVE, _DECAYING = -math.log(curve.ACTIVE_FROM), -math.log(curve.DECAYING_FROM)
_BANDS = {
    "active": f"{{0}} <= {_ACTIVE}",
    "decaying": f"{{0}} <= {_DECAYING} AND {{0}} > {_ACTIVE}",
    "fading": f"{{0}} > {_DECAYING}",
}

# The attributes of a note that are not columns.
_DERIVED = {
    "last_day": "coalesce(n.ends, n.about)",
    "is_classified": "(n.core IS NOT NULL)",
    "projects": f"ARRAY(SELECT substr(t, {len(PROJECT) + 1}) FROM unnest(n.tags) t WHERE starts_with(t, '{PROJECT}'))",
}
_TESTS: dict[Test, str] = {
    "is": "{0} = {1}",
    "at least": "{0} >= {1}",
    "at most": "{0} <= {1}",
    "among": "{0} = ANY ({1}::text[])",
    "not among": "{0} <> ALL ({1}::text[])",
    "has all": "{0} @> {1}::text[]",
    "none or has": "({0} = '{{}}' OR {1} = ANY ({0}))",
}


class Totals(NamedTuple):
    """A notebook's own row."""

    written: int = 0
    live: int = 0
    archived: int = 0
    length: int = 0
    words_version: int | None = None
    stale_from: int | None = None
    curve: Curve = "classic"
    tz: str = "UTC"

    @property
    def settings(self) -> NotebookSettings:
        return NotebookSettings(self.curve, self.tz)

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


def at(session: Session, table: str, positions: Iterable[int]) -> str:
    """The condition for a table's rows at these positions."""
    return f"""ctid = ANY (ARRAY(SELECT found.ctid FROM unnest({session.integers(positions)}) wanted, LATERAL (
        SELECT ctid FROM {table} WHERE notebook = {NOTEBOOK} AND position = wanted OFFSET 0) found))"""


def to_note(row: Sequence[Any]) -> Note:
    """From a row that ends with NOTE."""
    fields = dict(zip(COLUMNS, row[-len(COLUMNS) :], strict=True))
    for time in ("created", "last_stated", "last_reviewed", "confirmed", "doubt_stated"):
        fields[time] = fields[time] and fields[time].astimezone(UTC)
    by, likelihood, stated = map(fields.pop, _DOUBT)
    fields |= {name: tuple(fields[name]) for name in ("tags", "inferred", "repeated_as")}
    return Note(
        **fields | {"metadata": json.loads(fields["metadata"])}, doubt=Doubt(by, likelihood, stated) if by else None
    )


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


def decay(as_of: AsOf) -> str:
    """`curve.decay`, in SQL."""
    start, gain = "n.last_reviewed", "1"
    if as_of.is_adaptive:
        day_ends = f"(({_DERIVED['last_day']} + 1)::timestamp - interval '{as_of.utc_offset.total_seconds():.0f} s')"
        start = f"greatest(n.last_reviewed, CASE n.kind WHEN 'plan' THEN {day_ends} AT TIME ZONE 'UTC' END)"
        is_lasting = "n.kind = 'lasting' OR (n.kind = 'plan' AND n.about IS NULL)"
        gain = f"CASE WHEN {is_lasting} THEN {curve.LASTING_GAIN} ELSE {curve.PASSING_GAIN} END"
    elapsed = f"greatest(0, date_part('epoch', timestamptz '{as_of.now.isoformat()}' - {start}))"
    stability = f"greatest(n.stability, {curve.LEAST_STABILITY}) * {gain}"
    return f"CASE WHEN n.pinned THEN 0 ELSE {elapsed} / {curve.DAY} / ({stability}) END"


def in_band(status: Status, decay: str) -> str:
    return _BANDS[status].format(decay)


def condition(session: Session, where: Filter) -> str:
    """SQL that means `where.matches`."""
    parts = []
    for attribute, test, wanted in where.conditions:
        if isinstance(wanted, frozenset):
            wanted = list(filter(is_storable, wanted))
        elif isinstance(wanted, tuple | str) and not is_storable("".join(wanted)):
            wanted = None  # null equals nothing
        value = session.bind(list(wanted) if isinstance(wanted, tuple) else wanted)
        parts.append(_TESTS[test].format(_DERIVED.get(attribute, f"n.{attribute}"), value))
    if where.band:
        parts.append(in_band(where.band[0], decay(where.band[1])))
    return " AND ".join(parts) or "true"
