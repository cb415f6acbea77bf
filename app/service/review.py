"""Reviewing notes, all or none."""

from collections.abc import Sequence
from datetime import timedelta

from ..api.replies import ManyNotes
from ..domain.note import reviewed
from . import Memory
from .notes import all_shown, named


def review(memory: Memory, ids: Sequence[str], once_in: timedelta = timedelta(0)) -> ManyNotes:
    """A note whose last review was less than `once_in` ago stays as it is."""
    with memory.notebook.transaction() as changes:
        now, notes = memory.now(), named(changes, ids)
        for place, note in enumerate(notes):
            if not (note.review_count and abs(now - note.last_reviewed) < once_in):
                notes[place] = reviewed(note, now)
                changes.put(notes[place])
    return ManyNotes(all_shown(notes, now))
