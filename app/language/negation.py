"""Whether a rewording turns "do not" into "do", or the reverse. It reads words, and so catches plain cases."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from .vocabulary import NOT_WORDS
from .words import STOP_WORDS, fold, stem, words

_NOT = frozenset(words(" ".join([*NOT_WORDS, "without neither nor sin sans ohne non без 不 没 别"])))
_IGNORED = STOP_WORDS - _NOT
# A faithful note may put one of these for a "not".
_OPPOSING = """allergic allergy avoid ban broken cancel deny disable disallow dislike except exclude fail failure forbid
    forbidden hate instead lack missing only prohibit rather refuse reject skip stop unable unavailable"""
_AGAINST = frozenset(map(stem, words(_OPPOSING)))
_CONTRACTION = re.compile(r"n['’]t\b|\b(?:dont|doesnt|didnt|isnt|cant|wont)\b")
_IN_PLACE_OF = re.compile(r"(?i)\b(?:instead of|rather than|over|avoids?|stop(?:ped)?|dislikes?|hates?|no longer)\b")
_NO_DENIAL = re.compile(r"\bnot (?:only|just|forget)\b")
_CLAUSE_END = re.compile(r"[.,;:!?](?!\w)|[\n。，；！？]|\b(?:but|because)\b")
_REACH = 2  # words after the "not"


def flips_negation(note: str, source: str) -> bool:
    ours, theirs = _clauses(note), _clauses(source)
    return _affirms(ours, denied_by=theirs) or _affirms(theirs, denied_by=ours)


def ruled_out(text: str) -> str:
    """The stems that follow each "not" in its clause: "npm" in "use pnpm instead of npm" and in "never npm"."""
    clauses = _clauses(_IN_PLACE_OF.sub(" not ", text))
    return " ".join(word for clause in clauses for word in dropwhile(lambda word: word not in _NOT, clause))


def _clauses(text: str) -> list[list[str]]:
    plain = _NO_DENIAL.sub(" ", _CONTRACTION.sub(" not", fold(text)))
    key_words = ([word for word in words(clause) if word not in _IGNORED] for clause in _CLAUSE_END.split(plain))
    return [[word if word in _NOT else stem(word) for word in clause] for clause in key_words]


def _affirms(clauses: list[list[str]], *, denied_by: list[list[str]]) -> bool:
    """Whether the clauses speak only in favour of a word that the others only deny."""
    denied = {word for clause in denied_by for word in _denied(clause)}
    negative = _NOT | (_AGAINST - denied)  # "allergic" is no way to say "not allergic"
    affirmed = {word for clause in clauses if negative.isdisjoint(clause) for word in clause}
    opposed = {word for clause in clauses if not negative.isdisjoint(clause) for word in clause}
    granted = {word for clause in denied_by if negative.isdisjoint(clause) for word in clause}
    return bool((affirmed - opposed) & (denied - granted))


def _denied(clause: list[str]) -> Iterator[str]:
    """The words after each "not", or the one before it where it ends the clause."""
    for place, word in enumerate(clause):
        if word in _NOT:
            yield from clause[place + 1 : place + 1 + _REACH] or clause[:place][-1:]
