"""Pairs of notes where the newer probably makes the older untrue, or only restates it. Importing this loads numpy."""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..domain.note import Note
from ..embedding.vectors import Floats, Passage, cosines, direction
from ..fitted import likelihood
from ..language.changes import HINT_OF_ENDING, STORY_OR_FEELING, states_a_fact
from ..language.differences import Worded, worded
from ..language.languages import is_english
from ..language.subjects import both_hold
from ..language.words import terms

# The least likelihood, with the default model and without.
DOUBT_FROM, DOUBT_BY_WORDS_FROM = 0.35, 0.45
_SCALE = 5  # gives a cosine about the range of the other cues, as the fit penalises all weights alike
_COMPARED = 4  # the note that an update outdates is seldom further down
_TOKENS = 64  # how much of a note is compared by meaning
_PARAGRAPH = 300  # characters
_UNRELATED = 0.25  # the cosine under which the rule cannot tell an update from any other change


class Compared(NamedTuple):
    note: Note
    passage: Passage | None = None  # its first, or the nearest to the other note's


class NotePair(NamedTuple):
    other: Note
    old: Worded
    new: Worded
    cues: dict[str, float]
    vector: bytes | None  # None if the model gave none of the cues


def doubts(own: Compared, near: Sequence[Compared]) -> list[tuple[Note, float]]:
    """Those of a note's nearest live notes that form a doubt with it, each with its likelihood, likeliest first.

    The note's own passage is from the default model. With none, the notes are compared by their words.
    """
    found = []
    for other, old, new, cues, vector in pairs(own, near):
        likely = likelihood("doubt", cues, vector)
        least = DOUBT_FROM if vector else DOUBT_BY_WORDS_FROM
        if likely >= least and not both_hold(old, new):
            found.append((other, likely))
    return sorted(found, key=lambda pair: -pair[1])


def pairs(own: Compared, near: Sequence[Compared]) -> Iterator[NotePair]:
    """The note with each other that could form a doubt with it."""
    if not states_a_fact(own.note.text):
        return
    near = [other for other in near if other.note.id != own.note.id]
    vectors = {other.note.id: other.passage.vector for other in near if other.passage}
    closeness: dict[str, float] = {}
    if own.passage and vectors and is_english(own.note.text):  # to the model, all notes in another language are alike
        closeness = dict(zip(vectors, cosines(list(vectors.values()), direction(own.passage)).tolist(), strict=True))
    for other in near[:_COMPARED]:
        # By when each was first told: a fact that is told again after its update clashes with it all the same.
        older, newer = sorted([other, own], key=lambda side: (side.note.created, side.note.stated_at))
        cosine = closeness.get(other.note.id, 1)
        if cosine < _UNRELATED or not states_a_fact(other.note.text):
            continue
        old, new = worded(older.note.text), worded(newer.note.text)
        if not _can_outdate(older.note, newer.note, new.announces_change):
            continue
        cues = _word_cues(old, new)
        # Facts take time to change, while notes that only look alike are often told together.
        days = (newer.note.created - older.note.created).days
        cues["soon"] = max(4 - math.log1p(days), 0) / 2
        if not (new.announces_change or cues["same opening"]):
            cues["soon, unannounced"] = cues["soon"]
        if closeness and older.passage and newer.passage:
            cues["cosine"] = _SCALE * cosine
            if new.announces_change or HINT_OF_ENDING.search(new.spaced):
                cues["near change"] = _SCALE * min(cosine, 0.5)
            cues["lead"] = _SCALE * (cosine - _nearest_rival(other.note, near, closeness))
            cues |= _token_cues(older.passage, newer.passage)
            yield NotePair(other.note, old, new, cues, newer.passage.vector)
        elif cues["old words kept"]:
            yield NotePair(other.note, old, new, cues, None)


def _nearest_rival(other: Note, near: Sequence[Compared], closeness: dict[str, float]) -> float:
    """Its cosine. Notes that a doubt already ties to the other are versions of the same fact, and no rivals to it."""
    versions = {other.id, other.doubted_by, *(one.note.id for one in near if one.note.doubted_by == other.id)}
    return max([_UNRELATED, *(cosine for id, cosine in closeness.items() if id not in versions)])


def _can_outdate(old: Note, new: Note, announces_change: bool) -> bool:
    is_finished_plan = old.kind == "plan" and old.last_day and old.last_day < new.last_stated.date()
    if old.kind == "passing" or is_finished_plan:
        return False  # it ends by itself
    if len(new.text) > _PARAGRAPH and len(new.text) > 4 * len(old.text):
        return False  # one of its many sentences is near any fact by chance
    # What holds in one project says nothing of another, and may be an exception to a note that is for all of them.
    if (old.projects or new.projects) and set(old.projects).isdisjoint(new.projects):
        return False
    # The same words for another day are another plan, unless they say that it has moved.
    # A habit that has "moved to Friday" reads as a plan too.
    return (old.kind, old.about) == (new.kind, new.about) or (announces_change and "plan" in (old.kind, new.kind))


def _word_cues(old: Worded, new: Worded) -> dict[str, float]:
    olds, news = set(old.terms), set(new.terms)
    shared = olds & news
    old_has_own_name = bool(old.names.difference(news, old.terms[:1]))
    new_has_own_name = bool(new.names.difference(olds, new.terms[:1]))
    without_now = [[word for word in side.words if word != "now"] for side in (old, new)]
    opening = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*without_now, strict=False))]
    opens_alike = len(opening) > 1 and bool(terms(" ".join(opening)))
    return {
        "old words kept": 2 * len(shared) / max(len(olds), 1),
        "shared words": math.log1p(len(shared)),
        "shared name": bool(old.names & new.names),
        "name in one only": old_has_own_name != new_has_own_name,
        "same opening": opens_alike,
        "only the end differs": opens_alike and max(map(len, without_now)) - len(opening) <= 3,
        "change": new.announces_change,
        "names what it leaves": bool(new.left_behind & olds),
        "both change": old.announces_change and new.announces_change and old.terms[:1] != new.terms[:1],
        "old story": not old.announces_change and bool(STORY_OR_FEELING.search(old.spaced)),
        "no shared word": not shared,
        "old is long": math.log(max(len(old.terms) / 7, 1)),
        "long": math.log(max(len(olds) / 14, len(news) / 14, 1)),
    }


def _token_cues(old: Passage, new: Passage) -> dict[str, float]:
    """How alike the notes' parts are. A note tends to open with its subject, and to end with what is said of it."""
    olds, news = _signs(old), _signs(new)
    matches = olds @ news.T * (_SCALE / len(old.vector))
    best = matches.max(axis=0).tolist()
    old_half, new_half = (len(olds) + 1) // 2, (len(news) + 1) // 2
    return {
        "old tokens": float(matches.max(axis=1).sum()) / len(olds),
        "new tokens": sum(best) / len(best),
        "new first tokens": sum(best[:4]) / len(best[:4]),
        "new worst first token": min(best[:3]),
        "openings": _alike(olds[:2], news[:2]),
        "old first half": _alike(olds[:old_half], news),
        "second halves": _alike(olds[-old_half:], news[-new_half:]),
    }


def _alike(one: Floats, other: Floats) -> float:
    one, other = one.sum(axis=0), other.sum(axis=0)
    return _SCALE * float(one @ other) / max(math.sqrt((one @ one) * (other @ other)), 1)


def _signs(passage: Passage) -> Floats:
    width = len(passage.vector)
    bits = np.unpackbits(np.frombuffer(passage.tokens[: _TOKENS * width // 8], np.uint8)).reshape(-1, width)
    return bits.astype(np.float32) * 2 - 1
