"""Signs in an English note of how long it will hold, and of its subject. Its test has examples of each.

They are inputs of the fitted rules. After a change here, run benchmarks/training/fit_kinds.py.
"""

import math
import re
from datetime import date
from itertools import pairwise

from .dates import Mention
from .plans import plan_mention
from .vocabulary import HEALTH, HOUSEHOLD_MEMBER, PAST_TENSE, WEEKDAY_NUMBERS
from .words import words

MOST_READ = 300  # characters

# Phrases of up to three words, of which "don't" is two.
_PHRASES = {
    "habit": """every, each, always, never, usual, usually, daily, nightly, weekly, biweekly, fortnightly, monthly,
        yearly, whenever, favourite, favorite, mondays, tuesdays, wednesdays, thursdays, fridays, saturdays, sundays,
        weekdays, mornings, evenings, weekends, per day, per week, per month""",
    "validity": """expire, expires, expired, expiring, expiry, renews, renewal, valid, run out, runs out, runs to,
        runs until, good through, good until, lease, warranty""",
    "arranged": """due, deadline, booked, scheduled, appointment, appt, coming, going, will, need, needs, must, have to,
        has to, remind, submit, flight, trip, party, wedding, interview, visit, meeting, planned, todo""",
    "for now": """today, tonight, this morning, this afternoon, this evening, this arvo, this week, this weekend, atm,
        last night, yesterday, right now, the moment, the minute, for now, all day, all morning, all afternoon,
        all night, so far, temporary, temporarily""",
    "unfinished": """still, again, just, yet, a bit, bit of, half, halfway, nearly, waiting, keeps, while, out of, late,
        stuck, can't find, forgot, left my, left the, an hour, few hours, in progress, parked, till""",
    "state": """feeling, feels, tired, exhausted, knackered, shattered, drained, sore, stiff, ache, headache, fever,
        flu, cough, a cold, sick, mood, annoyed, irritated, irritable, grumpy, cranky, cross, upset, stressed,
        frustrated, fed up, nervous, excited, pleased, bored, hungry, slept, rain, raining, rainy, snow, snowing, sunny,
        fog, foggy, storm, thunderstorm, traffic, delayed, jammed, broken, flaky, crashed, is down""",
    "for good": """from now, from here, from today, for good, no longer, anymore, any more, these days, nowadays,
        going forward, as of, instead, switched, changed, decided, permanent, permanently, lesson, learned, learnt,
        gave up, quit, sold, bought, moved, cancelled, canceled""",
    "general": """if, when, unless, use, uses, live, lives, work, works, takes, goes, comes, runs, gets, makes, gives,
        cost, costs, own, owns, i get, i take, i go, i do, i keep""",
    "preference": """prefer, prefers, i like, i love, i enjoy, user likes, user loves, user enjoys, don't like, hate,
        hates, don't love, don't enjoy, dislike, dislikes, can't stand, avoid, avoids""",
}
_SIGN_OF = {tuple(words(phrase)): sign for sign, phrases in _PHRASES.items() for phrase in phrases.split(",")}

# Each is searched for in lower-case text with a space before it. A pattern that starts with a space is found sooner.
_PATTERNS = {
    "habit": re.compile(r" (?<!for )(?<!in )a (?:day|week|month)\b"),  # twice a week
    "anniversary": re.compile(
        r" (?:birthday|bday|anniversary|born|got married|died)\b(?! (?:party|dinner|drinks|lunch|meal))"
    ),
    "clock": re.compile(r" (?:(?:at|from|till|until) (?:\d\d?|noon|half|ten)|\d\d?[:.][0-5]\d|[\d:.-]+ ?[ap]m)\b"),
    "under way": re.compile(r"(?:^|,| is| are| am| still| just|'s|'m|'re) (?!morning|evening|\w*thing)\w+ing\b(?!:)"),
    "year": re.compile(r" (?:19|20)\d\d\b(?!-\d)"),
    "identifier": re.compile(r"[a-z][-_./]?\d|\d{4}(?!-\d)|\w[_/@]\w|[a-z]\.[a-z]{2}"),
    "rule": re.compile(r"(?:^|[.;:,]) (?:please )?(?:never|always|don't|do not|no|keep|use|avoid|give|be|ask|write)\b"),
    "health": re.compile(HEALTH),
}
_RELATIVE_DAY = re.compile(r"next|this (?!morning|afternoon|week$)|coming|to?m|tonight|week (?:today|on|from)")
_LIFELONG = re.compile(r"(?:'m|'s|am|is|are)(?: \w+ly| very)? (?:allergic|diabetic|epileptic|asthmatic|co?eliac)")

