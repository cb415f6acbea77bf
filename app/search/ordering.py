"""The order of the relevant notes: each after its successor, and repeats further down."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..domain.filters import Filter
from ..domain.note import Note
from ..embedding.vectors import Floats
from .candidates import Candidate

REPEAT_COSINE = 0.8  # two notes that are this near say the same, unless they differ in a name or a number
MANY = 3  # where so many repeat a note that is shown, the best of them loses REPEAT, and the rest come last
REPEAT, _TO_THE_END = 0.2, 2
NUDGE = 1e-4  # puts a note just before or after another
_NAME_OR_NUMBER = re.compile(r"\d+|(?<=[\w,] )[A-Z]\w+")


class Hit(NamedTuple):
    candidate: Candidate
    relevance: float


def successors(found: Sequence[Candidate], where: Filter) -> dict[int, int]:
    """For each note that was replaced or is in doubt, the place of its nearest successor that may be shown."""
    places = {one.note.id: at for at, one in enumerate(found) if not one.note.archived or where.archived is not False}
    newer = {}
    for at, one in enumerate(found):
        chain = one.successors or [one.note.doubted_by or ""]
        if (nearest := next((places[id] for id in chain if id in places), at)) != at:
            newer[at] = nearest
    return newer


def with_successors(scores: dict[int, float], newer: dict[int, int], look_alikes: set[int]) -> dict[int, float]:
    """Each note brings its successors along, with its own score. One that only looks like a successor gets less."""
    raised = dict(scores)
    for place, score in scores.items():
        for _ in newer:  # bounded, since a file edited by hand may hold a cycle
            if place not in newer:
                break
            place, score = newer[place], score - NUDGE * (place in look_alikes)
            raised[place] = max(score, raised.get(place, -math.inf))
    return raised


def in_order(
    found: Sequence[Candidate], scores: dict[int, float], newer: dict[int, int], alike: Floats | None, count: int
) -> list[Hit]:
    """Best first, but each note after its successor, and further down for each before it that says the same."""
    hits: list[Hit] = []
    while scores and len(hits) < count:
        ready = [place for place in scores if newer.get(place) not in scores] or list(scores)
        chosen = max(ready, key=scores.__getitem__)
        hits.append(Hit(found[chosen], max(min(scores.pop(chosen), hits[-1].relevance if hits else math.inf), 0)))
        near = np.flatnonzero(alike[chosen] >= REPEAT_COSINE).tolist() if alike is not None else []
        if len(near) > MANY:
            same = [place for place in near if place != chosen and not _differ(found[chosen].note, found[place].note)]
            loss = REPEAT if all(place in scores for place in same) else _TO_THE_END
            scores |= {place: scores[place] - loss for place in same if place in scores and len(same) >= MANY}
    return hits


def _differ(one: Note, other: Note) -> bool:
    """Whether each has a number or a name that the other lacks, as the items of a list do."""
    ones, others = (set(_NAME_OR_NUMBER.findall(note.text[:500])) for note in (one, other))
    return bool(ones - others and others - ones)
