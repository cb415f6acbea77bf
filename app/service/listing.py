"""Looking at notes without searching: one with its history, or a page."""

import base64
import math
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo

import msgspec
from msgspec.structs import replace

from ..api import replies
from ..domain.curve import Status
from ..domain.errors import Invalid
from ..domain.filters import Filter, GivenFilter
from ..domain.note import ID, Note
from ..domain.times import whole_second
from ..store import Order, PageEnd, Reader
from . import OpenMemory
from .notes import all_shown, named, shown

# Each step back through a history costs a scan. After this many, one scan of the archived notes finds the rest.
_SHORT_HISTORY = 4


def get_note(memory: OpenMemory, id: str) -> replies.NoteWithHistory:
    """Get a note, and those that it replaced."""
    memory.catch_up()
    (note,), as_of = named(memory.notebook, [id]), memory.as_of()
    history = sorted(_history(memory.notebook, id), key=lambda old: old.stated_at, reverse=True)
    return replies.NoteWithHistory(shown(note, as_of), all_shown(history, as_of))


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
    memory: OpenMemory,
    *,
    where: GivenFilter,
    sort: Order = "weakest",
    status: Status | None = None,
    limit: int = 50,
    cursor: str | None = None,
    now: date | None = None,
    tz: tzinfo | None = None,
) -> replies.NotePage:
    """List notes, a page at a time."""
    memory.catch_up()
    as_of, present = memory.as_of(now, tz), memory.now()
    # Strengths cross as time passes, so every page is ordered as of the first page's time.
    first_page = whole_second(as_of.now), whole_second(present), None
    began, settled, after = _read_cursor(cursor, sort) if cursor else first_page
    then = replace(as_of, now=began)
    wanted = replace(where.in_zone(as_of.zone), band=(status, then) if status else None)
    page = memory.notebook.page(wanted, sort, then, limit, after)
    notes = page.notes
    if sort == "weakest" and after:
        # A note that was reviewed on an earlier page has moved to the end, and is not shown twice.
        notes = notes.filter(lambda note: not settled < note.last_reviewed <= present)
    elif sort == "weakest" and page.next:
        # Times are whole seconds. If no note bears this one yet, a note that comes to bear it has moved too.
        before = settled - timedelta(seconds=1)
        if memory.notebook.page(replace(wanted, reviewed_until=before), "newest", then, 0).total == page.total:
            settled = before
    next = _cursor(sort, began, settled, page.next) if page.next else None
    return replies.NotePage(notes.map(lambda note: shown(note, as_of)), page.total, next)


def _cursor(sort: Order, began: datetime, settled: datetime, place: PageEnd) -> str:
    fields = (sort, int(began.timestamp()), int(settled.timestamp()), place)
    return base64.urlsafe_b64encode(msgspec.json.encode(fields)).decode().rstrip("=")


def _read_cursor(cursor: str, sort: Order) -> tuple[datetime, datetime, PageEnd]:
    try:
        sorted_by, began, settled, place = msgspec.json.decode(
            base64.urlsafe_b64decode(cursor + "=="), type=tuple[str, int, int, PageEnd]
        )
        if sorted_by == sort and math.isfinite(place.value) and 0 <= place.position < 2**63 and ID.fullmatch(place.id):
            return datetime.fromtimestamp(began, UTC), datetime.fromtimestamp(settled, UTC), place
    except (ValueError, OverflowError, OSError, msgspec.DecodeError):
        pass
    raise Invalid.of_fields({"cursor": ["Not the `next` of a page with this `sort`. Start again without a cursor."]})
