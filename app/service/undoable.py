"""Changes that a person makes by hand. Each is one commit, skips notes that are gone, and says how to undo it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ..domain.curve import SHORT_LIVED
from ..domain.errors import Conflict, Invalid
from ..domain.filters import Filter
from ..domain.note import CAPTURED, MAX_TAGS, PROJECT, Note, archived, has_nul, is_valid, restored, reviewed, settled
from ..domain.secrets import has_secret
from ..domain.times import whole_second
from ..store import Transaction
from . import Memory
from .archive import check_replaceable, replaced
from .doubts import without_doubts_by
from .notes import named

_FIELDS = (
    *("archived", "replaced_by", "pinned", "score", "tags", "inferred", "category", "core"),
    *("last_reviewed", "review_count", "stability", "doubt", "confirmed"),
)
_DOUBLE_CLICK = timedelta(seconds=10)
# What undoes an archiving of spent notes must fit one request.
_MOST_SPENT, _MOST_ID_BYTES = 20_000, 190_000

CHANGES: dict[str, Callable[[Note, datetime], Note]] = {
    "review": lambda note, now: settled(reviewed(note, now, _DOUBLE_CLICK), now),
    "keep": lambda note, now: replace(reviewed(note, now, _DOUBLE_CLICK), confirmed=whole_second(now)),
    "pin": lambda note, _: replace(note, pinned=True),
    "unpin": lambda note, _: replace(note, pinned=False),
    "archive": lambda note, _: archived(note),
    "restore": lambda note, _: restored(note),
}


class Outcome(NamedTuple):
    done: int
    skipped: int = 0
    undo: str = ""  # for `undo`. It holds ids and fields, and no note's text.
    warnings: Sequence[str] = ()


def change(memory: Memory, verb: str, ids: Sequence[str]) -> Outcome:
    with memory.notebook.transaction() as changes:
        now, found = memory.now(), changes.get(ids)
        notes = {id: CHANGES[verb](note, now) for id, note in found.items()}
        newly_archived = {id: note for id, note in notes.items() if note.archived and not found[id].archived}
        steps = _put(changes, without_doubts_by(changes, newly_archived) | notes)
    warnings = memory.notebook.record_archived(list(newly_archived.values()), now) if newly_archived else []
    return Outcome(len(found), len(set(ids)) - len(found), steps, warnings)


def archive_spent(memory: Memory) -> Outcome:
    """`skipped` counts those that are left for another go."""
    as_of = memory.as_of()
    if not as_of.is_adaptive:
        raise Conflict("This notebook is on the classic curve, where no note is spent.")
    with memory.notebook.transaction() as changes:
        spent = [note.id for note in changes.scan(Filter(kinds=SHORT_LIVED, band=("fading", as_of)))]
        sizes = accumulate(len(id) + 1 for id in spent[:_MOST_SPENT])
        found = changes.get(spent[: sum(size <= _MOST_ID_BYTES for size in sizes)])
        notes = {id: archived(note) for id, note in found.items()}
        steps = _put(changes, without_doubts_by(changes, notes) | notes)
    return Outcome(len(notes), len(spent) - len(notes), steps)


def supersede(memory: Memory, *, old: str, new: str) -> Outcome:
    """Replace a note, and hand on its pin, its importance and the tags that it was given."""
    with memory.notebook.transaction() as changes:
        notes = {note.id: note for note in named(changes, [old, new])}
        if old == new or notes[new].archived:
            raise Conflict("That note has been archived since, so it replaces nothing. Restore it first.")
        check_replaceable(notes[old], notes[new])
        changed = replaced(changes, notes[old], notes[new])
        steps = _put(changes, changed | {new: _inheriting(changed[new], notes[old])})
    return Outcome(1, undo=steps)


def reinstate(memory: Memory, id: str) -> Outcome:
    """Turn a replacement round: the replaced note is live again, and takes its successor's place."""
    with memory.notebook.transaction() as changes:
        (note,) = named(changes, [id])
        successor = changes.get([note.replaced_by or ""]).get(note.replaced_by or "")
        if successor and successor.replaced_by:
            raise Conflict("The note that replaced this one has since been replaced too. Undo that first.")
        notes = replaced(changes, successor, note) if successor else {}
        steps = _put(changes, notes | {id: restored(note)})
    return Outcome(1, undo=steps)


def undo(memory: Memory, steps: str) -> Outcome:
    """A note is skipped if it is gone, or if the same fields have changed again."""
    try:
        groups = msgspec.json.decode(steps, type=list[tuple[dict[str, Any], dict[str, Any], str]])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Invalid("This is not a change that can be undone.") from None
    wanted = {id: (before, after) for before, after, ids in groups for id in ids.split()}
    with memory.notebook.transaction() as changes:
        found = changes.get(list(wanted)).values()
        notes = [_with(note, wanted[note.id][0]) for note in found if wanted[note.id][1].items() <= _of(note).items()]
        newer = changes.get([note.doubt.by for note in notes if note.doubt]) | {note.id: note for note in notes}
        gone = {note.id for note in notes if note.archived}
        for note in (*without_doubts_by(changes, gone).values(), *notes):
            is_open = note.doubt and note.doubt.by in newer and not newer[note.doubt.by].archived
            changes.put(note if is_open else replace(note, doubt=None))
    return Outcome(len(notes), len(wanted) - len(notes))


def _inheriting(new: Note, old: Note) -> Note:
    given = [] if "tags" in old.inferred else [tag for tag in old.tags if tag != CAPTURED and not has_secret(tag)]
    # The built-in tags are words of this wording, and the next one is to inherit only those that were given.
    is_inferred = given and "tags" in new.inferred
    own = [tag for tag in new.tags if not is_inferred or tag == CAPTURED or tag.startswith(PROJECT)]
    return replace(
        new,
        pinned=new.pinned or old.pinned,
        score=max(new.score, old.score),
        tags=tuple(dict.fromkeys([*own, *given]))[:MAX_TAGS],
        inferred=tuple(name for name in new.inferred if not (given and name == "tags")),
        category=old.category if new.category == "general" else new.category,
    )


def _put(changes: Transaction, notes: dict[str, Note]) -> str:
    """Return the steps that undo it: the changed fields before and after, with the ids of the notes that share them."""
    groups: dict[bytes, list[str]] = {}
    for id, old in changes.get(list(notes)).items():
        if names := [name for name in _FIELDS if getattr(old, name) != getattr(notes[id], name)]:
            groups.setdefault(msgspec.json.encode([_of(old, names), _of(notes[id], names)]), []).append(id)
            changes.put(notes[id])
    steps = [[*msgspec.json.decode(fields), " ".join(ids)] for fields, ids in groups.items()]
    return msgspec.json.encode(steps).decode() if steps else ""


def _of(note: Note, names: Iterable[str] = _FIELDS) -> dict[str, Any]:
    return dict(msgspec.json.decode(msgspec.json.encode({name: getattr(note, name) for name in names})))


def _with(note: Note, fields: dict[str, Any]) -> Note:
    written = msgspec.json.encode(msgspec.to_builtins(note) | {n: fields[n] for n in _FIELDS if n in fields})
    try:
        if is_valid(reverted := msgspec.json.decode(written, type=Note)) and not has_nul(written):
            return reverted
    except msgspec.DecodeError:
        pass
    raise Invalid("This is not a change that can be undone.")
