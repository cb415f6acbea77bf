"""Whether an agent's note says the same as the user's own words, which were captured."""

import re

from .negation import ruled_out
from .rule_cues import WORD_CLASSES
from .rule_signs import signs
from .subjects import are_other_subjects
from .vocabulary import TOOLS
from .words import roots, words

# One wording of a rule or a fact has these where another does not.
_FRAMING = roots(
    """user users project repo repository codebase use using used always never must prefer preference want like please
    remember forget make sure keep instead rather avoid stop dont im ive said told nope every going forward future"""
)
_KIN = roots(WORD_CLASSES["KIN"]) - roots("manager")  # a package manager is no person
_SPECIFIC = _KIN | roots(" ".join([*TOOLS, WORD_CLASSES["DAY"], WORD_CLASSES["MONTH"]]))
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\w*\d\w*")
_LISTED = re.compile(r"\b(?:and|or) (\w+)")
_NAMED_SUBJECT = re.compile(r"([A-Z][a-z]+)(?:['’]s| is| has| \w+[^s]s) (?!are |must |should )")
_CHOOSES = re.compile(r"(?i)\b(?:use[sd]?|prefers?)\b")
_OPPOSITES = [{"before", "after"}, {"up", "down"}, {"on", "off"}, {"over", "under"}, {"above", "below"}]  # stop words
_CONDITION = re.compile(r"(?i)\b(?:when|while|if)\b")
_BEFORE_REASON_OR_DETAIL = re.compile(r"[.;:] | because |, (?:so|since|as|or|even|which) ")
# The stemmer does not know that these are one verb.
_SAME_VERB = {"written": "write", "given": "give", "shown": "show", "sent": "send", "built": "build"}
_SAME_VERB |= {"touch": "edit", "modify": "edit"}
_MOST_LEFT_OUT = 1 / 4  # of the captured note's key words
_MOST_ADDED = 3  # key words for each shared one after the first, which allows one


def says_the_same(captured: str, other: str) -> bool:
    """Whether `other` can stand for `captured`. In doubt it cannot: a twin costs a line, and a wrong match a fact."""
    # An agent states the point, and goes on to a reason or a detail. Words that are spread over both are no match.
    point, *rest = _BEFORE_REASON_OR_DETAIL.split(other)
    candidates = [point, *(part for part in rest if len(_key_words(part) - _key_words(captured)) <= 1)]
    if "," in captured or _BEFORE_REASON_OR_DETAIL.search(captured):  # the user's words have several parts too
        candidates.append(other)
    return any(_restates(captured, candidate) for candidate in candidates)


def _key_words(text: str) -> set[str]:
    return roots(" ".join(_SAME_VERB.get(word, word) for word in words(text))) - _FRAMING


def _restates(captured: str, other: str) -> bool:
    adds_fault = "fault" in signs(other) - signs(captured)
    adds_condition = _CONDITION.search(other) and not _CONDITION.search(captured)
    own, its = _key_words(captured), _key_words(other)
    shared, left_out, added = own & its, own - its, its - own
    if adds_fault or adds_condition or not shared or _names_another_subject(other, added):
        return False
    # One word in the place of another is another value. A rewording adds more words than it drops.
    is_reworded = len(left_out) < len(added) and len(left_out) <= _MOST_LEFT_OUT * len(own)
    if left_out and (not is_reworded or left_out & _specific(captured)):
        return False
    if left_out and are_other_subjects(captured.lower(), other.lower()):
        return False
    # "Use pnpm" is the point of "Use pnpm, never npm, to install packages", but not of a note on a fault in pnpm.
    is_same_choice = "choice" in signs(captured) and bool(_CHOOSES.search(other))
    is_its_point = len(added) <= 1 + _MOST_ADDED * (len(shared) - 1)
    return (is_its_point or is_same_choice) and _agree(captured, other, shared)


def _specific(text: str) -> set[str]:
    """The words for which no other will do."""
    return _SPECIFIC | roots(" ".join([*_NAME_OR_NUMBER.findall(text), *_LISTED.findall(text)]))


def _names_another_subject(text: str, added: set[str]) -> bool:
    subject = _NAMED_SUBJECT.match(text)
    people = _KIN if "package manager" in text.lower() else _KIN | roots("manager")
    return bool(added & people or (subject and roots(subject[1]) & added))


def _agree(one: str, other: str, shared: set[str]) -> bool:
    """Whether they rule out the same thing or nothing, and neither has the opposite of a word of the other."""
    first, second = (shared & roots(ruled_out(text)) for text in (one, other))
    unshared = set(words(one)) ^ set(words(other))
    return bool(first & second or first == second) and not any(pair <= unshared for pair in _OPPOSITES)
