"""Changes that a person makes by hand. Each is one commit, and returns the steps that undo it."""

from bisect import bisect
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from ..domain.curve import SHORT_LIVED
from ..domain.errors import Conflict
from ..domain.filters import Filter
from ..domain.note import CAPTURED, MAX_TAGS, PROJECT, Note, archived, restored, reviewed, settled
from ..domain.times import whole_second
from ..language.secrets import has_secret
from . import OpenMemory, undo
from .archive import compare_restored, pair_to_replace, replaced
from .notes import named

_DOUBLE_CLICK = timedelta(seconds=10)
_MOST_ID_BYTES = 190_000  # so that the steps that undo an archiving of spent notes fit one request

CHANGES: dict[str, Callable[[Note, datetime], Note]] = {
    "review": lambda note, now: settled(reviewed(note, now, _DOUBLE_CLICK), now),
    "keep": lambda note, now: replace(reviewed(note, now, _DOUBLE_CLICK), confirmed=whole_second(now)),
    "pin": lambda note, _: replace(note, pinned=True),
    "unpin": lambda note, _: replace(note, pinned=False),
    "archive": lambda note, _: archived(note),
    "restore": restored,
}


class Outcome(NamedTuple):
    done: int
    skipped: int
    steps: str  # that undo it
    warnings: Sequence[str] = ()


def change(memory: OpenMemory, verb: str, ids: Sequence[str]) -> Outcome:
    """Notes that are gone are skipped, since the page may be old."""
    with memory.notebook.transaction() as changes:
        now, found = memory.now(), changes.get(ids)
        notes = {id: CHANGES[verb](note, now) for id, note in found.items()}
        steps = undo.put(changes, notes)
    if back := [note for id, note in notes.items() if found[id].archived and not note.archived]:
        compare_restored(memory, back, memory.as_of())
    newly_archived = [note for id, note in notes.items() if note.archived and not found[id].archived]
    warnings = memory.notebook.record_archived(newly_archived, now) if newly_archived else []
    return Outcome(len(found), len(set(ids)) - len(found), steps, warnings)


def archive_spent(memory: OpenMemory) -> Outcome:
    """`skipped` counts those that are left for another go."""
    as_of = memory.as_of()
    if not as_of.is_adaptive:
        raise Conflict("This notebook is on the classic curve, where no note is spent.")
    with memory.notebook.transaction() as changes:
        spent = [note.id for note in changes.scan(Filter(kinds=SHORT_LIVED, band=("fading", as_of)))]
        count = bisect(list(accumulate(len(id) + 1 for id in spent)), _MOST_ID_BYTES)
        steps = undo.put(changes, {id: archived(note) for id, note in changes.get(spent[:count]).items()})
    return Outcome(count, len(spent) - count, steps)


def supersede(memory: OpenMemory, *, old: str, new: str) -> str:
    """Replace a note, and hand on its pin, its importance and the tags that it was given."""
    with memory.notebook.transaction() as changes:
        older, newer = pair_to_replace(changes, old, new)
        changed = replaced(changes, older, newer)
        return undo.put(changes, changed | {new: _inheriting(changed[new], older)})


def reinstate(memory: OpenMemory, id: str) -> str:
    """Turn a replacement round: the replaced note is live again, and takes its successor's place."""
    with memory.notebook.transaction() as changes:
        (note,) = named(changes, [id])
        successor = changes.get([note.replaced_by]).get(note.replaced_by) if note.replaced_by else None
        if successor and successor.replaced_by:
            raise Conflict("The note that replaced this one has since been replaced too. Undo that first.")
        notes = replaced(changes, successor, note) if successor else {}
        return undo.put(changes, notes | {id: restored(note, memory.now())})


def _inheriting(new: Note, old: Note) -> Note:
    given = [] if "tags" in old.inferred else [tag for tag in old.tags if tag != CAPTURED and not has_secret(tag)]
    if given and "tags" in new.inferred:
        # The built-in tags are words of this wording, and the next one is to inherit only those that were given.
        kept = tuple(tag for tag in new.tags if tag == CAPTURED or tag.startswith(PROJECT))
        new = replace(new, tags=kept, inferred=tuple(name for name in new.inferred if name != "tags"))
    return replace(
        new,
        pinned=new.pinned or old.pinned,
        score=max(new.score, old.score),
        tags=tuple(dict.fromkeys([*new.tags, *given]))[:MAX_TAGS],
        category=old.category if new.category == "general" else new.category,
    )
