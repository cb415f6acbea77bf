"""A statement as the fitted rules see it. After a change here, run benchmarks/training/fit_capture.py."""

import re
from itertools import pairwise

from .signs import signs, tidied

# A class lets a word that the examples lack count like its fellows.
WORD_CLASSES = {
    "DAY": "monday tuesday wednesday thursday friday saturday sunday tomorrow",
    "DAYS": "mondays tuesdays wednesdays thursdays fridays saturdays sundays weekdays weekends mornings evenings",
    "MONTH": "january february march april june july august september october november december jan feb oct nov dec",
    "KIN": """wife husband partner son daughter mum mom dad mother father sister brother kids children twins boyfriend
        girlfriend grandma grandad niece nephew aunt uncle cousin neighbour neighbor boss manager landlord dog cat""",
    "TASTE": """prefer prefers love loves hate hates dislike dislikes enjoy enjoys avoid avoids detest despise loathe
        adore refuse refuses aversion preference favourite favorite fan averse""",
    "HEALTH": """allergic allergy allergies intolerant intolerance diabetic diabetes coeliac celiac asthma epilepsy
        vegan vegetarian pescatarian dyslexic deaf pregnant diagnosed arthritis migraines chronic""",
    "RULE": "always never every must whenever usually policy rule convention",
    "DECIDED": "decided agreed chose settled picked switched standardised",
    "TRYING": "trying looking wondering thinking considering hoping struggling working building getting having",
    "NOW": "today tonight currently just earlier yesterday again still now",
    "PRAISE": "great nice awesome amazing cool good lovely perfect glad thanks sorry wow fun exciting happy",
    "SCREEN": """button buttons page pages screen modal header footer sidebar navbar menu dropdown icon image tab field
        form popup card background click clicking clicked scroll input panel layout dialog component function file""",
}
_CLASS_OF = {word: name for name, members in WORD_CLASSES.items() for word in members.split()}
_WORD = re.compile(r"[^\W_]+(?:[_./][^\W_]+)*")
_FIRST_PERSON = {"i", "my", "me", "we", "our", "us"}


def cues(statement: str) -> dict[str, float]:
    """Its words, their pairs and its opening."""
    words = _WORD.findall(tidied(statement))
    shapes = ["^", *(_shape(word, is_first=place == 0) for place, word in enumerate(words)), "$"]
    names = [*map(str.lower, words), *shapes, *map(" ".join, pairwise(shapes)), " ".join(shapes[:3])]
    whole = [f"LENGTH {min(len(words).bit_length(), 6)}", "IMPERSONAL" if _FIRST_PERSON.isdisjoint(names) else "OWN"]
    return dict.fromkeys([*names, *whole, *(f"<{sign}>" for sign in signs(statement))], 1.0)


def _shape(word: str, *, is_first: bool) -> str:
    if word[0].isdigit():
        return "NUMBER"
    if not word.isalpha():
        return "CODE"
    return _CLASS_OF.get(word.lower(), "NAME" if word.istitle() and len(word) > 1 and not is_first else word.lower())
