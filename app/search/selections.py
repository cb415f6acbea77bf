"""Which candidates an ask wants from the store."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..domain.filters import Filter
from ..embedding.vectors import cosines, direction
from ..language.periods import Period
from .candidates import Best, Candidate, Last, Probe
from .ordering import REPEAT, REPEAT_COSINE, Hit
from .question import Question

# Doubling this raised recall by less than one point, and slowed an ask by a sixth.
CANDIDATES = 24
FOR_A_SENTENCE = 4  # more candidates, for each sentence of a longer prompt
REPLACED = 4  # archived notes, which lead to their successors
# Looking inside words reads every note. A larger notebook is spared that where some note has the word itself.
ALWAYS_LOOKED_INSIDE = 2000


def probe_for(question: Question, where: Filter, period: Period | None, size: int, *, is_strict: bool = False) -> Probe:
    has_topic = period is None or period.has_topic
    best, last = [question.best(where, size if has_topic else size // 3)], []
    if question.statistics.archived and where.archived is False:
        best.append(question.best(Filter(archived=True), REPLACED))
    for dated in _filters_for(period, where) if period else ():
        if has_topic:
            best.append(question.best(dated, size // 2))
        if not (has_topic and question.meaning):  # words alone would miss the period's notes that share none
            last.append(Last(where=dated, size=size * 3 // 4))
    if question.meaning and len(question.meaning.sentences) > 1:
        best += [Best(where=where, size=FOR_A_SENTENCE, vector=vector) for vector in question.meaning.sentences]
    word = question.wording.sole_word
    if word and not is_strict and (not question.is_held or question.statistics.notes <= ALWAYS_LOOKED_INSIDE):
        last.append(Last(where=where, size=size, containing=word))
    return replace(question.probe(*best), last=last, next_after="?", successors=True, linked=where)


def is_crowded(found: Sequence[Candidate], hits: Sequence[Hit]) -> bool:
    """Whether notes that say the same as the leader took most of the places, so that others may have been left out."""
    if len(hits) < 2 or hits[0].relevance - hits[1].relevance < REPEAT / 2 or len(found) < CANDIDATES:
        return False
    if (leader := hits[0].candidate.passage) is None:
        return False
    vector = direction(leader)
    near = cosines([one.passage.vector for one in found if one.passage], vector) >= REPEAT_COSINE
    return int(near.sum()) > CANDIDATES * 3 / 4


def _filters_for(period: Period, where: Filter) -> list[Filter]:
    """The plans for its days, the notes told in it, and those told soon after."""
    found = [where.plans(period.first, period.last)]
    if period.is_open:
        return found
    since = max(period.since, where.since or period.since)
    # With no topic the last ones written are taken, and those told after the period would crowd its own out.
    ends = {period.told_until} if period.has_topic else {period.until, period.told_until}
    return found + [replace(where, since=since, until=min(end, where.until or end)) for end in ends]
