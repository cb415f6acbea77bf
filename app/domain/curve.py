"""How strong a note is, on either of a notebook's curves."""

import math
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from .note import Kind, Note
from .times import zone_named

Curve = Literal["classic", "adaptive"]
Status = Literal["active", "decaying", "fading"]
CURVES: tuple[Curve, ...] = get_args(Curve)
STATUSES: tuple[Status, ...] = get_args(Status)

ACTIVE_FROM = 0.7
DECAYING_FROM = 0.3
LEAST_STABILITY = 1e-200  # dividing by less could overflow
DAY = 86_400
LASTING_GAIN, PASSING_GAIN = 180, 3  # on the adaptive curve
MAX_CONVERSATION_DAYS = 36_500
SHORT_LIVED: frozenset[Kind] = frozenset(["plan", "passing"])


class NotebookSettings(Struct, frozen=True, forbid_unknown_fields=True):
    curve: Curve = "adaptive"
    tz: str = "UTC"
    conversation_days: Annotated[int, Meta(ge=1, le=MAX_CONVERSATION_DAYS)] | None = None  # None keeps them for ever

    def __post_init__(self) -> None:
        zone_named(self.tz)


class AsOf(Struct, frozen=True):
    """The moment, curve and zone by which strengths and days are reckoned."""

    now: datetime
    curve: Curve = "classic"
    zone: tzinfo = UTC

    @classmethod
    def of(cls, settings: NotebookSettings | None, now: datetime, zone: tzinfo | None = None) -> "AsOf":
        settings = settings or NotebookSettings()
        return cls(now, settings.curve, zone or zone_named(settings.tz))

    @property
    def is_adaptive(self) -> bool:
        return self.curve == "adaptive"

    @property
    def today(self) -> date:
        return self.day_of(self.now)

    @property
    def utc_offset(self) -> timedelta:
        return self.now.astimezone(self.zone).utcoffset() or timedelta(0)

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


def fades_from(note: Note, as_of: AsOf) -> datetime:
    """The last moment of full strength."""
    if as_of.is_adaptive and note.kind == "plan" and note.last_day:
        # With today's offset, so that a database needs no table of zones to agree.
        day_ends = datetime.combine(note.last_day, time.min, UTC) + timedelta(days=1) - as_of.utc_offset
        return max(note.last_reviewed, day_ends)
    return note.last_reviewed


def gain(curve: Curve, kind: Kind, about: date | None) -> int:
    """What the curve multiplies a note's stored stability by."""
    if curve == "classic":
        return 1
    return LASTING_GAIN if kind == "lasting" or (kind == "plan" and about is None) else PASSING_GAIN


def stability(note: Note, as_of: AsOf) -> float:
    """In days, on the curve in force."""
    return max(note.stability, LEAST_STABILITY) * gain(as_of.curve, note.kind, note.about)


def decay(note: Note, as_of: AsOf) -> float:
    """The curve's exponent. It still tells old notes apart when their strengths have rounded to zero."""
    if note.pinned:
        return 0.0
    # A machine that wakes from suspension may believe for a while that it is earlier than the last review.
    return max(0.0, (as_of.now - fades_from(note, as_of)).total_seconds()) / DAY / stability(note, as_of)


def strength(note: Note, as_of: AsOf) -> float:
    return math.exp(-decay(note, as_of))


def status(note: Note, as_of: AsOf) -> Status:
    value = strength(note, as_of)
    if value >= ACTIVE_FROM:
        return "active"
    return "decaying" if value >= DECAYING_FROM else "fading"


def is_spent(note: Note, as_of: AsOf) -> bool:
    return as_of.is_adaptive and note.kind in SHORT_LIVED and status(note, as_of) == "fading"
