"""Erasing notes, all or none."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..api.replies import Forgotten
from ..domain.filters import Filter
from . import Memory
from .notes import named

_REPLACED_SHOWN = 20


def forget(memory: Memory, ids: Sequence[str]) -> Forgotten:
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
    return Forgotten([note.id for note in notes], warnings)
