"""Times, days and errors in the words of the pages."""

import re
from datetime import UTC, date, datetime, tzinfo

from ...api.text import counted
from ...domain.curve import DAY
from ...domain.errors import EbbnoteError, Invalid

# The fields that the pages label otherwise than by their name in the API.
_LABELS = {
    "about": "Day",
    "ends": "Last day",
    "score": "Importance",
    "tz": "Time zone",
    "conversation_days": "Days to keep",
    "q": "Question",
    "status": "Band",
    "sort": "Order",
    "meta": "Metadata",
    "ids": "Selected notes",
    "mentioning": "Word or phrase",
    "since": "From",
    "until": "To",
}

# Each unit takes over at two of itself: "29 hours" says more than "1 day".
_UNITS = (("year", 365.25 * DAY), ("month", 30.44 * DAY), ("day", DAY), ("hour", 3600), ("minute", 60))


def label(field: str) -> str:
    return _LABELS.get(field, field.capitalize())


def problem(error: EbbnoteError) -> str:
    """The error's message, with each field named by its label. A message quotes a field's name in backticks."""
    if not (isinstance(error, Invalid) and error.fields):
        return str(error)
    message = " ".join(f"{label(field)}: {' '.join(causes)}" for field, causes in error.fields.items())
    return re.sub(rf"`({'|'.join(_LABELS)})`", lambda quoted: f"“{label(quoted[1])}”", message)


def relative(time: datetime, now: datetime) -> str:
    seconds = (time - now).total_seconds()
    for unit, length in _UNITS:
        if abs(seconds) >= 2 * length:
            amount = counted(round(abs(seconds) / length), unit)
            return f"in {amount}" if seconds > 0 else f"{amount} ago"
    return "in a moment" if seconds > 0 else "just now"


def moment(time: datetime, zone: tzinfo = UTC) -> str:
    local = time.astimezone(zone)
    return f"{local:%A} {local.day} {local:%B} {local.year}, {local:%H:%M %Z}"


def day(day: date, today: date) -> str:
    year = "" if day.year == today.year else f" {day.year}"
    near = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}
    return near.get((day - today).days, f"{day:%a} {day.day} {day:%b}{year}")
