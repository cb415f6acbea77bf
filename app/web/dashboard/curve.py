"""A note's forgetting on the curve in force, laid out in percentages of a drawing's width and height."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from ...domain.curve import ACTIVE_FROM, DAY, DECAYING_FROM, AsOf, fades_from, stability
from ...domain.note import Note, reviewed
from ...domain.times import whole_second

# The time axis counts stabilities, in which every note's curve is the same.
_FADES_AT = -math.log(DECAYING_FROM)
_MOST_FALLEN = 5.0  # strength is under 1% from here on, and to draw it all would squeeze the curve into a corner
_MOST_HELD = 3.0  # the most that is drawn of a plan's time at full strength
_AHEAD = 2.2  # how far the drawing goes past today
_STEPS = 48
_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC)


def plot(note: Note, as_of: AsOf) -> dict[str, Any]:
    """What curve.html draws."""
    start = fades_from(note, as_of)
    days = stability(note, as_of)
    held = (start - note.last_reviewed).total_seconds() / DAY / days
    fallen = (as_of.now - start).total_seconds() / DAY / days  # negative while it is held
    flat = min(held, _MOST_HELD)  # how long the line is drawn at full strength
    is_held = held > 0 and fallen < 0  # a plan that stays at full strength for now
    today = max(0, flat * (1 + fallen / held) if is_held else flat + min(fallen, _MOST_FALLEN))
    width = max(today, flat) + _AHEAD

    def place(time: float, strength: float) -> tuple[float, float]:
        return round(100 * time / width, 2), _height(strength)

    def falling(first: float, slowness: float) -> str:
        """A line's SVG points."""
        top = max(first, flat)
        times = (top + (width - top) * step / _STEPS for step in range(_STEPS + 1))
        points = [place(first, 1), *(place(time, math.exp((top - time) / slowness)) for time in times)]
        return " ".join(f"{x},{y}" for x, y in points)

    after = reviewed(note, as_of.now)
    return {
        "line": falling(0, 1),
        "if_reviewed": falling(today, stability(after, as_of) / days),
        "now": place(today, math.exp(min(0, flat - today))),
        "fading": place(flat + _FADES_AT, DECAYING_FROM),
        "fades": _fading_time(note, as_of),
        "fades_if_reviewed": _fading_time(after, as_of),
        "is_shortened": held > _MOST_HELD or fallen > _MOST_FALLEN,  # some time is drawn shorter than it is
        "levels": (_height(ACTIVE_FROM), _height(DECAYING_FROM)),
        "stability": days,
        "is_held": is_held,
    }


def _height(strength: float) -> float:
    return round(100 * (1 - strength), 2)


def _fading_time(note: Note, as_of: AsOf) -> datetime:
    start = fades_from(note, as_of)
    falls_for = timedelta(days=stability(note, as_of) * _FADES_AT)
    return whole_second(start + min(falls_for, _LAST_DAY - start))
