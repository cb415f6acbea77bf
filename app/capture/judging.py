"""Whether a statement will matter later, by three fitted rules. benchmarks/training/README.md says how to refit them.

`capture` and `work` read a statement's cues and its vector. `unsure` reads a sentence's signs and its length.
"""

import math
import re
from itertools import pairwise
from typing import TYPE_CHECKING

from ..fitted import likelihood
from ..language.signs import signs, tidied

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

# The likelihood that a statement needs. Most of what is said about the work, or within a task, is a requirement that
# only looks like a fact when it is read alone.
_KEEP_FROM = {"person": 0.45, "work": 0.65}
_KEEP_IN_TASK_FROM = {"person": 0.85, "work": 0.95}
_EMBED_FROM = 0.08  # by words alone. From further off, the model does not make up the difference.
_WORK_FROM = 0.7
_PROJECT_FROM = 0.45  # by the same rule. A note that is wrongly the person's shows in every other project.
UNSURE_FROM = 0.18  # with the notes, this marks about one real prompt in nine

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

_SIGNS_OF_AN_ORDER = {"lasting", "always or never", "choice", "prohibition", "correction"}
_EVERY_PROJECT = re.compile(r"(?i)\b(?:all|every|any) (?:of )?(?:my )?(?:future )?(?:project|repo|code ?base)")
_THIS_PROJECT = re.compile(r"(?i)\bthis (?:project|repo\w*|code ?base|app|site)\b|\bus(?:e|ing) \S+ here\b")
_ORDER_AT_WORK = re.compile(r"(?i)\b(?:my|our|the) (?:boss|manager|lead|team|client) (?:\w+ )?(?:says|wants|insists)")
_I_TELL_YOU = re.compile(r"(?i)^i (?:\w+ )?(?:said|told you(?: to)?|want you to),? ")
_PERSON_OR_REPLIES = re.compile(
    r"""(?ix)\b(?:i|im|ive|me|my|your\w*|answer\w*|repl(?:y|ies)|respond|explain|apologi[sz]\w+|sorry|recommend|suggest
    |summar\w+|emojis?|be\ (?:brief|concise))\b"""
)


def is_worth_keeping(statement: str, embedder: "Embedder | None", *, is_in_task: bool = False) -> bool:
    its_cues, needed = cues(statement), _KEEP_IN_TASK_FROM if is_in_task else _KEEP_FROM
    likely = likelihood("capture", its_cues)
    if likely >= _EMBED_FROM and (vector := _vector(statement, embedder)):
        likely = (likely + likelihood("capture", its_cues, vector)) / 2  # the mean is steadier than either fit
    return likely >= needed["person"] and (likely >= needed["work"] or not is_about_work(statement, embedder))


def is_about_work(statement: str, embedder: "Embedder | None", *, least: float = _WORK_FROM) -> bool:
    if "whole project" in signs(statement) and not re.search(r"(?i)\b(?:all|every|any)", statement):
        return True
    return likelihood("work", cues(statement), _vector(statement, embedder)) > least


def belongs_to_project(statement: str, embedder: "Embedder | None") -> bool:
    """What is said in a project is the person's only if it plainly is. A bare order or correction is not."""
    if _EVERY_PROJECT.search(statement):
        return False
    said = _I_TELL_YOU.sub("", statement)
    is_bare_order = signs(said) & _SIGNS_OF_AN_ORDER and not _PERSON_OR_REPLIES.search(said)
    if is_bare_order or _THIS_PROJECT.search(said) or _ORDER_AT_WORK.search(said):
        return True
    return is_about_work(said, embedder, least=_PROJECT_FROM)


def unsure_inputs(sentence: str, sentences: int) -> dict[str, float]:
    """`sentences` is how many the message has."""
    wording = min(max(likelihood("capture", cues(sentence)), 0.0003), 0.997)  # so that it cannot outweigh all else
    return dict.fromkeys(signs(sentence), 1.0) | {
        "wording": math.log(wording / (1 - wording)),
        "words": math.log(len(sentence.split()) + 1),
        "sentences": math.log(sentences),
    }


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


def _vector(statement: str, embedder: "Embedder | None") -> bytes | None:
    """The rules were fitted for the default model. Without it, the words alone decide."""
    return embedder.passage(tidied(statement)).vector if embedder and embedder.is_default else None
