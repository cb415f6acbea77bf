"""Notes as rows, and filters as conditions. Every query calls the notes table `n`."""

import math
import struct
import zlib
from collections.abc import Sequence
from datetime import UTC
from typing import Any, NamedTuple

from msgspec.structs import asdict

from ...domain.filters import Filter
from ...domain.note import ACTIVE_FROM, DAY, DECAYING_FROM, LEAST_STABILITY, Note, repeat_key
from ...domain.unicode import UNSTORABLE
from ...search.words import fold, searched_text
from .session import Statement, bytea

_FIELDS = Note.__struct_fields__
NOTE = ", ".join(f"n.{field}" for field in _FIELDS)
# As a subquery, so that the planner expects a notebook of the usual size, even of one that it has never seen.
NOTEBOOK = "(SELECT id FROM ebbnote_notebooks WHERE name = %(name)s)"

# `notes.decay` and `notes.status`. Here an overflow is an error, and so is an exp() that rounds to zero.
DECAY = f"""CASE WHEN n.pinned THEN 0 ELSE
    greatest(0, date_part('epoch', %(now)s - n.last_reviewed)) / {DAY} / greatest(n.stability, {LEAST_STABILITY}) END"""
_ACTIVE_UNTIL, _DECAYING_UNTIL = -math.log(ACTIVE_FROM), -math.log(DECAYING_FROM)

_BOUNDS = {
    "archived": "n.archived =",
    "category": "n.category =",
    "since": "n.created >=",
    "until": "n.created <=",
    "min_score": "n.score >=",
    "max_score": "n.score <=",
    "reviewed_until": "n.last_reviewed <=",
}


class Totals(NamedTuple):
    """A notebook's own row."""

    id: int
    written: int
    live: int
    archived: int
    length: int
    words_version: int
    graph_bytes: int = 0  # of all notebooks together


COUNTERS = ("written", "live", "archived", "length", "words_version")


def read_totals(name: str) -> Statement:
    return Statement(
        f"""SELECT id, {", ".join(COUNTERS)}, pg_relation_size('ebbnote_passages_graph')
        FROM ebbnote_notebooks WHERE name = %(name)s""",
        {"name": name},
    )


def to_note(row: Sequence[Any]) -> Note:
    """From a row that ends with NOTE."""
    fields = dict(zip(_FIELDS, row[-len(_FIELDS) :], strict=True))
    for time in ("created", "last_stated", "last_reviewed"):
        fields[time] = fields[time].astimezone(UTC)
    fields["tags"] = tuple(fields["tags"])
    return Note(**fields)


def to_row(note: Note, terms: Sequence[int]) -> dict[str, Any]:
    return asdict(note) | {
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


def band(decay: str) -> str:
    return f"""CASE WHEN {decay} <= {_ACTIVE_UNTIL!r} THEN 'active'
        WHEN {decay} <= {_DECAYING_UNTIL!r} THEN 'decaying' ELSE 'fading' END"""


def condition(where: Filter) -> tuple[str, dict[str, Any]]:
    """SQL that means `where.matches`, and its values."""
    values = {name: value for name in _BOUNDS if (value := getattr(where, name)) is not None}
    parts = [f"{_BOUNDS[name]} %({name})s" for name in values]
    if not all(map(is_storable, where.tags)):
        return "false", {}
    if where.tags:
        parts.append("n.tags @> %(tags)s::text[]")
        values["tags"] = list(where.tags)
    if where.replaced_by is not None:
        parts.append("n.replaced_by = ANY (%(replaced_by)s::text[])")
        values["replaced_by"] = list(filter(is_storable, where.replaced_by))
    if where.band:
        parts.append(f"{band(DECAY.replace('%(now)s', '%(band_time)s'))} = %(band)s")
        values["band"], values["band_time"] = where.band
    return " AND ".join(parts) or "true", values
