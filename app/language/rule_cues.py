"""What the fitted rules of capture read in a statement. After a change here, run benchmarks/training/fit_capture.py."""

import re
from itertools import pairwise

from .rule_signs import signs, tidied
from .vocabulary import FIRST_PERSON, HEALTH, MONTH_NUMBERS, RELATIVES, WEEKDAYS
from .written_words import written_words

# A class lets a word that the examples lack count like its fellows.
WORD_CLASSES = {
    "DAY": " ".join([*WEEKDAYS, "tomorrow"]),
    "DAYS": " ".join(f"{day}s" for day in [*WEEKDAYS, "weekday", "weekend", "morning", "evening"]),
    "MONTH": " ".join(MONTH_NUMBERS.keys() - {"may"}),
    "KIN": " ".join([*RELATIVES, "boss manager landlord dog cat"]),
    "TASTE": """prefer prefers love loves hate hates dislike dislikes enjoy enjoys avoid avoids detest despise loathe
        adore refuse refuses aversion preference favourite favorite fan averse""",
    "RULE": "always never every must whenever usually policy rule convention",
    "DECIDED": "decided agreed chose settled picked switched standardised",
    "TRYING": "trying looking wondering thinking considering hoping struggling working building getting having",
    "NOW": "today tonight currently just earlier yesterday again still now",
    "PRAISE": "great nice awesome amazing cool good lovely perfect glad thanks sorry wow fun exciting happy",
    "SCREEN": """button buttons page pages screen modal header footer sidebar navbar menu dropdown icon image tab field
        form popup card background click clicking clicked scroll input panel layout dialog component function file""",
}
_CLASS_OF = {word: name for name, members in WORD_CLASSES.items() for word in members.split()}
_HEALTH = re.compile(HEALTH)
_FIRST_PERSON = re.compile(rf"\b{FIRST_PERSON}", re.I)


def rule_cues(statement: str) -> dict[str, float]:
    """Its words, their shapes and the pairs of those, its opening, its length and its signs."""
    words = written_words(tidied(statement).replace("-", " "))
    shapes = ["^", *(_shape(word, is_first=place == 0) for place, word in enumerate(words)), "$"]
    names = [*map(str.lower, words), *shapes, *map(" ".join, pairwise(shapes)), " ".join(shapes[:3])]
    names.append(f"LENGTH {min(len(words).bit_length(), 6)}")
    names.append("OWN" if _FIRST_PERSON.search(statement) else "IMPERSONAL")
    names += [f"<{sign}>" for sign in signs(statement)]
    return dict.fromkeys(names, 1.0)


def _shape(word: str, *, is_first: bool) -> str:
    if word[0].isdigit():
        return "NUMBER"
    if not word.isalpha():
        return "CODE"
    if _HEALTH.match(word.lower()):
        return "HEALTH"
    is_name = word.istitle() and len(word) > 1 and not is_first
    return _CLASS_OF.get(word.lower(), "NAME" if is_name else word.lower())
