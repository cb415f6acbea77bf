"""Archiving notes, all or none, and restoring one."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..api.replies import ManyNotes, OneNote
from . import Memory
from .notes import all_shown, named, shown


def archive(memory: Memory, ids: Sequence[str]) -> ManyNotes:
    with memory.notebook.transaction() as changes:
        notes = named(changes, ids)
        newly = [replace(note, archived=True) for note in notes if not note.archived]
        for note in newly:
            changes.put(note)
    now = memory.now()
    warnings = memory.notebook.record_archived(newly, now) if newly else []
    return ManyNotes(all_shown((replace(note, archived=True) for note in notes), now), warnings)


def restore(memory: Memory, id: str) -> OneNote:
    with memory.notebook.transaction() as changes:
        (old,) = named(changes, [id])
        note = replace(old, archived=False, replaced_by=None)
        if note != old:
            changes.put(note)
    return OneNote(shown(note, memory.now()))
