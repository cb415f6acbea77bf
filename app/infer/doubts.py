"""Pairs of notes where the newer probably makes the older untrue, or only restates it. Importing this loads numpy."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..domain.note import Note
from ..embedding.vectors import Passage, cosines, unit
from ..fitted import likelihood
from ..search.candidates import Candidate
from ..search.words import terms

DOUBT_FROM = 0.4
_READ = 300  # characters

_CHANGE = re.compile(
    r"""\b(now|nowadays|these\ days|no\ (longer|more)|any\ ?more|instead|new|from\ (now|here)\ on|for\ good
    |(mov|chang|replac|renam|relocat|migrat|upgrad|downgrad|updat|reschedul|postpon|rais|increas|decreas|reduc|retir)ed
    |(switch|swapp|transferr|shift|push|extend|lower|dropp|stopp|ditch|convert|cancell?|promot|revert|bump|clos)ed
    |quit|left|sold|became|(took|taken|takes)\ over|(went|gone)\ (up|down)|(gave|given)\ up|actually|correction)\b""",
    re.X,
)
_ADDITION = re.compile(r"\b(also|as well|in addition|another|second|other|too\W*$)")
# What a note is about mostly stands before one of these, and what it says of that after.
_VERB = re.compile(r":|=| (?:is|are|was|has|have|costs?|runs?|goes|go|lives?|takes?|uses?|expires?|at|on|in) ")
_NAME = re.compile(r"(?<=[\w,:] )[A-Z][\w-]+|^\w+(?=['’]s)")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


class _Wording(NamedTuple):
    terms: set[int]
    opening: set[int]
    subject: set[int]
    names: set[int]
    numbers: set[str]
    changes: bool
    adds: bool


def doubts(note: Note, passage: Passage | None, near: Sequence[Candidate]) -> list[tuple[Note, float]]:
    """Those of a note's nearest live notes that form a doubt with it, likeliest first."""
    found = [(other, likelihood("doubt", signs, vector)) for other, signs, vector in pairs(note, passage, near)]
    return sorted((pair for pair in found if pair[1] >= DOUBT_FROM), key=lambda pair: -pair[1])


def pairs(
    note: Note, passage: Passage | None, near: Sequence[Candidate]
) -> Iterator[tuple[Note, dict[str, float], bytes | None]]:
    """Each note that could form a doubt with this one, the pair's cues, and the newer note's vector."""
    near = [candidate for candidate in near if candidate.note.id != note.id]
    embedded = [candidate.passage.vector for candidate in near if candidate.passage]
    closeness = []
    if passage and embedded:
        closeness = cosines(embedded, unit(np.frombuffer(passage.vector, np.int8).astype(np.float32))).tolist()
    place = -1
    for candidate in near:
        place += candidate.passage is not None
        sides = [(candidate.note, candidate.passage), (note, passage)]
        (old, old_passage), (new, new_passage) = sorted(
            sides, key=lambda side: (side[0].last_stated, side[0].stated_ms)
        )
        signs = _word_cues(_wording(old.text[:_READ]), _wording(new.text[:_READ]))
        if old_passage and new_passage:
            cosine = closeness[place]
            rival = max([*closeness[:place], *closeness[place + 1 :], 0.25])
            signs |= {"cosine": 5 * cosine, "lead": 5 * (cosine - rival)}
            yield candidate.note, signs, new_passage.vector
        else:
            yield candidate.note, signs, None


@lru_cache(maxsize=64)
def _wording(text: str) -> _Wording:
    lowered, found = text.lower(), terms(text)
    subject = _VERB.split(lowered, 1)
    return _Wording(
        set(found),
        set(found[:2]),
        set(terms(subject[0])) if len(subject) > 1 else set(),
        set(terms(" ".join(_NAME.findall(text)))),
        set(_NUMBER.findall(text)),
        bool(_CHANGE.search(lowered)),
        bool(_ADDITION.search(lowered)),
    )


def _word_cues(old: _Wording, new: _Wording) -> dict[str, float]:
    shared = len(old.terms & new.terms)
    return {
        "old words kept": 2 * shared / max(len(old.terms), 1),
        "new words known": 2 * shared / max(len(new.terms), 1),
        "opening kept": len(old.opening & new.terms) / 2,
        "subject kept": bool(old.subject) and old.subject <= new.terms,
        "other subject": bool(old.subject - new.terms and new.subject - old.terms),
        "shared name": bool(old.names & new.names),
        "other name": bool(old.names - new.terms and new.names - old.terms),
        "shared number": bool(old.numbers & new.numbers),
        "other number": bool(old.numbers - new.numbers and new.numbers - old.numbers),
        "change": new.changes,
        "old change": old.changes,
        "addition": new.adds,
        "old length": math.log(len(old.terms) + 1),
        "new length": math.log(len(new.terms) + 1),
    }
