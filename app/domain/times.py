"""Reading and writing times. Inside Ebbnote every time is UTC, in whole seconds."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

Clock = Callable[[], datetime]

# A year's room at both ends keeps every later shift of zone or period inside datetime's range.
YEARS = range(2, 9999)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_BARE_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}", re.ASCII)
_YEAR_OR_MONTH = re.compile(r"(?P<year>(?:19|20|21)\d\d)(?:-?(?P<month>0[1-9]|1[0-2]))?", re.ASCII)
# In a URL an unescaped "+" arrives as a space.
_LOST_PLUS = re.compile(r"(?<=T\d\d:\d\d)([:.\d]*) (\d\d:?\d\d)$", re.ASCII)


def utc_now() -> datetime:
    return datetime.now(UTC)


def whole_second(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(microsecond=0)


def write_time(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def zone_named(name: str) -> tzinfo:
    """In any letter case. Raises ValueError."""
    if name.strip().upper() == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except (ValueError, KeyError, OSError, TypeError, ImportError, RecursionError):
        # Listing the zones takes tens of milliseconds, so the exact name is tried first.
        if exact := _zone_names().get(_loosely(name)):
            return ZoneInfo(exact)
    raise ValueError("Not a known time zone. Use an IANA name such as Europe/Lisbon.")


@cache
def _zone_names() -> dict[str, str]:
    return {_loosely(name): name for name in available_timezones()}


def _loosely(name: str) -> str:
    """People type New York with a space, and in a URL the "+" of Etc/GMT+5 arrives as one."""
    return re.sub("[_+]", " ", name.strip().lower())


def read_time(value: object, *, zone: tzinfo = UTC) -> datetime:
    return moment_of(read_time_or_day(value), zone)


def moment_of(given: date, zone: tzinfo, *, end: bool = False) -> datetime:
    """A time as it is, and a bare date as its first second in `zone`, or its last."""
    if isinstance(given, datetime):
        return given
    return whole_second(datetime.combine(given, time.max if end else time.min, zone))


def read_time_or_day(value: object, *, end: bool = False) -> date:
    """Read ISO 8601 or an epoch time as a datetime, and a bare date as a date.

    A year or a month stands for its first day, or with `end` for its last.
    """
    try:
        if (read := _read(value, end)).year in YEARS:
            return read
    except (ValueError, OverflowError):
        pass
    raise ValueError("Not a time. Use ISO 8601 (2025-05-03T09:30:00Z), a date (2025-05-03) or epoch seconds.")


def _read(value: object, end: bool) -> date:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError
    text = str(value).strip().upper()
    if period := _YEAR_OR_MONTH.fullmatch(text.removesuffix(".0")):
        year, month = int(period["year"]), int(period["month"] or (12 if end else 1))
        return date(year, month, calendar.monthrange(year, month)[1] if end else 1)
    if not isinstance(value, str):
        return _from_number(value)
    if _BARE_DATE.fullmatch(text):
        return date.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        return _from_number(float(text))
    moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", text))
    return whole_second(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def _from_number(number: float) -> date:
    if 19_700_101 <= number <= 21_000_101 and number == int(number):
        return date.fromisoformat(str(int(number)))
    # A spreadsheet counts days. As seconds, these numbers would all fall on 1 January 1970.
    if 30_000 < number < 70_000:
        number = round((number - 25_569) * 86_400)
    # Milliseconds and finer: as seconds, they would lie thousands of years ahead.
    unit = next((unit for unit in (10**9, 10**6, 10**3) if 10**8 * unit < number < 10**10 * unit), 1)
    return whole_second(_EPOCH + timedelta(seconds=number / unit))
