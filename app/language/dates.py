"""The days that English text names: a plan's day in a note, or a period in a question. Weeks start on Monday."""

import calendar
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

from . import date_patterns as written
from .date_patterns import MONTHS as MONTHS
from .date_patterns import WEEKDAYS as WEEKDAYS

Days = tuple[date, date]  # the first and the last
Form = Literal["date", "month", "ordinal", "holiday", "weekday", "near", "count", "unit"]
_Parts = dict[str, str]


class Mention(NamedTuple):
    first: date
    last: date
    form: Form
    start: int
    end: int


_DAYS_IN = {"day": 1, "night": 1, "week": 7, "fortnight": 14}
_STEPS = {"next": 1, "coming": 1, "this coming": 1, "last": -1, "previous": -1}


def _shifted(day: date, amount: int, unit: str) -> date:
    if unit in _DAYS_IN:
        return day + timedelta(amount * _DAYS_IN[unit])
    year, month = divmod(day.year * 12 + day.month - 1 + amount * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _whole(day: date, unit: str, part: str = "") -> Days:
    """The day, week, month or year that holds `day`, or a part of it such as its end."""
    first = last = day
    if unit == "week":
        first, last = day - timedelta(day.weekday()), day + timedelta(6 - day.weekday())
    elif unit == "month":
        first, last = day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
    elif unit == "year":
        first, last = date(day.year, 1, 1), date(day.year, 12, 31)
    if part == "end":
        return (last - timedelta(2 * (unit == "week")),) * 2  # a deadline's week ends on Friday
    third = timedelta((last - first).days // 3)
    if part in ("mid", "middle"):
        return first + third, last - third
    return (last - third, last) if part == "late" else (first, first + third) if part else (first, last)


def _nearest(options: list[Days], today: date, ahead: bool) -> Days:
    """The next that is not over, or the latest that has begun."""
    return min(options, key=lambda days: (days[1] < today if ahead else days[0] > today, abs(days[0] - today)))


def _calendar(parts: _Parts, today: date, ahead: bool) -> Days:
    name = parts["month"]
    month = int(name) if name.isdigit() else [full[:3] for full in MONTHS].index(name[:3]) + 1
    step, options = _STEPS.get(parts.get("which", ""), 0), []
    for year in [int(parts["year"])] if "year" in parts else range(today.year - 1, today.year + 2):
        with suppress(ValueError):  # 29 February is not in every year
            first = date(year, month, int(parts.get("day", 1)))
            if "day" in parts:
                last = first.replace(day=int(parts.get("last", first.day)))
                options.append((first if first <= last else _shifted(first, -1, "month"), last))
            elif not step or (year, month) != (today.year, today.month):  # "last March" is never this month
                options.append(_whole(first, "month", parts.get("part", "")))
    # A date that has only just gone by is that one, and not next year's.
    since = today - timedelta(45) if ahead and "day" in parts else today
    return _nearest(options, since, step > 0 if step else ahead)


def _numeric(parts: _Parts, today: date, ahead: bool) -> Days:
    """6/12 is in June or in December, whichever is nearer. With full stops, the day comes first."""
    year = {"year": f"20{parts['year'][-2:]}"} if "year" in parts else {}
    options = []
    for day, month in [(parts["a"], parts["b"]), (parts["b"], parts["a"])][: 1 if parts["mark"] == "." else 2]:
        with suppress(ValueError):
            options.append(_calendar(year | {"day": day, "month": month}, today, ahead))
    return _nearest(options, today, ahead)


def _ordinal(parts: _Parts, today: date, ahead: bool) -> Days:
    options = []
    for step in [_STEPS.get(parts["which"], 0)] if "which" in parts else range(-2, 3):
        with suppress(ValueError):
            month = _shifted(today, step, "month")
            options.append(_calendar(parts | {"month": str(month.month), "year": str(month.year)}, today, ahead))
    return _nearest(options, today, ahead)


def _holiday(parts: _Parts, today: date, ahead: bool) -> Days:
    month, day = written.HOLIDAYS[re.sub(r"(?<=r|e)['’]?s ", "'s ", parts["name"])]
    return _calendar({"month": str(month), "day": str(day)}, today, ahead)


def _weekday(parts: _Parts, today: date, ahead: bool) -> Days:
    is_weekend, which = parts["weekday"] == "weekend", parts.get("which", "")
    weekday = 6 if is_weekend else [name[:3] for name in WEEKDAYS].index(parts["weekday"][:3])
    days = weekday - today.weekday()
    if which == "next" or "week" in parts:
        days += 7 * _STEPS.get(which, 0)
    elif which in ("last", "previous") or not (ahead or "coming" in which):
        days = -(-days % 7 or 7 * (which != "this"))
        days += 7 * (is_weekend and which == "this" and days == -6)  # its Saturday is today
    else:
        days = days % 7 or 7 * (which != "this" and not is_weekend)
    day = today + timedelta(days)
    return day - timedelta(is_weekend), day


def _amount(parts: _Parts) -> int:
    word = parts.get("amount", "1")
    return int(word) if word.isdigit() else written.AMOUNTS.get(word, 5)  # "a few" is two to five


def _near(parts: _Parts, today: date, ahead: bool) -> Days:
    return (today + timedelta(written.NEAR_DAYS[parts["near"]]),) * 2


def _later(parts: _Parts, today: date, ahead: bool) -> Days:
    start = _weekday(parts, today, True)[0] if "weekday" in parts else today + timedelta("tomorrow" in parts)
    last = _shifted(start, _amount(parts), parts["unit"])
    return _shifted(start, 2, parts["unit"]) if parts.get("amount") == "few" else last, last


def _ago(parts: _Parts, today: date, ahead: bool) -> Days:
    most, unit = _amount(parts), parts["unit"]
    least = 2 if parts["amount"] == "few" else most
    return _whole(_shifted(today, -most, unit), unit)[0], _whole(_shifted(today, -least, unit), unit)[1]


def _within(parts: _Parts, today: date, ahead: bool) -> Days:
    other = _shifted(today, _amount(parts) * _STEPS.get(parts["which"], -1), parts["unit"])
    return min(today, other), max(today, other)


def _unit(parts: _Parts, today: date, ahead: bool) -> Days:
    steps = 2 if "after" in parts else _STEPS.get(parts.get("which", ""), 0)
    return _whole(_shifted(today, steps, parts["unit"]), parts["unit"], parts.get("part", ""))


def _year(parts: _Parts, today: date, ahead: bool) -> Days:
    return _whole(date(int(parts["year"]), 1, 1), "year")


# Each form has a hint. Most texts have none of them, and are spared compiling and trying the patterns.
_FORMS: dict[str, list[tuple[Form, Callable[[_Parts, date, bool], Days], tuple[str, ...]]]] = {
    r"\d[-/.]\d": [
        ("date", _calendar, (written.YEAR_FIRST,)),
        ("date", _numeric, (written.YEAR_LAST, written.SLASHED_AFTER_ON, written.SLASHED_BEFORE_TIME)),
    ],
    rf"\b(?:{'|'.join([*MONTHS, *(name[:3] for name in MONTHS)])}|sept)\b|\d[a-z]": [
        ("date", _calendar, (written.DAY_THEN_MONTH, written.MONTH_THEN_DAY)),
        ("month", _calendar, (written.MONTH_AND_YEAR, written.MONTH_ALONE)),
    ],
    r"\d(?:st|nd|rd|th)": [("ordinal", _ordinal, (written.ORDINAL_ALONE,))],
    r"(?:19|20)\d\d": [("month", _year, (written.YEAR_ALONE,))],
    r"christmas|boxing|hallow|new year|nye|valent": [("holiday", _holiday, (written.HOLIDAY,))],
    r"(?:to|yester)day|night|tonite|tom+o|tmr|eod|this [mae]": [("near", _near, (written.NEAR_DAY,))],
    r"\b(?:(?:mon|tues?|weds?|thur?s?|fri|sat|sun|wednes|satur)(?:day)?|weekend)\b": [
        ("weekday", _weekday, (written.WEEKDAY_ALONE, written.WEEKDAY_THEN_WEEK, written.WEEK_THEN_WEEKDAY)),
        ("weekday", _weekday, (written.WEEKEND,)),
        ("count", _later, (written.WEEKS_FROM_WEEKDAY, written.FRIDAY_WEEK)),
    ],
    r"\b(?:day|night|week|fortnight|month|year)": [
        ("count", _later, (written.IN_SOME_DAYS, written.SOME_DAYS_FROM_NOW)),
        ("count", _ago, (written.SOME_DAYS_AGO,)),
        ("unit", _within, (written.LAST_FEW_DAYS, written.IN_THE_LAST_WEEK)),
        ("unit", _unit, (written.NEXT_WEEK, written.END_OF_WEEK, written.MONTH_END_OR_AFTER_NEXT)),
    ],
}
_HINTS = [(re.compile(hint), rows) for hint, rows in _FORMS.items()]
_RECURS = re.compile(r"\b(?:every|each|other|alternate|black|good|cyber|(?:every|each) \w+(?: and|,)?) $", re.I)
_JOINS = re.compile(rf"(?: (?:morning|afternoon|evening|night))?(?:{written.TO}| and )", re.I)
_MOVED = re.compile(
    r"\b(?:mov(?:ed|es)|pushed|postponed|rescheduled|rebooked|changed|shifted|slipped|delayed|extended|forward)\b", re.I
)
_NEW_CLAUSE = r"[,;.:–—] (?=.)| - |\((?!.*\))|\b(?:and|but|so|then|no|not|after|following|having|plus)\b"
_WITH_A_THING = r"\bwith (?!my|our|the|(?-i:[A-Z]))"  # "with antibiotics", but not "with Ana"
_OTHER_EVENT = re.compile(f"{_NEW_CLAUSE}|{_WITH_A_THING}", re.I)
_STAYING = re.compile(r"\b(?:stay(?:ing|s)?|runs|running|last(?:ing|s)|away|gone|there)(?: (?:in|at) \w+)? $", re.I)
_BEFORE_OR_AFTER = re.compile(r" (?:before|prior|ahead|in advance|leading|after|following|pre-|post-)", re.I)
_RULED_OUT = re.compile(r"\b(?:not|instead of|rather than|was|originally|since)(?: on| due| for)? $", re.I)


def mentions(text: str, today: date, *, ahead: bool) -> list[Mention]:
    """In the order of the text, which has single spaces. `ahead` says which Friday or which March is meant."""
    kept: list[Mention] = []
    end = 0
    for mention in sorted(_every_mention(text, today, ahead), key=lambda mention: (mention.start, -mention.end)):
        before = _before(text, mention)
        if mention.start >= end and not _RECURS.search(before):
            span = _span(text, kept[-1], mention) if kept else None
            kept[len(kept) - bool(span) :] = [span or mention]
        end = max(end, mention.end)
    return kept


def _every_mention(text: str, today: date, ahead: bool) -> Iterator[Mention]:
    lowered = text.lower()
    hinted = [row for hint, rows in _HINTS if hint.search(lowered) for row in rows]
    for form, read, patterns in hinted:
        for match in (match for pattern in patterns for match in _as_whole_words(pattern).finditer(text)):
            with suppress(ValueError, OverflowError):  # 31 February, or 9999 years ago
                yield Mention(*read(_parts(match), today, ahead), form, *match.span())


@cache
def _as_whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/#$£€])(?<!\d[.:])(?:{pattern})(?!\w)", re.I | re.ASCII)


def _parts(match: re.Match[str]) -> _Parts:
    return {name: part.lower() for name, part in match.groupdict().items() if part}


def _before(text: str, mention: Mention) -> str:
    return text[max(mention.start - 40, 0) : mention.start]


def _span(text: str, one: Mention, other: Mention) -> Mention | None:
    """The two as one, if they are "Friday to Monday". Not if something "moved from Friday to Monday"."""
    joint, before = _JOINS.fullmatch(text, one.end, other.start), _before(text, one).lower()
    if not joint or _MOVED.search(before):
        return None
    last = other.last
    with suppress(ValueError, OverflowError):
        if last < one.first and (unit := {"weekday": "week", "ordinal": "month", "date": "year"}.get(other.form)):
            last = _shifted(last, 1, unit)
    is_list = "and" in joint[0] and not before.endswith("between ") and (last - one.last).days != 1
    return None if is_list or last < one.first else one._replace(last=last, end=other.end)


def plan_mention(text: str, today: date) -> Mention | None:
    """Of the days that a text with single spaces names, the one that it is a plan for."""
    named = [m for m in mentions(text, today, ahead=True) if not _RULED_OUT.search(_before(text, m))]
    if not named:
        return None
    if moved := _MOVED.search(text):
        after = [m for m in named if m.start > moved.start()]
        # "Moved from 4 to 8 January" was read as one span.
        ends = [m._replace(first=m.last) for m in after if " to " in text[m.start : m.end]]
        named = [m for m in after if _before(text, m)[-5:].lower() != "from "] or ends or named
    # "Booked today for 14 Jan" is for January, and "next week, probably Tuesday" for a day.
    best = min(named, key=lambda m: (m.last < today, m.last == today, m.form in ("month", "unit", "holiday")))
    with suppress(ValueError, OverflowError):
        if best.first == best.last and (duration := _duration(text, best)):
            last = _shifted(best.first, _amount(duration), duration["unit"]) - timedelta(duration["unit"] != "night")
            best = best._replace(last=max(last, best.first))
    return best._replace(first=today) if best.form in ("month", "unit") and best.first < today <= best.last else best


def _duration(text: str, day: Mention) -> _Parts | None:
    """How long the plan itself lasts: "Rome on Friday for three days", but not "no aspirin for three days before"."""
    for found in re.finditer(written.DURATION, text, re.I | re.ASCII):
        between = text[day.end : found.start()] or text[found.end() : day.start]
        is_same_event = not _OTHER_EVENT.search(between) or _STAYING.search(between)
        if is_same_event and not _BEFORE_OR_AFTER.match(text, found.end()):
            return _parts(found)
    return None


def plan_days(text: str, today: date) -> Days | None:
    """The first and last day of the plan that a text names, as of `today`."""
    mention = plan_mention(" ".join(text.split()), today)
    return (mention.first, mention.last) if mention else None
