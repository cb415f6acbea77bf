"""Pages and bands, from one scan of a notebook's lines."""

import heapq
import threading
from collections.abc import Callable

from ...domain.curve import STATUSES, AsOf, Status, decay, status
from ...domain.filters import Filter
from ...domain.lines import from_line
from ...domain.note import Note
from .. import Order, Page, Place
from .contents import numbered

# A scan keeps the interpreter busy. Several at once would finish no sooner, and would crowd out every search.
_scanning = threading.Lock()
# What each order sorts by, falling.
_VALUES: dict[Order, Callable[[Note, AsOf], float]] = {
    "weakest": decay,
    "newest": lambda note, _: note.created.timestamp(),
    "score": lambda note, _: note.score,
    "core": lambda note, _: note.core or 0,
    "doubt": lambda note, _: note.doubt_likelihood or 0,
    "soonest": lambda note, _: -note.about.toordinal() if note.about else 0,
}


def page(lines: list[bytes | None], where: Filter, order: Order, as_of: AsOf, limit: int, after: Place | None) -> Page:
    direction = 1 if order in ("weakest", "soonest") else -1
    with _scanning:
        keys = [(-_VALUES[order](note, as_of), direction * row) for row, note in numbered(lines) if where.matches(note)]
    total = len(keys)
    if after:
        start = (-after.value, direction * after.position)
        keys = [key for key in keys if key > start]
    shown = heapq.nsmallest(limit, keys)
    notes = [from_line(lines[abs(row)] or b"") for _, row in shown]
    if len(keys) <= limit or not shown:
        return Page(notes, total)
    value, row = shown[-1]
    return Page(notes, total, Place(-value, abs(row), notes[-1].id))


def bands(lines: list[bytes | None], where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
    keys: dict[Status, list[tuple[float, float, int]]] = {band: [] for band in STATUSES}
    with _scanning:
        for row, note in numbered(lines):
            if where.matches(note):
                keys[status(note, as_of)].append((-note.score, -decay(note, as_of), row))
    return {
        band: Page([from_line(lines[row] or b"") for *_, row in heapq.nsmallest(limit, members)], len(members))
        for band, members in keys.items()
    }
