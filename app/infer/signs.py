"""Signs in an English note of how long it will hold, which are inputs of the rules in kinds.py, and of its subject."""

import re
from collections.abc import Sequence
from itertools import pairwise

# Words, and pairs of words. After a change here, run benchmarks/training/fit_kinds.py.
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
    "health": "disorder, vegan, vegetarian",
}
_SIGN_OF = {tuple(phrase.split()): sign for sign, phrases in _PHRASES.items() for phrase in phrases.split(",")}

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
    "health": re.compile(r"allerg|anaphyla|diabet|asthma|epilep|co?eliac|chronic|pregnan|intoleran"),
}

_OWN_DETAILS = r"(?:my|user's) (?:\w+ )?(?:name|birthday|pronouns|job|wife|husband|partner|kids|children|son|daughter)"
_WHAT_THEY_ARE = r"(?:i'm|i am|i was|user is|user was) (?:an?|\d+|from|based|born|called|married|retired|veg\w+)"
_HOW_THEY_LIVE = r"(?:i|user) (?:now )?(?:lives?|moved to|grew up|speaks?|stud(?:y|ies)|works? (?:as|at|for))"
_FAMILY = r"(?:have|has) \w+ (?:kids?|child|children|sons?|daughters?)"
_BIOGRAPHY = re.compile(rf"\b(?:{_OWN_DETAILS}|{_WHAT_THEY_ARE}|{_HOW_THEY_LIVE}|{_FAMILY}|call me)\b")
_READ = 300  # characters


def signs_in(lowered: str, words: Sequence[str]) -> set[str]:
    spaced = f" {lowered}"
    phrases = _SIGN_OF.keys() & [*zip(words), *pairwise(words)]
    matched = {sign for sign, pattern in _PATTERNS.items() if pattern.search(spaced)}
    return matched | {_SIGN_OF[phrase] for phrase in phrases}


def says_who_the_user_is(text: str) -> bool:
    """Their name, home, trade, family or health, as against their rules and their work."""
    lowered = text[:_READ].lower().replace("’", "'")
    return bool(_BIOGRAPHY.search(lowered) or _PATTERNS["health"].search(lowered))
