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

# Where many notes say one thing, by being as near as this, the second loses this much, and the rest come last.
MANY, REPEAT_COSINE, REPEAT = 3, 0.8, 0.2
_PARTICULAR = re.compile(r"\d+|(?<=[\w,] )[A-Z]\w+")


class Hit(NamedTuple):
    candidate: Candidate
    relevance: float


def successors(found: Sequence[Candidate], where: Filter) -> dict[int, int]:
    """For each note that was replaced or is in doubt, the place of its nearest successor that may be shown."""
    if not (older := [(at, one) for at, one in enumerate(found) if one.successors or one.note.doubt]):
        return {}
    places = {one.note.id: at for at, one in enumerate(found) if not one.note.archived or where.archived is not False}
    chains = {
        at: [places[id] for id in one.successors or [one.note.doubted_by or ""] if id in places] for at, one in older
    }
    return {at: chain[0] for at, chain in chains.items() if chain and chain[0] != at}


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
            loss = REPEAT if all(place in scores for place in same) else 2
            scores |= {place: scores[place] - loss for place in same if place in scores and len(same) >= MANY}
    return hits


def _differ(one: Note, other: Note) -> bool:
    """Whether each has a number or a name that the other lacks, as the items of a list do."""
    ones, others = (set(_PARTICULAR.findall(note.text[:500])) for note in (one, other))
    return bool(ones - others and others - ones)
