"""Notes by their ids, and as callers see them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from ..api import replies
from ..domain.errors import NotFound
from ..domain.note import Note, status, strength
from ..store import Reader

_STORED = [name for name in replies.Note.__struct_fields__ if name in Note.__struct_fields__]


def shown_fields(note: Note, now: datetime) -> dict[str, Any]:
    derived = {"tags": list(note.tags), "strength": round(strength(note, now), 4), "status": status(note, now)}
    return {name: getattr(note, name) for name in _STORED} | derived


def shown(note: Note, now: datetime) -> replies.Note:
    return replies.Note(**shown_fields(note, now))


def all_shown(notes: Iterable[Note], now: datetime) -> list[replies.Note]:
    return [shown(note, now) for note in notes]


def named(reader: Reader, ids: Sequence[str]) -> list[Note]:
    """The notes with these ids, each once. One unknown id fails them all."""
    found = reader.get(ids)
    if missing := [id for id in ids if id not in found]:
        listed = ", ".join(ascii(id[:64]) for id in missing[:5])
        raise NotFound(f"No note in this notebook has the id {listed}. Check the id, and the notebook's name.")
    return [found[id] for id in dict.fromkeys(ids)]
