"""Filtering and ordering a small notebook by decoding its notes. That takes less time than importing numpy."""

from collections.abc import Collection
from datetime import date, datetime

from ...domain.curve import STATUSES, AsOf, Status, decay, status
from ...domain.filters import Filter
from ...domain.note import Note, repeat_keys
from .. import Order
from .contents import Contents

# For each order: the attribute; its sign in the value that falls; and among equals, the direction of the rows.
ORDERS: dict[Order, tuple[str, int, int]] = {
    "weakest": ("decay", 1, 1),
    "newest": ("created", 1, -1),
    "score": ("score", 1, -1),
    "core": ("core", 1, -1),
    "doubt": ("doubt_likelihood", 1, -1),
    "soonest": ("about", -1, 1),
}


class Listing:
    def __init__(self, contents: Contents) -> None:
        self._notes = {row: contents.at(row) for row in contents.rows.values()}

    def rows(self, where: Filter) -> list[int]:
        return [row for row, note in self._notes.items() if where.matches(note)]

    def projects(self) -> set[str]:
        return {project for note in self._notes.values() if not note.archived for project in note.projects}

    def repeating(self, keys: Collection[str]) -> list[int]:
        return [row for row, note in self._notes.items() if any(key in keys for key in repeat_keys(note))]

    def page(
        self, where: Filter, order: Order, as_of: AsOf, count: int, after: tuple[float, int] | None
    ) -> tuple[list[tuple[float, int]], int]:
        """The value and row of the first `count` that come after that value and row, and how many match in all."""
        name, sign, direction = ORDERS[order]
        keys = sorted((-sign * _value(self._notes[row], name, as_of), direction * row) for row in self.rows(where))
        rest = [key for key in keys if not after or key > (-after[0], direction * after[1])]
        return [(-value, abs(row)) for value, row in rest[:count]], len(keys)

    def bands(self, where: Filter, as_of: AsOf, count: int) -> dict[Status, tuple[list[int], int]]:
        """For each band, its first `count` rows and how many it has."""
        notes = self._notes
        rows = sorted(self.rows(where), key=lambda row: (-notes[row].score, -decay(notes[row], as_of)))
        members = {band: [row for row in rows if status(notes[row], as_of) == band] for band in STATUSES}
        return {band: (rows[:count], len(rows)) for band, rows in members.items()}


def _value(note: Note, name: str, as_of: AsOf) -> float:
    value = decay(note, as_of) if name == "decay" else getattr(note, name) or 0
    if isinstance(value, datetime):
        return value.timestamp()
    return value.toordinal() if isinstance(value, date) else value
