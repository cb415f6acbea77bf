"""The order of the relevant notes: each after its successor, and repeats further down."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..domain.filters import Filter
from ..language.differences import differ_in_name_or_number
from .candidates import Candidate
from .matching import Matches

REPEAT_COSINE = 0.8  # two notes that are this near say the same, unless they differ in a name or a number
MANY = 3  # where so many repeat a note that is shown, the best of them loses REPEAT, and the rest come last
REPEAT, _TO_THE_END = 0.2, 2
NUDGE = 1e-4  # puts a note just before or after another


class Hit(NamedTuple):
    candidate: Candidate
    relevance: float


def is_hidden(candidate: Candidate, where: Filter) -> bool:
    """An archived note that was not asked for counts only as the way to its successor."""
    return bool(candidate.note.archived) and where.archived is False


def successors(found: Sequence[Candidate], where: Filter) -> dict[int, int]:
    """For each note that was replaced or is in doubt, the place of its nearest successor that may be shown."""
    places = {one.note.id: at for at, one in enumerate(found) if not is_hidden(one, where)}
    newer = {}
    for at, one in enumerate(found):
        chain = one.successors or [one.note.doubted_by or ""]
        nearest = next((places[id] for id in chain if id in places), at)
        if nearest != at:
            newer[at] = nearest
    return newer


def with_successors(scores: dict[int, float], newer: dict[int, int], look_alikes: set[int]) -> dict[int, float]:
    """Each note brings its successors along, with its own score. One that only looks like a successor gets less."""
    raised = dict(scores)
    for place, score in scores.items():
        for _ in newer:  # bounded, since a file edited by hand may hold a cycle
            if place not in newer:
                break
            if place in look_alikes:
                score -= NUDGE
            place = newer[place]
            raised[place] = max(score, raised.get(place, -math.inf))
    return raised


def in_order(matches: Matches, scores: dict[int, float], newer: dict[int, int], count: int) -> list[Hit]:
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
