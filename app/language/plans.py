"""The days that a note is a plan for, and the wordings that plainly make it one."""

import re
from contextlib import suppress
from datetime import date, timedelta

from .date_patterns import DURATION
from .dates import MOVED, Days, Mention, amount_range, mentions, shifted
from .vocabulary import PAST_TENSE

_RULED_OUT = re.compile(r"\b(?:not|instead of|rather than|was|originally|since)(?: on| due| for)? $")
_NEW_CLAUSE = r"[,;.:–—] (?=.)| - |\((?!.*\))|\b(?:and|but|so|then|no|not|after|following|having|plus)\b"
_WITH_A_THING = r"\bwith (?!my|our|the|(?-i:[A-Z]))"  # "with antibiotics", but not "with Ana"
_OTHER_EVENT = re.compile(f"{_NEW_CLAUSE}|{_WITH_A_THING}", re.I)
_STAYING = re.compile(r"\b(?:stay(?:ing|s)?|runs|running|last(?:ing|s)|away|gone|there)(?: (?:in|at) \w+)? $", re.I)
_BEFORE_OR_AFTER = re.compile(r" (?:before|prior|ahead|in advance|leading|after|following|pre-|post-)", re.I)

_SECOND_CLAUSE = re.compile(r"[,;.] (?!\d{4})| and ")
_EXPIRY = re.compile(
    r"\b(?:expir(?:es?|ing|y)|lapses|(?<!year )ends|runs? out|renews(?=.* 20\d\d)"
    r"|(?:valid|good) (?:until|till|through|thru)|valid to)\b"
)
_NOTICE_OF_EXPIRY = timedelta(days=366)  # an expiry that is further off is a fact to look up
_ARRANGED_ON = re.compile(r"(?:\b(?:is|am|are)|'m|'re) \w+ing\b.* on $")  # "is running a marathon on"
_ABSENCE = re.compile(r"\b(?:off (?:work|sick)|away|abroad|on (?:\w+ )?(?:leave|holiday|vacation)|out of office)\b")
_FOR_SOME_TIME = re.compile(r"\bfor (?:\w+ ){1,2}(?:days?|nights?|weeks?|fortnight|months?)\b")
_TIME_ALONE = re.compile(r",? (?:at )?\d\d?(?:[:.][0-5]\d ?(?:[ap]m)?| ?[ap]m)\.?")
_PRESENT_VERB = re.compile(r"\b(?:i|we|is|are|go|come|meet|open|close|start)\b|^\w+s \w| \w+s\b")
_TIME_OF_APPOINTMENT = re.compile(
    r"(?<!since )(?<!until )(?<!till )(?<![\d:.])\b(?:\d\d?:[0-5]\d|\d\d?(?:[:.][0-5]\d)? ?[ap]m)\b"
    r"|\b(?:at|by) (?:\d\d?|noon)\b(?!%)"
)
_NO_APPOINTMENT = re.compile(r"\b(?:(?:from|as of|starting|since) (?:today|tonight|this)|left|stuck)\b")


def plan_days(text: str, today: date) -> Days | None:
    """The first and last day of the plan that a text names, as of `today`."""
    mention = plan_mention(" ".join(text.split()), today)
    return (mention.first, mention.last) if mention else None


def plan_mention(text: str, today: date) -> Mention | None:
    """Of the days that a text with single spaces names, the one that it is a plan for."""
    named = [day for day in mentions(text, today, ahead=True) if not _RULED_OUT.search(day.words_before(text))]
    if not named:
        return None
    if moved := MOVED.search(text):
        named = _moved_to(text, [day for day in named if day.start > moved.start()]) or named
    # "Booked today for 14 Jan" is for January, and "next week, probably Tuesday" for a day.
    best = min(named, key=lambda day: (day.last < today, day.last == today, day.form in ("month", "unit", "holiday")))
    if best.first == best.last:
        with suppress(ValueError, OverflowError):  # at the calendar's end
            best = best._replace(last=_last_day(text, best))
    is_under_way = best.form in ("month", "unit") and best.first < today <= best.last
    return best._replace(first=today) if is_under_way else best


def _moved_to(text: str, days: list[Mention]) -> list[Mention]:
    if new_days := [day for day in days if not day.words_before(text).endswith("from ")]:
        return new_days
    # "Moved from 4 to 8 January" was read as one span.
    return [day._replace(first=day.last) for day in days if " to " in text[day.start : day.end]]


def _last_day(text: str, day: Mention) -> date:
    """By the plan's own duration: "Rome on Friday for three days", but not "no aspirin for three days before"."""
    for duration in re.finditer(DURATION, text, re.I | re.ASCII):
        between = text[day.end : duration.start()] or text[duration.end() : day.start]
        is_same_event = not _OTHER_EVENT.search(between) or _STAYING.search(between)
        if is_same_event and not _BEFORE_OR_AFTER.match(text, duration.end()):
            unit = duration["unit"].lower()
            end = shifted(day.first, amount_range(duration["amount"].lower())[1], unit)
            return end if unit == "night" else max(end - timedelta(1), day.first)
    return day.last


def is_worded_as_plan(lowered: str, day: Mention, today: date, *, tells_a_state: bool) -> bool:
    """Whether it is an expiry, an absence, a calendar's entry or an appointment later today."""
    if re.search(PAST_TENSE, lowered):
        return False
    before, after = lowered[: day.start], lowered[day.end :]
    # A note that also gives a policy's number, or where a passport is, must outlast the day.
    if not _SECOND_CLAUSE.search(lowered):
        if _EXPIRY.search(lowered) or (day.form == "date" and _ARRANGED_ON.search(before)):
            return day.first == day.last <= today + _NOTICE_OF_EXPIRY
        has_an_end = day.last > day.first or before.endswith((" until ", " till "))
        if has_an_end and (_ABSENCE.search(lowered) or _FOR_SOME_TIME.search(lowered)):
            return True
    if _TIME_ALONE.fullmatch(after) and not _PRESENT_VERB.search(before):  # "Dentist Mon 10am"
        return True
    is_appointment = bool(_TIME_OF_APPOINTMENT.search(lowered)) and not _NO_APPOINTMENT.search(lowered)
    return is_appointment and day.last == today and not tells_a_state