_OWN_DETAILS = rf"(?:my|user's) (?:\w+ )?(?:name|birthday|pronouns|job|{HOUSEHOLD_MEMBER})"
_WHAT_THEY_ARE = r"(?:i'm|i am|i was|user is|user was) (?:an?|\d+|from|based|born|called|married|retired|veg\w+)"
_HOW_THEY_LIVE = r"(?:i|user) (?:now )?(?:lives?|moved to|grew up|speaks?|stud(?:y|ies)|works? (?:as|at|for))"
_FAMILY = r"(?:have|has) \w+ (?:kids?|child|children|sons?|daughters?)"
_BIOGRAPHY = re.compile(rf"\b(?:{_OWN_DETAILS}|{_WHAT_THEY_ARE}|{_HOW_THEY_LIVE}|{_FAMILY}|call me)\b")


def opening(text: str) -> str:
    """As much of a note as is read, with single spaces and one kind of apostrophe."""
    return " ".join(text[:MOST_READ].replace("’", "'").split())


def note_cues(text: str, today: date) -> tuple[dict[str, float], Mention | None]:
    """What the fitted rules read, and the day that the note could be a plan for."""
    start = opening(text)
    lowered = start.lower()
    its_words = ["0" if word[0].isdigit() else word for word in words(lowered)]
    marks = [mark for mark in "!?:%$£€" if mark in lowered]
    # The words of a long note must not add up to more than those of a short one.
    cues = dict.fromkeys(its_words + marks, min(1, 3 / math.sqrt(len(its_words) + 1)))
    cues |= {f"^{word}": 1.0 for word in its_words[:1]}
    cues["<length>"] = math.log(len(its_words) + 1)
    signs = _signs(lowered, its_words)
    day = plan_mention(start, today)
    if day and day.last < today:
        signs.add(f"past {day.form}")
        day = None
    if day:
        signs |= _signs_of_day(lowered, its_words, day, today)
        word_before = (lowered[: day.start].split() or ["start"])[-1]
        cues[f"{word_before} <day>"] = 1.5
        cues["<far>"] = math.log(max((day.first - today).days / 45, 1))
        cues["<span>"] = float(day.last > day.first)
    return cues | {f"<{sign}>": 2.0 for sign in signs}, day


def _signs(lowered: str, its_words: list[str]) -> set[str]:
    spaced = f" {lowered}"
    runs = [*zip(its_words), *pairwise(its_words), *zip(its_words, its_words[1:], its_words[2:], strict=False)]
    matched = {sign for sign, pattern in _PATTERNS.items() if pattern.search(spaced)}
    return matched | {_SIGN_OF[phrase] for phrase in _SIGN_OF.keys() & runs}


def _signs_of_day(lowered: str, its_words: list[str], day: Mention, today: date) -> set[str]:
    signs = {day.form, "ahead" if day.first > today else "today"}
    if _RELATIVE_DAY.search(lowered[day.start : day.end]):
        signs.add("relative")
    elif len({WEEKDAY_NUMBERS[word] for word in its_words if word in WEEKDAY_NUMBERS}) > 1:
        signs.add("timetable")
    if re.search(PAST_TENSE, lowered[: day.start]):
        signs.add("past tense")
    return signs


def states_lifelong_condition(text: str) -> bool:
    return bool(_LIFELONG.search(opening(text).lower()))


def says_who_the_user_is(text: str) -> bool:
    """Their name, home, trade, family or health, as against their rules and their work."""
    lowered = opening(text).lower()
    return bool(_BIOGRAPHY.search(lowered) or _PATTERNS["health"].search(lowered))
