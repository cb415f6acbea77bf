"""Pages and bands, from one scan of a notebook's lines."""

import heapq
import threading
from datetime import datetime

from ...domain.filters import Filter
from ...domain.lines import from_line
from ...domain.note import STATUSES, Status, decay, status
from .. import Order, Page, Place
from .contents import numbered

# A scan keeps the interpreter busy. Several at once would finish no sooner, and would crowd out every search.
_scanning = threading.Lock()


def page(
    lines: list[bytes | None], where: Filter, order: Order, now: datetime, limit: int, after: Place | None
) -> Page:
    direction = 1 if order == "weakest" else -1
    with _scanning:
        keys = [
            (-(decay(note, now) if order == "weakest" else note.created.timestamp()), direction * row)
            for row, note in numbered(lines)
            if where.matches(note)
        ]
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


def bands(lines: list[bytes | None], where: Filter, now: datetime, limit: int) -> dict[Status, Page]:
    keys: dict[Status, list[tuple[float, float, int]]] = {band: [] for band in STATUSES}
    with _scanning:
        for row, note in numbered(lines):
            if where.matches(note):
                keys[status(note, now)].append((-note.score, -decay(note, now), row))
    return {
        band: Page([from_line(lines[row] or b"") for *_, row in heapq.nsmallest(limit, members)], len(members))
        for band, members in keys.items()
    }
