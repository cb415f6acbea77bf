"""Putting the newer of two conflicting facts first, with no LLM.

An update and a look-alike are equally near to the old note, so nearness only says where to look. What tells them apart
is whether the newer note is about what was asked. This only ever reorders: both notes stay, and both are shown.
"""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from .candidates import Candidate
from .matching import Match
from .question import Question
from .words import STOP_WORDS, fold, terms, words

# Only the first few are compared: a note further down is not about what was asked.
RIVALS = 5
# How near a newer note must be to the leader: by cosine, or with no model by the share of terms in common.
RESTATED_COSINE = 0.6
RESTATED_WORDS = 0.5
# A note that says that something changed tends to use other words for it, so it may be further off.
ANNOUNCED_COSINE = 0.35
ANNOUNCED_WORDS = 0.25
# Two notes told in one sitting, with nothing to show that they clash, are a list. Then importance decides.
SITTING = timedelta(hours=1)

_CHANGE = re.compile(
    r"""\b(now|nowadays|these\ days|no\ longer|any\ ?more|instead|new|currently|again
    |(mov|chang|replac|renam|relocat|migrat|upgrad|downgrad|updat|reschedul|postpon|rais|increas|decreas|reduc)ed
    |(switch|transferr|shift|push|slipp|extend|lower|dropp|stopp|start|join|port|convert|cancell?|promot|revert)ed
    |rewr(ote|itten)|quit|left|sold|became|reset|(took|taken)\ over|(went|gone)\ (up|down))\b""",
    re.X,
)
_ADDITION = re.compile(r"\b(also|as well|in addition|too\W*$)")
_NEGATION = re.compile(r"\b(not|no|never|cannot)\b|n['’]t\b")
_ABOUT_THE_PAST = re.compile(r"\b(did|was|were|used to|before|previous(ly)?|former(ly)?|original(ly)?|old|first)\b")
# In English, a word after one of these, or before one of the others, is most likely a verb.
_BEFORE_VERB = frozenset(["i", "we", "you", "they", "he", "she", "who", "is", "are"])
_AFTER_VERB = frozenset(["at", "in", "on", "with", "to", "for", "from", "the", "a", "an"])


def updates_of_leader(question: Question, found: Sequence[Candidate], matched: Match, order: list[int]) -> list[int]:
    """`order` holds places in `found`, best first. Return those that make the first outdated, newest first."""
    if not order or _ABOUT_THE_PAST.search(question.wording.folded):
        return []
    leader, *rivals = order[:RIVALS]
    updates = [rival for rival in rivals if _updates(question, found, matched, leader, rival)]
    return sorted(updates, key=lambda place: _told(found[place]), reverse=True)


def _told(candidate: Candidate) -> tuple[datetime, int, int]:
    return candidate.note.last_stated, candidate.note.stated_ms, candidate.position


def _updates(question: Question, found: Sequence[Candidate], matched: Match, leader: int, rival: int) -> bool:
    old, new = found[leader], found[rival]
    if _told(new) <= _told(old):
        return False
    old_text, new_text = fold(old.note.text), fold(new.note.text)
    announces = bool(_CHANGE.search(new_text)) and not _ADDITION.search(new_text)
    if matched.vectors is not None and old.passage and new.passage:
        cosine = matched.vectors[leader] @ matched.vectors[rival]
        is_near = cosine >= (ANNOUNCED_COSINE if announces else RESTATED_COSINE)
    else:
        is_near = shared_terms(old_text, new_text) >= (ANNOUNCED_WORDS if announces else RESTATED_WORDS)
    if not is_near or _labels(question.wording.text, old.note.text) - _labels(question.wording.text, new.note.text):
        return False
    # A rival that lacks a word of the question is about something else, unless it reports a change with another verb.
    lacking = {
        term for term, had, has in zip(question.wording.terms, old.counts, new.counts, strict=True) if had and not has
    }
    if lacking and not (announces and len(lacking) == 1 and lacking <= _verbs(old_text, question.wording.words)):
        return False
    is_list = new.note.last_stated - old.note.last_stated < SITTING and not announces
    return not (is_list and old.note.score > new.note.score and not _clash(old_text, new_text))


def shared_terms(one: str, other: str) -> float:
    ones, others = set(terms(one)), set(terms(other))
    return 2 * len(ones & others) / max(len(ones) + len(others), 1)


def _labels(question: str, text: str) -> set[str]:
    """Names in both that the index takes for stop words, as in "plan A" or "the IT budget"."""
    capitals = set(re.findall(r"(?<=\w )[A-Z]+\b", question)) & set(re.findall(r"\b[A-Z]+\b", text))
    return {word for word in capitals if word.lower() in STOP_WORDS and word != "I"}


def _verbs(text: str, asked: list[str]) -> set[int]:
    said = words(text)
    around = zip(["", *said], said, [*said[1:], ""], strict=False)
    likely = [word for before, word, after in around if before in _BEFORE_VERB or (before and after in _AFTER_VERB)]
    # "What does the app use?" ends in its verb.
    return set(terms(" ".join(likely + asked[-1:] if {"do", "does"}.intersection(asked) else likely)))


def _clash(one: str, other: str) -> bool:
    """Whether they differ in a negation or a number."""
    signs = [(bool(_NEGATION.search(text)), re.findall(r"\d+", text)) for text in (one, other)]
    return signs[0] != signs[1]
