"""Reviewing notes, all or none."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from ..api.replies import ManyNotes
from ..domain.note import Note, reviewed, settled
from ..domain.times import whole_second
from . import OpenMemory
from .notes import named, shown


def review(
    memory: OpenMemory, ids: Sequence[str], once_in: timedelta = timedelta(0), confirm: bool = False
) -> ManyNotes:
    """Bring notes back to full strength, slow their fading, and settle their doubts.

    `confirm` records that the user says it holds, even where it is in no doubt.
    """
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=ids) as changes:
        now = memory.now()
        notes = named(changes, ids).map(lambda note: settled(reviewed(note, now, once_in), now))
        if confirm:
            notes = notes.map(lambda note: replace(note, confirmed=whole_second(now)))
        for note in notes:
            changes.put(note)
    return ManyNotes(notes.map(lambda note: shown(note, as_of)))


def review_for_use(memory: OpenMemory, note: Note) -> Note:
    """A lasting note that an ask led with counts as reviewed, once a day. Being used settles no doubt."""
    if _used(memory, note) is note:
        return note
    with memory.notebook.transaction(ids=[note.id]) as changes:
        for stored in changes.get([note.id]).values():
            changes.put(note := _used(memory, stored))
    return note


def _used(memory: OpenMemory, note: Note) -> Note:
    is_due = note.kind == "lasting" and not note.doubt and not note.archived
    return reviewed(note, memory.now(), once_in=timedelta(days=1)) if is_due else note
