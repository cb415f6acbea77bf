"""Notes as callers see them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import msgspec

from ..domain.errors import NotFound
from ..domain.note import Note, status, strength
from ..store import Reader

Reply = dict[str, Any]


def shown(note: Note, now: datetime) -> Reply:
    fields: Reply = msgspec.to_builtins(note)
    del fields["stated_ms"]
    return fields | {"tags": list(note.tags), "strength": round(strength(note, now), 4), "status": status(note, now)}


def all_shown(notes: Iterable[Note], now: datetime) -> list[Reply]:
    return [shown(note, now) for note in notes]


def named(reader: Reader, ids: Sequence[str]) -> list[Note]:
    """The notes with these ids, each once. One unknown id fails them all."""
    found = reader.get(ids)
    if missing := [id for id in ids if id not in found]:
        listed = ", ".join(ascii(id[:64]) for id in missing[:5])
        raise NotFound(f"No note in this notebook has the id {listed}. Check the id, and the notebook's name.")
    return [found[id] for id in dict.fromkeys(ids)]
