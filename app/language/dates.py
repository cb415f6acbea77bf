"""The days that English text names. Weeks start on Monday."""

import calendar
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

from . import date_patterns as written
from .vocabulary import MONTH, MONTH_NUMBERS, WEEKDAY, WEEKDAY_NUMBERS

Days = tuple[date, date]  # the first and the last
Form = Literal["date", "month", "ordinal", "holiday", "weekday", "near", "count", "unit"]

_DAYS_IN = {"day": 1, "night": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "year": 12}
_STEPS = {"": 0, "this": 0, "next": 1, "coming": 1, "this coming": 1, "last": -1, "previous": -1, "past": -1}
_JUST_GONE_BY = timedelta(days=45)  # such a date is that one, and not next year's


class Mention(NamedTuple):
    first: date
    last: date
    form: Form
    start: int  # its place in the text
    end: int

    def words_before(self, text: str) -> str:
        return text[max(self.start - 40, 0) : self.start].lower()


def shifted(day: date, amount: int, unit: str) -> date:
    if unit in _DAYS_IN:
        return day + timedelta(amount * _DAYS_IN[unit])
    years, month = divmod(day.month - 1 + amount * _MONTHS_IN[unit], 12)
    first = date(day.year + years, month + 1, 1)
    return first.replace(day=min(day.day, _whole(first, "month")[1].day))


def amount_range(amount: str) -> tuple[int, int]:
    """The least and the most that a number or a word such as "few" may mean."""
    if amount == "few":
        return 2, 5
    number = int(amount) if amount.isdigit() else written.AMOUNTS[amount]
    return number, number


def _whole(day: date, unit: str) -> Days:
    """The week, month or year that holds the day. For any other unit, the day itself."""
    if unit == "week":
        return day - timedelta(day.weekday()), day + timedelta(6 - day.weekday())
    if unit == "month":
        return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
    if unit == "year":
        return date(day.year, 1, 1), date(day.year, 12, 31)
    return day, day


