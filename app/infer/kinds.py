"""A note's kind, a plan's days, and how much a briefing needs the note."""

import math
import re
from datetime import date
from typing import Literal, NamedTuple

from ..domain.dates import Mention, plan_mention
from ..fitted import likelihood

# A lasting fact that is called passing is lost in days, while the opposite mistake costs a line in a list.
TEMPORARY_FROM = 0.65
TEMPORARY_WITHOUT_MODEL_FROM = 0.8
_READ = 600  # characters. A longer note is seldom anything but lasting, and its length is a cue.

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|[!?:%$£€]")
_SIGNS = {
    "clock": r"\b(?:at|from|till|until) (?:\d\d?|noon|half|ten)\b|\d[:.][0-5]\d\b|\d ?[ap]m\b",
    "habit": r"\b(?:every|each|always|never|usually|daily|\w*(?:week|month|year|night|quarter)ly|annual\w*"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days|mornings|evenings|weekends"
    r"|(?:a|per) (?:day|week|month|year))\b",
    "anniversary": r"\b(?:birthday|bday|anniversary|born|married|died)\b(?! (?:party|dinner|drinks|lunch|meal|do)\b)",
    "validity": r"\b(?:expir\w+|renews?|valid|runs? (?:out|to|until)|good (?:through|until)|lease|contract|fiscal)\b",
    "for now": r"\b(?:today|tonight|this (?:morning|afternoon|evening|week|weekend)|last night|yesterday|right now"
    r"|at the (?:moment|minute)|for now|all (?:day|morning|night)|atm|so far)\b",
    "for good": r"\b(?:from (?:now|here|today) on|for good|no longer|any ?more|these days|nowadays|going forward"
    r"|as of|instead|switched|changed|decided|permanent\w*|since|lesson|because)\b",
    "under way": r"^(?:(?:i'm|i am|we're|user is|still|just) )?\w+ing\b|\b(?:is|are|am|\w+'(?:s|m|re)) \w+ing\b",
    "year": r"\b(?:19|20)\d\d\b(?!-\d)",
    "identifier": r"[a-z][-_./]?\d|\d{5}|\w[_/@]\w|[a-z]\.[a-z]{2}",
    "rule": r"(?:^|[.;:,] )(?:please )?(?:never|always|don't|do not|no|keep|use|avoid|give|be|ask|answer|write)\b",
    "health": r"allerg|anaphyla|diabet|asthma|epilep|c[o]?eliac|chronic|pregnan|intoleran|disorder|vegan|vegetar",
}
_SIGN_PATTERNS = {name: re.compile(pattern) for name, pattern in _SIGNS.items()}
_ENGLISH = frozenset("the a an and is are was of to in on at for with my i it has have not this from by".split())  # noqa: SIM905
_FOREIGN = frozenset(
    """der das und ist ich nicht mit ein eine mein meine habe bin für auf zu um el la los las que es una por para con
    mi de en y le les des est et je une du pas avec à il di che per sono è não em uma meu minha het een ik niet och jag
    är på og er jeg się nie jest ve bir yang dan saya""".split()  # noqa: SIM905
)


class Inferred(NamedTuple):
    kind: Literal["lasting", "plan", "passing"]
    about: date | None
    ends: date | None
    core: float  # from 0 to 1: whether it says who the user is, their health, or a standing rule


def infer(text: str, vector: bytes | None, today: date) -> Inferred:
    """`vector` is that of the note's first passage, from the default model. Pass None for any other."""
    signs, day = cues(text, today)
    if not _is_english(text[:_READ]):
        return Inferred("lasting", None, None, likelihood("core", signs, vector))
    if likelihood("temporary", signs, vector) < (TEMPORARY_FROM if vector else TEMPORARY_WITHOUT_MODEL_FROM):
        return Inferred("lasting", None, None, likelihood("core", signs, vector))
    if day and likelihood("plan", signs, vector) >= 0.5:
        return Inferred("plan", day.first, day.last if day.last > day.first else None, 0.0)
    return Inferred("passing", None, None, 0.0)


def cues(text: str, today: date) -> tuple[dict[str, float], Mention | None]:
    """What the fitted rules read, and the day that the note would be a plan for."""
    start = " ".join(text[:_READ].replace("’", "'").split())
    lowered = start.lower()
    words = ["0" if word.isdigit() else word for word in _WORD.findall(lowered)]
    # The words of a long note must not add up to more than those of a short one.
    signs = dict.fromkeys(words, min(1, 3 / math.sqrt(len(words) + 1)))
    signs |= {f"<{name}>": 2.0 for name, pattern in _SIGN_PATTERNS.items() if pattern.search(lowered)}
    signs |= {f"^{word}": 1.0 for word in words[:1]}
    signs["<length>"] = math.log(len(words) + 1)
    signs["<long>"] = 2.0 * (len(words) > 40)
    day = plan_mention(start, today)
    if day and day.last < today:
        return signs | {f"<past {day.form}>": 2.0}, None
    if day:
        distance = (day.first - today).days
        signs |= {"<today>" if distance <= 0 else "<ahead>": 2.0, f"<{day.form}>": 2.0}
        signs |= {"<far>": max(math.log(max(distance, 1) / 45), 0), "<span>": float(day.last > day.first)}
    return signs, day


def _is_english(text: str) -> bool:
    words = text.lower().split()
    if sum(not letter.isascii() for letter in text if letter.isalpha()) > len(text) / 6:
        return False
    return len(_FOREIGN.intersection(words)) <= max(len(_ENGLISH.intersection(words)), len(words) < 3)
