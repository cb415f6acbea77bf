"""A note's kind, and how much a briefing needs the note."""

import math
import re
from datetime import date, timedelta
from typing import Literal, NamedTuple

from ..fitted import likelihood
from ..language.dates import plan_mention
from ..language.languages import is_english

# The likelihood from which a note is of each kind, with the default model and without. A lasting fact that is
# called passing is lost in days, while the opposite mistake costs a line in a list.
PLAN_FROM = {True: 0.55, False: 0.65}
PASSING_FROM = {True: 0.62, False: 0.78}
_LEAST_CORE = 0.05  # of a preference, or a note that cannot be judged: a briefing with room to spare has it
_LONGEST = 300  # characters. A longer note says several things, and some of them will last.

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|[!?:%$£€]")
_SIGNS = {
    "clock": r"\b(?:at|from|till|until) (?:\d\d?|noon|half|ten)\b|\d[:.][0-5]\d\b|\d ?[ap]m\b",
    "habit": r"\b(?:every|each|always|never|usual\w*|daily|\w*(?:week|month|year|night)ly|whenever|favou?rite"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days|mornings|evenings|weekends|(?:a|per) (?:day|week|month))\b",
    "anniversary": r"\b(?:birthday|bday|anniversary|born|got married|died)\b(?! (?:party|dinner|drinks|lunch|meal))",
    "validity": r"\b(?:expir\w+|renews|renewal|valid|runs? (?:out|to|until)|good (?:through|until)|lease|warranty)\b",
    "arranged": r"\b(?:due|deadline|booked|scheduled|appointment|appt|coming|going|will|needs?|must|ha(?:ve|s) to"
    r"|remind|submit|flight|trip|party|wedding|interview|visit|meeting|planned|todo)\b",
    "for now": r"\b(?:today|tonight|this (?:morning|afternoon|evening|arvo|week|weekend)|last night|yesterday|right now"
    r"|at the (?:moment|minute)|for now|(?:all|for the) (?:day|morning|afternoon|night)|atm|so far|temporar\w+)\b",
    "unfinished": r"\b(?:still|again|just|yet|a bit|bit of|half\w*|nearly|waiting|keeps \w+ing|while|out of|late|stuck"
    r"|can't find|forgot|left (?:my|the)|an hour|few hours|in progress|parked|till)\b",
    "state": r"\b(?:feel(?:ing|s)|tired|exhausted|knackered|shattered|drained|sore|stiff|ache|headache|fever|flu|cough"
    r"|a cold|sick|mood|annoyed|irrit\w+|grumpy|cranky|cross|upset|stressed|frustrated|fed up|nervous|excited|pleased"
    r"|bored|hungry|slept|rain\w*|snow\w*|sunny|fog\w*|\w*storm|traffic|delayed|jammed|broken|flaky|crashed|is down)\b",
    "for good": r"\b(?:from (?:now|here|today) on|for good|no longer|any ?more|these days|nowadays|going forward|as of"
    r"|instead|switched|changed|decided|permanent\w*|lesson|learn(?:ed|t)|gave up|quit|sold|bought|moved|cancell?ed)\b",
    "general": r"\b(?:if|when|unless|uses?|lives?|works?|takes|goes|comes|runs|gets|makes|gives|costs?|owns?"
    r"|i (?:get|take|go|do|work|keep))\b",
    "preference": r"\b(?:prefers?|(?:i|user|don't) (?:like|love|enjoy)s?|hates?|dislikes?|can't stand|avoids?)\b",
    "under way": r"(?:^|, |\b(?:is|are|am|still|just|\w+'(?:s|m|re)) )(?!morning|evening|\w*thing)\w+ing\b(?!:)",
    "year": r"\b(?:19|20)\d\d\b(?!-\d)",
    "identifier": r"[a-z][-_./]?\d|\d{4}(?!-\d)|\w[_/@]\w|[a-z]\.[a-z]{2}",
    "rule": r"(?:^|[.;:,] )(?:please )?(?:never|always|don't|do not|no|keep|use|avoid|give|be|ask|answer|write)\b",
    "health": r"allerg|anaphyla|diabet|asthma|epilep|co?eliac|chronic|pregnan|intoleran|disorder|vegan|vegetar",
}
_SIGN_PATTERNS = {name: re.compile(pattern) for name, pattern in _SIGNS.items()}
_CONDITION = re.compile(
    r"(?:'m|'s|\b(?:am|is|are))(?: \w+ly| very)? (?:allergic|diabetic|epileptic|asthmatic|co?eliac)\b"
)
_RELATIVE = re.compile(r"next|this (?!morning|afternoon|week$)|coming|to?m|tonight|week (?:today|on|from)")
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs?|ur)?(?:day)?\b")
_PAST_TENSE = re.compile(
    r"\b(?:was|were|had|got|went|saw|met|took|did|(?!need|book|schedul|plann|mov|push|postpon|resched|clos)\w{3,}ed)\b"
)
_TIME_OF_APPOINTMENT = re.compile(
    r"(?<!since )(?<!until )(?<!till )(?<![\d:.])\b(?:\d\d?:[0-5]\d|\d\d?(?:[:.][0-5]\d)? ?[ap]m)\b"
    r"|\b(?:at|by) (?:\d\d?|noon)\b(?!%)"
)
_STARTS_A_HABIT = re.compile(r"\b(?:from|as of|starting|since) (?:today|tonight|this)\b")
_IRREGULAR_PAST = re.compile(r"\b(?:woke|ate|left|came|ran|slept|spoke|made|sent|fell|broke|stuck)\b")
_EXPIRY = re.compile(
    r"\b(?:expir(?:es?|ing|y)|lapses|(?<!year )ends|runs? out|valid (?:until|till|to)|renews(?=.* 20\d\d))\b"
)
_SECOND_CLAUSE = re.compile(r"[,;.] (?!\d{4})| and ")
_NOTICE_OF_EXPIRY = timedelta(days=366)  # one that is further off is a fact to look up


