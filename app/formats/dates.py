"""Dates as people and their tools spell them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from ..domain.times import read_time_or_day
from ..language.vocabulary import MONTH, MONTH_NUMBERS, WEEKDAY
from .text import FileText

DayFirst = Callable[[], bool | None]

_MONTH = rf"(?P<m>{MONTH})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_WEEKDAY = rf"(?:{WEEKDAY}\.?,? )?"
_SPELLINGS = [
    re.compile(rf"(?<![a-z\d]){_WEEKDAY}{spelling}(?!\d)", re.IGNORECASE | re.ASCII)
    for spelling in (
        r"(?P<y>\d{4})[-/._年](?P<m>\d\d?)[-/._月](?P<d>\d\d?)日?",
        rf"{_DAY}[ -](?:of )?{_MONTH},?[ -](?P<y>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<y>\d{{4}})",
        r"(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})",
        r"(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/](?P<y>\d{4})",
    )
]
_YEAR = re.compile(r"\d{4}")
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(:\d\d)?(?:[.,]\d+)? ?([ap]m)? ?(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)
_DAY_FIRST = r"(?<![\d/-])(?:1[3-9]|2\d|3[01])[-/](?:0?\d|1[0-2])[-/]\d{4}"
_MONTH_FIRST = r"(?<![\d/-])(?:0?\d|1[0-2])[-/](?:1[3-9]|2\d|3[01])[-/]\d{4}"

_WRITTEN = r"(?:(?:added|created|learned|logged|noted|observed|recorded|saved|stated|updated|written|as of)(?: on)?:? )"
_DATED = r"(?P<date>[^\n\[\]()*]{8,40}?)"
_STAMPS = [
    re.compile(stamp, re.IGNORECASE)
    for stamp in (
        rf"\A(?:\d+\. )?\**[\[(*]{_WRITTEN}?{_DATED}:?[\])*]\**(?:\s*[.:–—|-])?(?:\s+|\Z)",  # [2025-06-12]. Text
        rf"\A{_WRITTEN}?{_DATED}(?::|\s[–—|-])(?:\s+|\Z)",  # 2025-06-12: Text
        rf"\s[*_]?[\[(]{_WRITTEN}?{_DATED}[\])][*_]?\.?\Z",  # Text (added 2025-06-12)
        rf"\s[–—-] {_WRITTEN}{_DATED}\.?\Z",  # Text - added 2025-06-12
        rf"\A{_DATED}\Z",
    )
]


class Ambiguous(ValueError):
    """A date such as 03/05/2025, with nothing to tell the day from the month."""


def day_comes_first(text: FileText) -> bool | None:
    """What a file's other dates, such as 25/03/2025, say about its ambiguous ones."""
    day_first = bool(text.find(_DAY_FIRST))
    month_first = bool(text.find(_MONTH_FIRST))
    return None if day_first == month_first else day_first


def read_date(value: object, day_first: DayFirst) -> date:
    """Read a whole value as a time or a day, or raise ValueError."""
    if not isinstance(value, str):
        return read_time_or_day(value)
    if len(value) > 100:
        raise ValueError
    value = " ".join(value.split())
    with suppress(ValueError):
        return read_time_or_day(value)
    for spelling in _SPELLINGS:
        if match := spelling.match(value):
            return read_time_or_day(_iso_date(match, day_first) + _iso_time(value[match.end() :]))
    raise ValueError


def find_date(text: str, day_first: DayFirst) -> tuple[date, int, int] | None:
    """A date within a heading or a file's name, and where it starts and ends."""
    if not _YEAR.search(text):
        return None
    for spelling in _SPELLINGS:
        if (match := spelling.search(text)) and "1970" <= match["y"] < "2100":
            iso = _iso_date(match, day_first)
            with suppress(ValueError):
                return read_time_or_day(iso), match.start(), match.end()
    return None


def split_stamp(text: str, day_first: DayFirst) -> tuple[date | None, str]:
    """The date with which a fact was stamped when it was written, and the fact without it."""
    if not _YEAR.search(text):
        return None, text
    for stamp in _STAMPS:
        match = stamp.search(text)
        with suppress(ValueError):
            if match and find_date(match["date"], day_first):
                return read_date(match["date"], day_first), text[: match.start()] + text[match.end() :]
    return None, text


def _iso_date(match: re.Match[str], day_first: DayFirst) -> str:
    if "a" not in match.re.groupindex:
        month = MONTH_NUMBERS.get(match["m"].lower()) or int(match["m"])
        return f"{match['y']}-{month:02}-{int(match['d']):02}"
    first, second = int(match["a"]), int(match["b"])
    may_be_either = first != second and 1 <= first <= 12 and 1 <= second <= 12
    is_day_first = day_first() if may_be_either else first > 12
    if is_day_first is None:
        raise Ambiguous
    day, month = (first, second) if is_day_first else (second, first)
    return f"{match['y']}-{month:02}-{day:02}"


def _iso_time(text: str) -> str:
    if not text:
        return ""
    if not (match := _TIME.fullmatch(text)):
        raise ValueError
    hour, minute, second, half, offset = match.groups("")
    hours = int(hour) % 12 if half else int(hour)
    if half.lower() == "pm":
        hours += 12
    return f"T{hours:02}:{minute}{second}{offset}"
