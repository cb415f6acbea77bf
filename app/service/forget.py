"""Erasing notes, all or none."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ..api.replies import Forgotten
from ..domain.filters import Filter
from ..domain.note import Note
from ..user import prompt_queue
from . import OpenMemory
from .doubts import without_doubts_by
from .notes import named

_REPLACED_SHOWN = 20


def forget(memory: OpenMemory, ids: Sequence[str]) -> Forgotten:
    with memory.notebook.transaction(ids=ids) as changes:
        notes = named(changes, ids)
        gone = frozenset(ids)
        earlier = [note for note in changes.scan(Filter(archived=None, replaced_by=gone)) if note.id not in gone]
        successors = {note.id: note.replaced_by for note in notes}
        relinked = {note.id: replace(note, replaced_by=_heir(note, successors)) for note in earlier}
        for note in (without_doubts_by(changes, gone) | relinked).values():
            changes.put(note)
        for id in successors:
            changes.delete(id)
    prompt_queue.purge(note.original or note.text for note in notes)
    warnings = memory.notebook.leftovers(notes) if notes else []
    if earlier:
        listed = ", ".join(note.id for note in earlier[:_REPLACED_SHOWN])
        more = f" and {len(earlier) - _REPLACED_SHOWN} more" if len(earlier) > _REPLACED_SHOWN else ""
        warnings.insert(0, f"The notes that it had replaced stay archived: {listed}{more}. Forget them too if need be.")
    return Forgotten(list(successors), warnings)


def _heir(note: Note, forgotten: Mapping[str, str | None]) -> str | None:
    """The first of a note's successors that stays, so that its history is not cut."""
    heir = note.replaced_by
    for _ in forgotten:  # a file edited by hand can hold a loop
        heir = forgotten.get(heir or "", heir)
    return None if heir in forgotten or heir == note.id else heir
