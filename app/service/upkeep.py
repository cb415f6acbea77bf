"""Reviewing, archiving, restoring, forgetting and tidying. Each is all or nothing."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from ..domain.filters import Filter
from ..domain.note import decay, reviewed
from . import Memory
from .replies import Reply, all_shown, named, shown

_TIDY_SHOWN = 500
_REPLACED_SHOWN = 20


def one(reply: Reply) -> Reply:
    """A reply about several notes, as the routes for a single note give it."""
    return {"note": reply["notes"][0]} | {name: value for name, value in reply.items() if name != "notes"}


def review(memory: Memory, ids: Sequence[str]) -> Reply:
    with memory.notebook.transaction() as changes:
        now = memory.now()
        notes = [reviewed(note, now) for note in named(changes, ids)]
        for note in notes:
            changes.put(note)
    return {"notes": all_shown(notes, now)}


def archive(memory: Memory, ids: Sequence[str]) -> Reply:
    with memory.notebook.transaction() as changes:
        notes = named(changes, ids)
        newly = [replace(note, archived=True) for note in notes if not note.archived]
        for note in newly:
            changes.put(note)
    now = memory.now()
    warnings = memory.notebook.record_archived(newly, now) if newly else []
    reply = {"notes": all_shown((replace(note, archived=True) for note in notes), now)}
    return reply | ({"warnings": warnings} if warnings else {})


def restore(memory: Memory, id: str) -> Reply:
    with memory.notebook.transaction() as changes:
        (old,) = named(changes, [id])
        note = replace(old, archived=False, replaced_by=None)
        if note != old:
            changes.put(note)
    return {"note": shown(note, memory.now())}


def forget(memory: Memory, ids: Sequence[str]) -> Reply:
    with memory.notebook.transaction() as changes:
        notes = named(changes, ids)
        gone = frozenset(ids)
        earlier = [note for note in changes.scan(Filter(archived=None, replaced_by=gone)) if note.id not in gone]
        for note in earlier:
            changes.put(replace(note, replaced_by=None))
        for note in notes:
            changes.delete(note.id)
    warnings = memory.notebook.leftovers(notes) if notes else []
    if earlier:
        listed = ", ".join(note.id for note in earlier[:_REPLACED_SHOWN])
        more = f" and {len(earlier) - _REPLACED_SHOWN} more" if len(earlier) > _REPLACED_SHOWN else ""
        warnings.insert(0, f"The notes that it had replaced stay archived: {listed}{more}. Forget them too if need be.")
    return {"forgotten": [note.id for note in notes], "warnings": warnings}


def tidy(memory: Memory, *, days: float = 30, max_score: float = 0.5, apply: bool = False) -> Reply:
    now = memory.now()
    where = Filter(band=("fading", now), reviewed_until=now - timedelta(days=days), max_score=max_score)
    page = memory.notebook.page(where, "weakest", now, _TIDY_SHOWN)
    if not (apply and page.total):
        return {"count": page.total, "notes": all_shown(page.notes, now), "applied": apply}
    with memory.notebook.transaction() as changes:
        notes = [replace(note, archived=True) for note in changes.scan(where)]
        for note in notes:
            changes.put(note)
    notes.sort(key=lambda note: -decay(note, now))  # as the dry run listed them
    return {"count": len(notes), "notes": all_shown(notes[:_TIDY_SHOWN], now), "applied": True}
