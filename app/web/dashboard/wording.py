"""Times and counts as people say them."""

from datetime import datetime

from ...api.text import counted
from ...domain.curve import DAY

# Each unit takes over at two of itself: "29 hours" says more than "1 day".
_UNITS = (("year", 365.25 * DAY), ("month", 30.44 * DAY), ("day", DAY), ("hour", 3600), ("minute", 60))


def number(value: float) -> str:
    return f"{value:,}"


def relative(time: datetime, now: datetime) -> str:
    seconds = (time - now).total_seconds()
    for unit, length in _UNITS:
        if abs(seconds) >= 2 * length:
            amount = counted(round(abs(seconds) / length), unit)
            return f"in {amount}" if seconds > 0 else f"{amount} ago"
    return "in a moment" if seconds > 0 else "just now"


def day(moment: datetime) -> str:
    return f"{moment:%A} {moment.day} {moment:%B} {moment.year}, {moment:%H:%M} UTC"
