"""The order of a reply's notes: each after its successor, and repeats further down. The same for both stores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..domain.filters import Filter
from ..language.differences import differ_in_name_or_number
from . import strict
from .candidates import Candidate
from .look_alikes import is_about_older
from .matching import Matches, match
from .question import Question
from .scoring import NUDGE, score

# An older note may take the leader's place if their cosine is this high, and its match at most this much lower.
LOOK_ALIKE, NEAR_TIE = 0.4, 0.08
REPEAT_COSINE = 0.8  # two notes that are this near say the same, unless they differ in a name or a number
MANY = 3  # where so many repeat a note that is shown, the best of them loses REPEAT, and the rest come last
REPEAT, _TO_THE_END = 0.2, 2


class Hit(NamedTuple):
    candidate: Candidate
    relevance: float


def rank(question: Question, found: Sequence[Candidate], where: Filter, count: int, *, is_strict: bool) -> list[Hit]:
    found = [one for one in found if one.successors or not _is_hidden(one, where)]
    if not found:
        return []
    matches = match(question, found)
    scored = score(matches)
    order = strict.needed(scored) if is_strict else scored.best_first()
    if not order:
        return []
    scores = dict(zip(order, scored.scores[order].tolist(), strict=True))
    first = next((at for at in order[1:4] if _was_taken_for_update(matches, at, order[0])), order[0])
    if first != order[0]:
        scores[first] = scores[order[0]] + NUDGE

    newer = _successors(found, where)
    # A note that was replaced has no doubt, and always yields to its successor.
    doubted = [at for at in (first, *order[:count]) if at in newer and found[at].note.doubt]
    look_alikes = {at for at in doubted if is_about_older(matches, at, newer[at])}
    scores = _with_successors(scores, newer, look_alikes)
    for place in list(scores):
        if _is_hidden(found[place], where) or (is_strict and not strict.may_show(scored, place)):
            del scores[place]
    outdated = {older: successor for older, successor in newer.items() if older not in look_alikes}
    return _in_order(matches, scores, outdated, count)


def _was_taken_for_update(matches: Matches, old: int, new: int) -> bool:
    """The network lifts the newer of two notes that are alike, even where no doubt ties them."""
    _, found, scores, signals, alike = matches
    if found[old].note.stated_at >= found[new].note.stated_at:
        return False
    is_as_good = scores[old] > scores[new] - NEAR_TIE and signals["words"][old] >= signals["words"][new]
    is_alike = alike is None or alike[old, new] > LOOK_ALIKE
    return is_as_good and is_alike and is_about_older(matches, old, new)


def _is_hidden(candidate: Candidate, where: Filter) -> bool:
    """An archived note that was not asked for counts only as the way to its successor."""
    return bool(candidate.note.archived) and where.archived is False


def _successors(found: Sequence[Candidate], where: Filter) -> dict[int, int]:
    """For each note that was replaced or is in doubt, the place of its nearest successor that may be shown."""
    places = {one.note.id: at for at, one in enumerate(found) if not _is_hidden(one, where)}
    newer = {}
    for at, one in enumerate(found):
        chain = one.successors or [one.note.doubted_by or ""]
        nearest = next((places[id] for id in chain if id in places), at)
        if nearest != at:
            newer[at] = nearest
    return newer


def _with_successors(scores: dict[int, float], newer: dict[int, int], look_alikes: set[int]) -> dict[int, float]:
    """Each note brings its successors along, with its own score. One that only looks like a successor gets less."""
    raised = dict(scores)
    for place, value in scores.items():
        for _ in newer:  # bounded, since a file edited by hand may hold a cycle
            if place not in newer:
                break
            if place in look_alikes:
                value -= NUDGE
            place = newer[place]
            raised[place] = max(value, raised.get(place, -math.inf))
    return raised


def _in_order(matches: Matches, scores: dict[int, float], newer: dict[int, int], count: int) -> list[Hit]:
    """Best first, but each note after its successor, and further down for each before it that says the same."""
    hits: list[Hit] = []
    relevance = math.inf
    while scores and len(hits) < count:
        ready = [place for place in scores if newer.get(place) not in scores]
        chosen = max(ready or scores, key=scores.__getitem__)  # in a cycle, none is ready
        relevance = min(relevance, scores.pop(chosen))
        hits.append(Hit(matches.found[chosen], max(relevance, 0)))
        repeats = _many_repeats(matches, chosen)
        loss = REPEAT if repeats <= scores.keys() else _TO_THE_END
        for place in repeats & scores.keys():
            scores[place] -= loss
    return hits


def _many_repeats(matches: Matches, place: int) -> set[int]:
    """The places of the notes that say the same as this one, if they are many."""
    if matches.alike is None:
        return set()
    near = set(np.flatnonzero(matches.alike[place] >= REPEAT_COSINE).tolist()) - {place}
    text = matches.found[place].note.text
    same = {at for at in near if not differ_in_name_or_number(text, matches.found[at].note.text)}
    return same if len(same) >= MANY else set()
