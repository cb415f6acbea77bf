"""A captured note's twin: another that says the same, as when an agent saves what the user just said."""

from collections.abc import Iterable
from datetime import timedelta

from ..domain.note import CAPTURED, Note
from ..language.restatement import says_the_same


def twin_among(note: Note, similar: Iterable[Note]) -> Note | None:
    """The note that this one need not stand beside. At least one of the two was captured."""
    for other in similar:
        captured, kept = (note, other) if CAPTURED in note.tags else (other, note)
        is_comparable = CAPTURED in captured.tags and note.about == other.about and other.kind != "passing"
        if is_comparable and _can_merge(captured, kept) and says_the_same(captured.text, kept.text):
            return other
    return None


def _can_merge(captured: Note, other: Note) -> bool:
    """A project's note may take the place of one for all projects only if both are from the same day's talk."""
    if other.projects and not captured.projects:
        return abs(captured.created - other.created) < timedelta(days=1)
    return not other.projects or not set(captured.projects).isdisjoint(other.projects)
