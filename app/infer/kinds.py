"""A note's kind, and how much a briefing needs the note."""

import math
import re
from datetime import date, timedelta
from typing import Literal, NamedTuple

from ..fitted import likelihood
from ..language.dates import Mention, plan_mention
from ..language.languages import is_english
from .signs import signs_in

# The likelihood from which a note is of each kind, with the default model and without. A lasting fact that is
# called passing is lost in days, while the opposite mistake costs a line in a list.
PLAN_FROM = {True: 0.55, False: 0.65}
PASSING_FROM = {True: 0.62, False: 0.78}
_LEAST_CORE = 0.05  # of a preference, or a note that cannot be judged: a briefing with room to spare has it
_LONGEST = 300  # characters. A longer note says several things, and some of them will last.
_NOTICE_OF_EXPIRY = timedelta(days=366)  # an expiry that is further off is a fact to look up

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|[!?:%$£€]")
_HAS_CONDITION = re.compile(r"(?:'m|'s|am|is|are)(?: \w+ly| very)? (?:allergic|diabetic|epileptic|asthmatic|co?eliac)")
_RELATIVE_DAY = re.compile(r"next|this (?!morning|afternoon|week$)|coming|to?m|tonight|week (?:today|on|from)")
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs?|ur)?(?:day)?\b")
_PAST_TENSE = re.compile(
    r"\b(?:was|were|had|got|went|saw|met|took|did|woke|ate|came|ran|slept|spoke|made|sent|fell|broke"
    r"|(?!need|book|schedul|plann|mov|push|postpon|resched|clos)\w{3,}ed)\b"
)
_TIME_OF_APPOINTMENT = re.compile(
    r"(?<!since )(?<!until )(?<!till )(?<![\d:.])\b(?:\d\d?:[0-5]\d|\d\d?(?:[:.][0-5]\d)? ?[ap]m)\b"
    r"|\b(?:at|by) (?:\d\d?|noon)\b(?!%)"
)
_NO_APPOINTMENT = re.compile(r"\b(?:(?:from|as of|starting|since) (?:today|tonight|this)|left|stuck)\b")
_EXPIRY = re.compile(
    r"\b(?:expir(?:es?|ing|y)|lapses|(?<!year )ends|runs? out|renews(?=.* 20\d\d)"
    r"|(?:valid|good) (?:until|till|through|thru)|valid to)\b"
)
_ABSENCE = re.compile(r"\b(?:off (?:work|sick)|away|abroad|on (?:\w+ )?(?:leave|holiday|vacation)|out of office)\b")
_DURATION = re.compile(r"\bfor (?:\w+ ){1,2}(?:days?|nights?|weeks?|fortnight|months?)\b")
_ARRANGED_ON = re.compile(r"(?:\b(?:is|am|are)|'m|'re) \w+ing\b.* on $")  # "is running a marathon on"
_TIME_ALONE = re.compile(r",? (?:at )?\d\d?(?:[:.][0-5]\d ?(?:[ap]m)?| ?[ap]m)\.?")
_PRESENT_VERB = re.compile(r"\b(?:i|we|is|are|go|come|meet|open|close|start)\b|^\w+s \w| \w+s\b")
_SECOND_CLAUSE = re.compile(r"[,;.] (?!\d{4})| and ")


class Inferred(NamedTuple):
    kind: Literal["lasting", "plan", "passing"]
    core: float  # from 0 to 1: whether it says who the user is, their health, or a standing rule


def infer(text: str, vector: bytes | None, today: date) -> Inferred:
    """`vector` is that of the note's first passage, from the default model. Pass None for any other."""
    signs, day = cues(text, today)
    core, lowered, has_model = likelihood("core", signs, vector), _start(text).lower(), vector is not None
    # An allergy that is mentioned beside a plan must not expire with it.
    states_condition = "<health>" in signs and _HAS_CONDITION.search(lowered)
    if may_be_temporary(text) and not states_condition:
        if day and likelihood("plan", signs, vector) >= PLAN_FROM[has_model]:
            return Inferred("plan", core)
        if day and _is_plainly_a_plan(lowered, signs, day, today):
            return Inferred("plan", core)
        if core < 0.5 and likelihood("passing", signs, vector) >= PASSING_FROM[has_model]:
            return Inferred("passing", core)
    if core < _LEAST_CORE and ("<preference>" in signs or not is_english(text)):
        core = _LEAST_CORE
    return Inferred("lasting", core)


def cues(text: str, today: date) -> tuple[dict[str, float], Mention | None]:
    """What the fitted rules read, and the day that the note could be a plan for."""
    start = _start(text)
    lowered = start.lower()
    words = ["0" if word.isdigit() else word for word in _WORD.findall(lowered)]
    # The words of a long note must not add up to more than those of a short one.
    signs = dict.fromkeys(words, min(1, 3 / math.sqrt(len(words) + 1)))
    signs |= {f"<{name}>": 2.0 for name in signs_in(lowered, words)}
    signs |= {f"^{word}": 1.0 for word in words[:1]}
    signs["<length>"] = math.log(len(words) + 1)
    day = plan_mention(start, today)
    if day and day.last < today:
        return signs | {f"<past {day.form}>": 2.0}, None
    if day:
        distance, named = (day.first - today).days, lowered[day.start : day.end]
        before = lowered[: day.start].split()[-1:] or ["start"]
        signs |= {"<today>" if distance <= 0 else "<ahead>": 2.0, f"<{day.form}>": 2.0, f"{before[0]} <day>": 1.5}
        signs |= {"<far>": max(math.log(max(distance, 1) / 45), 0), "<span>": float(day.last > day.first)}
        signs["<relative>"] = 2.0 * bool(_RELATIVE_DAY.search(named))
        signs["<timetable>"] = 2.0 * (len(set(_WEEKDAY.findall(lowered))) > 1 and not signs["<relative>"])
        signs["<past tense>"] = 2.0 * bool(_PAST_TENSE.search(lowered, 0, day.start))
    return signs, day


def may_be_temporary(text: str) -> bool:
    return len(text) <= _LONGEST and len(text.split()) > 1 and is_english(text)


def _start(text: str) -> str:
    return " ".join(text[:_LONGEST].replace("’", "'").split())


def _is_plainly_a_plan(lowered: str, signs: dict[str, float], day: Mention, today: date) -> bool:
    """Forms of plan that the fitted rule often takes for a passing state or a lasting fact."""
    if "<habit>" in signs or signs["<timetable>"] or _PAST_TENSE.search(lowered):
        return False
    before, after = lowered[: day.start], lowered[day.end :]
    # A note that also gives a policy's number, or where a passport is, must outlast the day.
    is_one_clause = not _SECOND_CLAUSE.search(lowered)
    if is_one_clause and (_EXPIRY.search(lowered) or (day.form == "date" and _ARRANGED_ON.search(before))):
        return day.first == day.last <= today + _NOTICE_OF_EXPIRY
    has_an_end = day.last > day.first or before.endswith((" until ", " till "))
    if is_one_clause and has_an_end and (_ABSENCE.search(lowered) or _DURATION.search(lowered)):
        return True
    if _TIME_ALONE.fullmatch(after) and not _PRESENT_VERB.search(before):  # a calendar's entry: "Dentist Mon 10am"
        return True
    is_for_later = _TIME_OF_APPOINTMENT.search(lowered) and not _NO_APPOINTMENT.search(lowered)
    return bool(is_for_later) and day.last == today and "<state>" not in signs
