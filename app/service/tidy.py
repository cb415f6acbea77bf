"""Archiving the unimportant notes that faded long ago."""

from datetime import timedelta

from msgspec.structs import replace

from ..api.replies import Tidied
from ..domain.filters import Filter
from ..domain.note import decay
from . import Memory
from .notes import all_shown

_SHOWN = 500


def tidy(memory: Memory, *, days: float = 30, max_score: float = 0.5, apply: bool = False) -> Tidied:
    now = memory.now()
    where = Filter(band=("fading", now), reviewed_until=now - timedelta(days=days), max_score=max_score)
    page = memory.notebook.page(where, "weakest", now, _SHOWN)
    if not (apply and page.total):
        return Tidied(page.total, all_shown(page.notes, now), apply)
    with memory.notebook.transaction() as changes:
        notes = [replace(note, archived=True) for note in changes.scan(where)]
        for note in notes:
            changes.put(note)
    notes.sort(key=lambda note: -decay(note, now))  # as the dry run listed them
    return Tidied(len(notes), all_shown(notes[:_SHOWN], now), applied=True)
