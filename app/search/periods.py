"""The stretch of time that an English question names.

Only past periods matter, since they are matched against the day on which a note was written.
"""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from .words import terms


class Period(NamedTuple):
    since: datetime
    until: datetime
    told_until: datetime  # how late a note about the period may have been written
    name: str  # the words that name it
    has_topic: bool  # False where the period is all that is asked for, as in "What did I learn last week?"

    def is_spoken_of(self, text: str) -> bool:
        """Only a calendar date can be: another day's "yesterday" is not ours."""
        return self.told_until > self.until and set(terms(self.name)) <= set(terms(text))


Days = tuple[date, date]

# People tell what happened on a calendar date in the days after it. "Yesterday" means what was told yesterday.
_TELLING_DELAY = timedelta(days=7)
_NO_TOPIC = """learn learnt happen say said tell told note remember memory save store add write wrote written record
    mention talk discuss work new anything everything something thing stuff show list give find summary summarize
    summarise recap get got go went done please"""

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_AMOUNTS = {word: n for n, word in enumerate(_NUMBERS)} | {"a": 1, "an": 1, "a couple of": 2, "couple of": 2}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|sept|{'|'.join(name[:3] for name in _MONTHS)})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_AMOUNT = rf"(?P<amount>\d{{1,4}}|(?:a )?few|{'|'.join(_AMOUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_WITHIN = r"(?:in|during|since|throughout|early|late|mid|(?:start|beginning|middle|end|week|half) of)[ -]"


def _shift_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _back(today: date, amount: int, unit: str) -> date:
    if unit in ("day", "week"):
        return today - timedelta(days=amount * (7 if unit == "week" else 1))
    return _shift_months(today, -amount * (12 if unit == "year" else 1))


def _whole(day: date, unit: str) -> Days:
    """The day, week, month or year that holds `day`. Weeks start on Monday."""
    if unit == "week":
        return day - timedelta(days=day.weekday()), day + timedelta(days=6 - day.weekday())
    if unit == "month":
        return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
    return (date(day.year, 1, 1), date(day.year, 12, 31)) if unit == "year" else (day, day)


def _calendar(parts: dict[str, str], today: date) -> Days:
    if "month" not in parts:
        return _whole(date(int(parts["year"]), 1, 1), "year")
    name = parts["month"]
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day", 1))
    # With no year it is the latest one that has begun. "Last March" is never the present month.
    is_ahead = (month, day) > (today.month, today.day) or (parts.get("which") == "last" and month == today.month)
    first = date(int(parts.get("year", today.year - is_ahead)), month, day)
    return _whole(first, "day" if "day" in parts else "month")


def _amounts(parts: dict[str, str]) -> tuple[int, int]:
    word = parts.get("amount", "1")
    if word.endswith("few"):
        return 2, 5
    amount = int(word) if word.isdigit() else _AMOUNTS[word]
    return amount, amount


def _ago(parts: dict[str, str], today: date) -> Days:
    (least, most), unit = _amounts(parts), parts["unit"]
    return _whole(_back(today, most, unit), unit)[0], _whole(_back(today, least, unit), unit)[1]


def _past(parts: dict[str, str], today: date) -> Days:
    return _back(today, _amounts(parts)[1], parts["unit"]), today


def _this_or_last(parts: dict[str, str], today: date) -> Days:
    return _whole(_back(today, parts["which"] != "this", parts["unit"]), parts["unit"])


def _last_weekday(parts: dict[str, str], today: date) -> Days:
    is_weekend = parts["weekday"] == "weekend"
    weekday = 6 if is_weekend else _WEEKDAYS.index(parts["weekday"])
    day = today - timedelta(days=(today.weekday() - weekday) % 7 or 7)
    return day - timedelta(days=is_weekend), day


def _days_back(days: int) -> Callable[[dict[str, str], date], Days]:
    return lambda _, today: _whole(_back(today, days, "day"), "day")


# The first that matches wins, so the more exact forms lead. A month needs a day, a year or a word such as "in"
# beside it: "May I deploy?" names none.
_FORMS: list[tuple[str, Callable[[dict[str, str], date], Days]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"(?:on|since|from) (?:the )?{_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"(?:on|since|from) {_MONTH} {_DAY}", _calendar),
    (rf"(?:{_WITHIN}|(?P<which>last) ){_MONTH}(?!['’])", _calendar),
    (rf"{_WITHIN}{_YEAR}(?![-.:]\d)", _calendar),
    (r"(?:the )?day before yesterday", _days_back(2)),
    (r"yesterday|last night", _days_back(1)),
    (r"today|this (?:morning|afternoon|evening)", _days_back(0)),
    (rf"{_AMOUNT} {_UNIT} ago", _ago),
    (rf"(?:last|past) {_AMOUNT} {_UNIT}", _past),
    (rf"(?:past|(?:in|over|during|within) the last) {_UNIT}(?! of\b)", _past),
    (rf"(?P<which>this|last|previous) {_UNIT}(?! of\b)", _this_or_last),
    (rf"last (?P<weekday>weekend|{'|'.join(_WEEKDAYS)})(?! of\b)", _last_weekday),
]
# Most questions name no time, and this look spares them compiling and trying every form.
_HINT = re.compile(rf"\d|day|night|this|last|past|previous|ago|{'|'.join(name[:3] for name in _MONTHS)}", re.I)
_SINCE = re.compile(r"\bsince (?:the )?$", re.I)
_TIME = re.compile(
    rf"\b({'|'.join(name for name in _MONTHS + _WEEKDAYS if name != 'may')}"
    r"|yesterday|today|tomorrow|tonight|ago|recently"
    r"|(day|week|weekend|month|year)s?|(last|next|this) (night|spring|summer|autumn|fall|winter)"
    r"|(19|20)\d\d|\d\d?(:\d\d| ?[ap]m)|\d may|may \d\d?|in may)\b"
)


def mentions_time(text: str) -> bool:
    return bool(_TIME.search(text[:1000].lower()))


def named_period(question: str, now: datetime, zone: tzinfo) -> Period | None:
    if not _HINT.search(question):
        return None
    question, today = " ".join(question.split()), now.astimezone(zone).date()
    for form, days in _FORMS:
        if match := re.search(rf"\b(?:{form})(?!\w)", question, re.I | re.ASCII):
            before, after = question[: match.start()], question[match.end() :]
            try:
                first, last = days({name: text.lower() for name, text in match.groupdict().items() if text}, today)
                if match[0].lower().startswith("since") or _SINCE.search(before):
                    last = max(last, today)
                since = datetime.combine(first, time.min, zone).astimezone(UTC)
                until = datetime.combine(last, time(23, 59, 59), zone).astimezone(UTC)
            except (ValueError, OverflowError):  # 31 February, or 9999 years ago
                return None
            told_until = until + _TELLING_DELAY if days is _calendar else until
            has_topic = not set(terms(f"{before} {after}")) <= set(terms(_NO_TOPIC))
            return Period(since, until, told_until, match[0], has_topic)
    return None