def _part_of(day: date, unit: str, part: str) -> Days:
    first, last = _whole(day, unit)
    third = timedelta((last - first).days // 3)
    if part in ("early", "start", "beginning"):
        return first, first + third
    if part in ("mid", "middle"):
        return first + third, last - third
    if part == "late":
        return last - third, last
    if part == "end":
        deadline = first + timedelta(calendar.FRIDAY) if unit == "week" else last
        return deadline, deadline
    return first, last


def _in_each(months: Iterable[date], day: str, last: str) -> Iterator[Days]:
    """The days from `day` to `last`, in those of the months that have them."""
    for month in months:
        with suppress(ValueError):
            start, end = month.replace(day=int(day)), month.replace(day=int(last or day))
            yield start if start <= end else shifted(start, -1, "month"), end  # "28-3 Jan" starts in December


def _nearest(options: Iterable[Days], today: date, ahead: bool) -> Days:
    """The next that is not over, or the latest that has begun. Raises ValueError if there are no options."""
    return min(options, key=lambda days: (days[1] < today if ahead else days[0] > today, abs(days[0] - today)))


class _Reader(NamedTuple):
    """Each method takes the named groups of some patterns in date_patterns.py, and gives the days that they mean."""

    today: date
    ahead: bool

    def _in_near_years(self, month: str, year: str) -> list[date]:
        years = [int(year)] if year else range(self.today.year - 1, self.today.year + 2)
        return [date(each, MONTH_NUMBERS.get(month) or int(month), 1) for each in years]

    def day_of_month(self, day: str, month: str, last: str = "", year: str = "") -> Days:
        since = self.today - _JUST_GONE_BY if self.ahead else self.today
        return _nearest(_in_each(self._in_near_years(month, year), day, last), since, self.ahead)

    def numeric(self, a: str, mark: str, b: str, year: str = "") -> Days:
        """6/12 is in June or in December, whichever is nearer. With full stops, the day comes first."""
        options = []
        for day, month in [(a, b)] if mark == "." else [(a, b), (b, a)]:
            with suppress(ValueError):
                options.append(self.day_of_month(day, month, year=f"20{year}" if len(year) == 2 else year))
        return _nearest(options, self.today, self.ahead)

    def ordinal(self, day: str, last: str = "", which: str = "") -> Days:
        steps = [_STEPS[which]] if which else range(-2, 3)
        months = [shifted(self.today, step, "month") for step in steps]
        return _nearest(_in_each(months, day, last), self.today, self.ahead)

    def holiday(self, name: str) -> Days:
        day, month = written.HOLIDAYS[re.sub("['’]", "", name)].split()
        return self.day_of_month(day, month)

    def month(self, month: str, year: str = "", which: str = "", part: str = "") -> Days:
        months, ahead = self._in_near_years(month, year), self.ahead
        if _STEPS[which]:  # "last March" and "next March" are never this month
            months = [first for first in months if first != self.today.replace(day=1)]
            ahead = _STEPS[which] > 0
        return _nearest([_part_of(first, "month", part) for first in months], self.today, ahead)

    def year(self, year: str) -> Days:
        return _whole(date(int(year), 1, 1), "year")

    def near(self, name: str) -> Days:
        return _whole(self.today + timedelta(written.NEAR_DAYS[name]), "day")

    def weekday(self, weekday: str, which: str = "", week: str = "") -> Days:
        """It is the one in some seven days, and `start` is how far from today those begin."""
        if which == "next" or week:
            start = 7 * _STEPS[which] - self.today.weekday()
        elif _STEPS[which] > 0 or (self.ahead and not _STEPS[which]):
            start = 0 if which == "this" or weekday == "weekend" else 1
        elif which == "this":
            start = -5 if weekday == "weekend" else -6  # on a Saturday, this weekend ends tomorrow
        else:
            start = -7
        earliest = self.today + timedelta(start)
        day = earliest + timedelta((WEEKDAY_NUMBERS.get(weekday, calendar.SUNDAY) - earliest.weekday()) % 7)
        return day - timedelta(1) if weekday == "weekend" else day, day

    def later(self, unit: str, amount: str = "1", weekday: str = "", tomorrow: str = "") -> Days:
        start = self.today + timedelta(1 if tomorrow else 0)
        if weekday:
            start, _ = _Reader(self.today, ahead=True).weekday(weekday)
        least, most = amount_range(amount)
        return shifted(start, least, unit), shifted(start, most, unit)

    def ago(self, amount: str, unit: str) -> Days:
        least, most = amount_range(amount)
        return _whole(shifted(self.today, -most, unit), unit)[0], _whole(shifted(self.today, -least, unit), unit)[1]

    def within(self, which: str, unit: str, amount: str = "1") -> Days:
        other_end = shifted(self.today, _STEPS[which] * amount_range(amount)[1], unit)
        return min(self.today, other_end), max(self.today, other_end)

    def unit(self, unit: str, which: str = "", part: str = "", after_next: str = "") -> Days:
        return _part_of(shifted(self.today, 2 if after_next else _STEPS[which], unit), unit, part)


# The forms stand under a hint. Most texts have none of the hints, and are spared compiling and trying the patterns.
_FORMS: dict[re.Pattern[str], list[tuple[Form, Callable[..., Days], list[str]]]] = {
    re.compile(r"\d[-/.]\d"): [
        ("date", _Reader.day_of_month, [written.YEAR_FIRST]),
        ("date", _Reader.numeric, [written.YEAR_LAST, written.SLASHED_AFTER_ON, written.SLASHED_BEFORE_TIME]),
    ],
    re.compile(rf"\b{MONTH}\b|\d[a-z]"): [
        ("date", _Reader.day_of_month, [written.DAY_THEN_MONTH, written.MONTH_THEN_DAY]),
        ("month", _Reader.month, [written.MONTH_AND_YEAR, written.MONTH_ALONE]),
    ],
    re.compile(r"\d(?:st|nd|rd|th)"): [("ordinal", _Reader.ordinal, [written.ORDINAL_ALONE])],
    re.compile(r"(?:19|20)\d\d"): [("month", _Reader.year, [written.YEAR_ALONE])],
    re.compile(r"christmas|boxing|hallow|new year|nye|valent"): [("holiday", _Reader.holiday, [written.HOLIDAY])],
    re.compile(r"(?:to|yester)day|night|tonite|tom+o|tmr|eod|this [mae]"): [("near", _Reader.near, [written.NEAR_DAY])],
    re.compile(rf"\b(?:{WEEKDAY}|weekend)\b"): [
        ("weekday", _Reader.weekday, [written.WEEKDAY_ALONE, written.WEEKDAY_THEN_WEEK, written.WEEK_THEN_WEEKDAY]),
        ("weekday", _Reader.weekday, [written.WEEKEND]),
        ("count", _Reader.later, [written.WEEKS_FROM_WEEKDAY, written.FRIDAY_WEEK]),
    ],
    re.compile(r"\b(?:day|night|week|fortnight|month|year)"): [
        ("count", _Reader.later, [written.IN_SOME_DAYS, written.SOME_DAYS_FROM_NOW]),
        ("count", _Reader.ago, [written.SOME_DAYS_AGO]),
        ("unit", _Reader.within, [written.LAST_FEW_DAYS, written.IN_THE_LAST_WEEK]),
        ("unit", _Reader.unit, [written.NEXT_WEEK, written.END_OF_WEEK, written.MONTH_END_OR_AFTER_NEXT]),
    ],
}
_RECURS = re.compile(r"\b(?:every|each|other|alternate|black|good|cyber|(?:every|each) \w+(?: and|,)?) $")
_JOINS = re.compile(rf"(?: (?:morning|afternoon|evening|night))?(?:{written.TO}| and )", re.I)
_COMES_AGAIN_AFTER = {"weekday": "week", "ordinal": "month", "date": "year"}
MOVED = re.compile(
    r"\b(?:mov(?:ed|es)|pushed|postponed|rescheduled|rebooked|changed|shifted|slipped|delayed|extended|forward)\b", re.I
)


def mentions(text: str, today: date, *, ahead: bool) -> list[Mention]:
    """In the order of the text, which has single spaces. `ahead` says which Friday or which March is meant."""
    kept: list[Mention] = []
    read_to = 0  # of two that overlap, the one that starts first counts, or else the longer
    for mention in sorted(_every_mention(text, _Reader(today, ahead)), key=lambda one: (one.start, -one.end)):
        if mention.start >= read_to and not _RECURS.search(mention.words_before(text)):
            if kept and (span := _span(text, kept[-1], mention)):
                kept[-1] = span
            else:
                kept.append(mention)
        read_to = max(read_to, mention.end)
    return kept


def _every_mention(text: str, reader: _Reader) -> Iterator[Mention]:
    lowered = text.lower()
    hinted = [row for hint, rows in _FORMS.items() if hint.search(lowered) for row in rows]
    for form, read, patterns in hinted:
        for pattern in patterns:
            for match in _as_whole_words(pattern).finditer(text):
                groups = {name: part.lower() for name, part in match.groupdict().items() if part}
                with suppress(ValueError, OverflowError):  # 31 February, or 9999 years ago
                    yield Mention(*read(reader, **groups), form, *match.span())


@cache
def _as_whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/#$£€])(?<!\d[.:])(?:{pattern})(?!\w)", re.I | re.ASCII)


def _span(text: str, one: Mention, other: Mention) -> Mention | None:
    """The two as one, if they are "Friday to Monday". Not if something "moved from Friday to Monday"."""
    joint, before = _JOINS.fullmatch(text, one.end, other.start), one.words_before(text)
    if not joint or MOVED.search(before):
        return None
    last = other.last
    if last < one.first and other.form in _COMES_AGAIN_AFTER:
        with suppress(ValueError, OverflowError):
            last = shifted(last, 1, _COMES_AGAIN_AFTER[other.form])
    is_list = "and" in joint[0] and not before.endswith("between ") and (last - one.last).days != 1
    return None if is_list or last < one.first else one._replace(last=last, end=other.end)
