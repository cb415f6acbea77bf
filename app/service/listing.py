"""Looking at notes without searching: one with its history, or a page."""

import base64
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from ..api import replies
from ..domain.errors import Invalid
from ..domain.filters import Filter
from ..domain.note import ID, Note, Status
from ..domain.times import read_time, whole_second
from ..store import Order, Place, Reader
from . import Memory
from .notes import all_shown, named, shown

# Each step back through a history costs a scan. After this many, one scan of the archived notes finds the rest.
_SHORT_HISTORY = 4


def look_up(memory: Memory, ids: Sequence[str]) -> list[replies.Note]:
    """The notes alone. Their history would cost a scan of the notebook."""
    return all_shown(named(memory.notebook, ids), memory.now())


def get_note(memory: Memory, id: str) -> replies.NoteWithHistory:
    (note,) = named(memory.notebook, [id])
    history = sorted(_history(memory.notebook, id), key=lambda old: (old.last_stated, old.stated_ms), reverse=True)
    return replies.NoteWithHistory(shown(note, memory.now()), all_shown(history, memory.now()))


def _history(notebook: Reader, id: str) -> Iterator[Note]:
    replacers, steps = [id], 0
    while replacers:
        if steps < _SHORT_HISTORY:
            replaced = _by_replacer(notebook.scan(Filter(archived=None, replaced_by=frozenset(replacers))))
        elif steps == _SHORT_HISTORY:
            replaced = _by_replacer(notebook.scan(Filter(archived=True)))  # this serves every later step too
        # A file edited by hand can hold a loop.
        earlier = [old for replacer in replacers for old in reversed(replaced.get(replacer, [])) if old.id != id]
        yield from earlier
        replacers, steps = [old.id for old in earlier], steps + 1


def _by_replacer(notes: Iterable[Note]) -> dict[str, list[Note]]:
    replaced: dict[str, list[Note]] = {}
    for note in notes:
        if note.replaced_by:
            replaced.setdefault(note.replaced_by, []).append(note)
    return replaced


def list_notes(
    memory: Memory,
    *,
    where: Filter,
    sort: Order = "weakest",
    status: Status | None = None,
    limit: int = 50,
    cursor: str | None = None,
) -> replies.NotePage:
    now = memory.now()
    # Strengths cross as time passes, so every page is ordered as of the first page's time.
    began, settled, after = _read_cursor(cursor, sort) if cursor else (whole_second(now), whole_second(now), None)
    where = replace(where, band=(status, began)) if status else where
    page = memory.notebook.page(where, sort, began, limit, after)
    notes = page.notes
    if sort == "weakest" and after:
        # A note that was reviewed on an earlier page has moved to the end, and is not shown twice.
        notes = [note for note in notes if not settled < note.last_reviewed <= now]
    elif sort == "weakest" and page.next:
        # Times are whole seconds. If no note bears this one yet, a note that comes to bear it has moved too.
        before = began - timedelta(seconds=1)
        if memory.notebook.page(replace(where, reviewed_until=before), "newest", began, 1).total == page.total:
            settled = before
    next = _cursor(sort, began, settled, page.next) if page.next else None
    return replies.NotePage(all_shown(notes, now), page.total, next)


def _cursor(sort: Order, began: datetime, settled: datetime, place: Place) -> str:
    fields = (sort, int(began.timestamp()), int(settled.timestamp()), place)
    return base64.urlsafe_b64encode(msgspec.json.encode(fields)).decode().rstrip("=")


def _read_cursor(cursor: str, sort: Order) -> tuple[datetime, datetime, Place]:
    try:
        sorted_by, began, settled, place = msgspec.json.decode(
            base64.urlsafe_b64decode(cursor + "=="), type=tuple[str, int, int, Place]
        )
        if sorted_by == sort and math.isfinite(place.value) and 0 <= place.position < 2**63 and ID.fullmatch(place.id):
            return read_time(began), read_time(settled), place
    except (ValueError, msgspec.DecodeError):
        pass
    raise Invalid.of_fields({"cursor": ["Not the `next` of a page with this `sort`. Start again without a cursor."]})