class Inferred(NamedTuple):
    kind: Literal["lasting", "plan", "passing"]
    core: float  # from 0 to 1: whether it says who the user is, their health, or a standing rule


def infer(text: str, vector: bytes | None, today: date) -> Inferred:
    """`vector` is that of the note's first passage, from the default model. Pass None for any other."""
    signs, has_day = cues(text, today)
    core = likelihood("core", signs, vector)
    if may_be_temporary(text) and not _states_a_condition(text):
        is_likely_plan = has_day and likelihood("plan", signs, vector) >= PLAN_FROM[vector is not None]
        if is_likely_plan or (has_day and _is_plainly_a_plan(text, signs, today)):
            return Inferred("plan", core)
        if core < 0.5 and likelihood("passing", signs, vector) >= PASSING_FROM[vector is not None]:
            return Inferred("passing", core)
    if "<preference>" in signs or not is_english(text):
        core = max(core, _LEAST_CORE)
    return Inferred("lasting", core)


def cues(text: str, today: date) -> tuple[dict[str, float], bool]:
    """What the fitted rules read, and whether the note names a day that it could be a plan for."""
    start = " ".join(text[:_LONGEST].replace("’", "'").split())
    lowered = start.lower()
    words = ["0" if word.isdigit() else word for word in _WORD.findall(lowered)]
    # The words of a long note must not add up to more than those of a short one.
    signs = dict.fromkeys(words, min(1, 3 / math.sqrt(len(words) + 1)))
    signs |= {f"<{name}>": 2.0 for name, pattern in _SIGN_PATTERNS.items() if pattern.search(lowered)}
    signs |= {f"^{word}": 1.0 for word in words[:1]}
    signs["<length>"] = math.log(len(words) + 1)
    day = plan_mention(start, today)
    if day and day.last < today:
        return signs | {f"<past {day.form}>": 2.0}, False
    if day:
        distance, named = (day.first - today).days, lowered[day.start : day.end]
        before = lowered[: day.start].split()[-1:] or ["start"]
        signs |= {"<today>" if distance <= 0 else "<ahead>": 2.0, f"<{day.form}>": 2.0, f"{before[0]} <day>": 1.5}
        signs |= {"<far>": max(math.log(max(distance, 1) / 45), 0), "<span>": float(day.last > day.first)}
        signs["<relative>"] = 2.0 * bool(_RELATIVE.search(named))
        signs["<timetable>"] = 2.0 * (len(set(_WEEKDAY.findall(lowered))) > 1 and not signs["<relative>"])
        signs["<past tense>"] = 2.0 * bool(_PAST_TENSE.search(lowered, 0, day.start))
    return signs, day is not None


def may_be_temporary(text: str) -> bool:
    return len(text) <= _LONGEST and len(text.split()) > 1 and is_english(text)


def _is_plainly_a_plan(text: str, signs: dict[str, float], today: date) -> bool:
    """Two kinds of plan that read like a passing state or a lasting fact: a time later today, and an expiry."""
    lowered = " ".join(text.lower().split())
    day = plan_mention(" ".join(text.split()), today)
    if day is None or "<habit>" in signs or _PAST_TENSE.search(lowered) or _IRREGULAR_PAST.search(lowered):
        return False
    # A note that also gives a policy's number, or where a passport is, must outlast the day.
    if _EXPIRY.search(lowered) and not _SECOND_CLAUSE.search(lowered):
        return day.first == day.last <= today + _NOTICE_OF_EXPIRY
    is_for_later = bool(_TIME_OF_APPOINTMENT.search(lowered)) and not _STARTS_A_HABIT.search(lowered)
    return day.last == today and is_for_later and "<state>" not in signs


def _states_a_condition(text: str) -> bool:
    """An allergy that is mentioned beside a plan must not expire with it."""
    return bool(_CONDITION.search(text.lower().replace("’", "'")))
