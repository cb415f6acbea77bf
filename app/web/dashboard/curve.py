"""A note's forgetting on the curve in force, laid out in percentages of a drawing's width and height."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...domain.curve import ACTIVE_FROM, DAY, DECAYING_FROM, AsOf, fades_from, stability
from ...domain.note import Note, reviewed
from ...domain.times import whole_second

# The time axis counts stabilities, in which every note's curve is the same.
_FADES_AT = -math.log(DECAYING_FROM)
_FLAT_FROM = 5.0  # strength is under 1% from here on, and to draw it all would squeeze the curve into a corner
_MOST_HELD = 3.0  # the most that is drawn of a plan's time at full strength
_AHEAD = 2.2  # how far the drawing goes past today
_STEPS = 48
_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Curve:
    line: str  # SVG points
    if_reviewed: str  # SVG points
    now: tuple[float, float]
    fading: tuple[float, float]
    fades: datetime
    fades_if_reviewed: datetime
    is_shortened: bool  # whether some of the time is drawn shorter than it is
    levels: tuple[float, float]  # where the active and the decaying band end
    stability: float  # in days, on the curve in force
    is_held: bool  # whether it is a plan that stays at full strength for now


def curve(note: Note, as_of: AsOf) -> Curve:
    start, days, after = fades_from(note, as_of), stability(note, as_of), reviewed(note, as_of.now)
    held, elapsed = ((time - note.last_reviewed).total_seconds() / DAY / days for time in (start, as_of.now))
    level = min(held, _MOST_HELD)  # how long the line is drawn at full strength
    today = level + min(elapsed - held, _FLAT_FROM) if elapsed >= held else level * max(0, elapsed) / (held or 1)
    width = max(today, level) + _AHEAD

    def place(time: float, strength: float) -> tuple[float, float]:
        return round(100 * time / width, 2), _height(strength)

    def falling(first: float, slowness: float) -> str:
        top = max(first, level)
        times = (top + (width - top) * step / _STEPS for step in range(_STEPS + 1))
        points = [place(first, 1), *(place(time, math.exp((top - time) / slowness)) for time in times)]
        return " ".join(f"{x},{y}" for x, y in points)

    return Curve(
        line=falling(0, 1),
        if_reviewed=falling(today, stability(after, as_of) / days),
        now=place(today, math.exp(min(0, level - today))),
        fading=place(level + _FADES_AT, DECAYING_FROM),
        fades=_fading_time(start, days),
        fades_if_reviewed=_fading_time(fades_from(after, as_of), stability(after, as_of)),
        is_shortened=held > level or elapsed - held > _FLAT_FROM,
        levels=(_height(ACTIVE_FROM), _height(DECAYING_FROM)),
        stability=days,
        is_held=start > max(as_of.now, note.last_reviewed),
    )


def _height(strength: float) -> float:
    return round(100 * (1 - strength), 2)


def _fading_time(start: datetime, days: float) -> datetime:
    return whole_second(start + min(timedelta(days=days * _FADES_AT), _LAST_DAY - start))
