"""Reading and writing times. Inside Ebbnote every time is UTC, in whole seconds."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

Clock = Callable[[], datetime]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_BARE_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}", re.ASCII)
# In a URL an unescaped "+" arrives as a space.
_LOST_PLUS = re.compile(r"(?<=T\d\d:\d\d)([:.\d]*) (\d\d:?\d\d)$", re.ASCII)
# A year's room at both ends keeps every later shift of zone or period inside datetime's range.
_YEARS = range(2, 9999)


def utc_now() -> datetime:
    return datetime.now(UTC)


def whole_second(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(microsecond=0)


def write_time(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def read_time(value: object, *, zone: tzinfo = UTC, end_of_day: bool = False) -> datetime:
    """Read ISO 8601, epoch seconds, or a bare date, which is the first or last second of that day in `zone`."""
    try:
        moment = whole_second(_moment(value, zone, end_of_day))
        if moment.year in _YEARS:
            return moment
    except (ValueError, OverflowError):
        pass
    raise ValueError("Not a time. Use ISO 8601 (2025-05-03T09:30:00Z), a date (2025-05-03) or epoch seconds.")


def _moment(value: object, zone: tzinfo, end_of_day: bool) -> datetime:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError
    if not isinstance(value, str):
        return _EPOCH + timedelta(seconds=value)
    text = value.strip().upper()
    if _BARE_DATE.fullmatch(text):
        return datetime.combine(date.fromisoformat(text), time.max if end_of_day else time.min, zone)
    if _NUMBER.fullmatch(text):
        return _EPOCH + timedelta(seconds=float(text))
    moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", text))
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
