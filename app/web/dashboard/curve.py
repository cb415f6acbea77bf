"""A note's forgetting curve, laid out in percentages of a drawing's width and height."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...api import replies
from ...domain.curve import ACTIVE_FROM, DAY, DECAYING_FROM
from ...domain.note import MAX_STABILITY, REVIEW_GAIN
from ...domain.times import whole_second

# The time axis counts stabilities, in which every note's curve is the same.
_FADES_AT = -math.log(DECAYING_FROM)
_FLAT_FROM = 5.0  # strength is under 1% from here on, and to draw it all would squeeze the curve into a corner
_AHEAD = 2.2
_STEPS = 48
_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Curve:
    line: str  # SVG points, like the next
    if_reviewed: str
    now: tuple[float, float]
    fading: tuple[float, float]
    fades: datetime
    fades_if_reviewed: datetime
    is_shortened: bool  # whether `now` lies further right than it is drawn
    levels: tuple[float, float]  # where the active and the decaying band end


def curve(note: replies.Note, now: datetime) -> Curve:
    reviewed, stability = note.last_reviewed, note.stability
    elapsed = max(0.0, (now - reviewed).total_seconds()) / DAY / stability
    today = min(elapsed, _FLAT_FROM)
    width = today + _AHEAD
    gain = min(REVIEW_GAIN, MAX_STABILITY / stability)

    def place(time: float, strength: float) -> tuple[float, float]:
        return round(100 * time / width, 2), _height(strength)

    def falling(start: float, slowness: float) -> str:
        times = (start + (width - start) * step / _STEPS for step in range(_STEPS + 1))
        return " ".join("{},{}".format(*place(time, math.exp((start - time) / slowness))) for time in times)

    return Curve(
        line=falling(0, 1),
        if_reviewed=falling(today, gain),
        now=place(today, math.exp(-today)),
        fading=place(_FADES_AT, DECAYING_FROM),
        fades=_fading_time(reviewed, stability),
        fades_if_reviewed=_fading_time(now, stability * gain),
        is_shortened=elapsed > today,
        levels=(_height(ACTIVE_FROM), _height(DECAYING_FROM)),
    )


def _height(strength: float) -> float:
    return round(100 * (1 - strength), 2)


def _fading_time(reviewed: datetime, stability: float) -> datetime:
    return whole_second(reviewed + min(timedelta(days=stability * _FADES_AT), _LAST_DAY - reviewed))
