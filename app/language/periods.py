"""The stretch of time that an English question names."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from .dates import Mention, mentions
from .questions import OF_A_PERIOD, names_no_topic
from .vocabulary import MONTHS, PAST_TENSE, WEEKDAYS
from .words import terms


class Period(NamedTuple):
    since: datetime
    until: datetime
    told_until: datetime  # how late a note about the period may have been written
    name: str  # the words that name it
    has_topic: bool  # False where the period is all that is asked for, as in "What did I learn last week?"
    first: date
    last: date
    is_ahead: bool  # whether it asks what is planned, and not what happened
    is_open: bool = False  # "coming up" and "when is my next" name no end: the soonest plan is the best

    def is_spoken_of(self, text: str) -> bool:
        """Whether the text names this calendar date. A relative day never counts: "yesterday" was then another day."""
        is_calendar_date = self.told_until > self.until
        return is_calendar_date and set(terms(self.name)) <= set(terms(text))


# People tell what happened on a calendar date in the days after it. "Yesterday" means what was told yesterday.
_REPORTING_DELAY = timedelta(days=7)
_PAST_TENSE = re.compile(rf"{PAST_TENSE}|\b(?:done|been|since)\b")
_LOOKS_AHEAD = re.compile(
    r"\b(?:will|am i|are we|have|got|anything|due|deadlines?|appointments?|plan\w*|booked|schedule\w*|coming|agenda"
    r"|happening|what(?:['’]?s| is) on|is there|when (?:is|are|do|does))\b"
)
_NAMES_NO_END = re.compile(r"\bcoming up\b|\bupcoming\b|\bwhen\b[^.?!]{0,30}?\b(next)\b", re.I)
_PLURAL = re.compile(r" \w{3,}s\b")
_TIME = re.compile(
    rf"\b({'|'.join(name for name in MONTHS + WEEKDAYS if name != 'may')}"
    r"|yesterday|today|tomorrow|tonight|ago|recently"
    r"|(day|week|weekend|month|year)s?|(last|next|this) (night|spring|summer|autumn|fall|winter)"
    r"|(19|20)\d\d|\d\d?(:\d\d| ?[ap]m)|\d may|may \d\d?|in may)\b"
)


def mentions_time(text: str) -> bool:
    return bool(_TIME.search(text[:1000].lower()))


def named_period(question: str, now: datetime, zone: tzinfo) -> Period | None:
    question = " ".join(question.split())
    with suppress(ValueError, OverflowError):  # at the calendar's very ends
        today = now.astimezone(zone).date()
        return _dated_period(question, today, zone) or _open_period(question, today, zone)
    return None


def _dated_period(question: str, today: date, zone: tzinfo) -> Period | None:
    lowered = question.lower()
    named = [one for one in mentions(question, today, ahead=False) if not _is_adjective(lowered, one)]
    if not named:
        return None
    mention = next((one for one in named if one.form == "date"), named[0])
    # "What did I plan for Friday?" looks ahead, and so does a bare "Friday?".
    is_past = _PAST_TENSE.search(lowered) and not lowered.endswith("for ", 0, mention.start)
    looks_ahead = not is_past and bool(mention.form == "weekday" or _LOOKS_AHEAD.search(lowered))
    if looks_ahead:
        coming = {one.start: one for one in mentions(question, today, ahead=True)}
        mention = coming.get(mention.start, mention)
    if "since " in lowered[max(mention.start - 10, 0) : mention.end]:
        mention = mention._replace(last=max(mention.last, today))
    is_ahead = mention.first > today or (looks_ahead and mention.last >= today)
    return _period(question, mention, zone, is_ahead=is_ahead)


def _open_period(question: str, today: date, zone: tzinfo) -> Period | None:
    match = _NAMES_NO_END.search(question)
    if not match or _PAST_TENSE.search(question.lower()):
        return None
    mention = Mention(today, today + timedelta(365), "unit", *match.span(match.lastindex or 0))
    return _period(question, mention, zone, is_ahead=True)._replace(is_open=True)


def _is_adjective(question: str, mention: Mention) -> bool:
    """As in "Are Friday deploys allowed?" and "Who runs the Monday meeting?"."""
    if question[mention.start : mention.end] not in WEEKDAYS:
        return False
    has_article = question.endswith((" the ", " a ", " my ", " our "), 0, mention.start)
    return has_article or bool(_PLURAL.match(question, mention.end))


def _period(question: str, mention: Mention, zone: tzinfo, *, is_ahead: bool) -> Period:
    first, last, form, start, end = mention
    since = datetime.combine(first, time.min, zone).astimezone(UTC)
    until = datetime.combine(last, time(23, 59, 59), zone).astimezone(UTC)
    told_until = until + _REPORTING_DELAY if form in ("date", "month") else until
    has_topic = not names_no_topic(f"{question[:start]} {question[end:]}", OF_A_PERIOD)
    return Period(since, until, told_until, question[start:end], has_topic, first, last, is_ahead)
