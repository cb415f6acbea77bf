"""Which candidates an ask wants from the store."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..domain.filters import Filter
from ..embedding.vectors import cosines, direction
from ..language.periods import Period
from .candidates import Best, Candidate, Last, Probe
from .question import Question
from .ranking import REPEAT, REPEAT_COSINE, Hit

# Doubling this raised recall by less than one point, and slowed an ask by a sixth.
CANDIDATES = 24
FOR_A_SENTENCE = 4  # more candidates, for each sentence of a longer prompt
REPLACED = 4  # archived notes, which lead to their successors
# The words' share of the first cut, which only has to get the right notes among the candidates.
WORD_SHARE = 0.3
# Looking inside words reads every note. A larger notebook is spared that where some note has the word itself.
ALWAYS_LOOKED_INSIDE = 2000


def probe_for(question: Question, where: Filter, size: int, *, is_strict: bool = False) -> Probe:
    meaning, statistics = question.meaning, question.statistics

    def best_of(where: Filter, size: int) -> Best:
        vector = meaning.weighted if meaning else None
        return Best(where=where, size=size, idf=question.idf, vector=vector, word_share=WORD_SHARE)

    best = [best_of(where, size if question.has_topic else size // 3)]
    last = []
    if statistics.archived and where.archived is False:
        best.append(best_of(Filter(archived=True), REPLACED))
    for dated in _filters_for(question.period, where):
        if question.has_topic:
            best.append(best_of(dated, size // 2))
        if not (question.has_topic and meaning):  # words alone would miss the period's notes that share none
            last.append(Last(where=dated, size=size * 3 // 4))
    if meaning and len(meaning.sentences) > 1:
        best += [Best(where=where, size=FOR_A_SENTENCE, vector=vector) for vector in meaning.sentences]
    looks_inside = statistics.notes <= ALWAYS_LOOKED_INSIDE or not any(statistics.holders)
    if question.wording.sole_word and looks_inside and not is_strict:
        last.append(Last(where=where, size=size, containing=question.wording.sole_word))
    return Probe(
        best=best,
        last=last,
        terms=question.terms,
        mean_length=max(statistics.mean_length, 1.0),
        tokens=meaning.tokens if meaning else None,
        next_after="?",
        successors=True,
        linked=where,
    )


def is_crowded(found: Sequence[Candidate], hits: Sequence[Hit]) -> bool:
    """Whether notes that say the same as the leader took most of the places, so that others may have been left out."""
    has_lowered_repeats = len(hits) > 1 and hits[0].relevance - hits[1].relevance >= REPEAT / 2
    if not has_lowered_repeats or len(found) < CANDIDATES or not hits[0].candidate.passage:
        return False
    vectors = [one.passage.vector for one in found if one.passage]
    is_repeat = cosines(vectors, direction(hits[0].candidate.passage)) >= REPEAT_COSINE
    return int(is_repeat.sum()) > CANDIDATES * 3 / 4


def _filters_for(period: Period | None, where: Filter) -> list[Filter]:
    """The plans for its days, the notes told in it, and those told soon after."""
    if period is None:
        return []
    plans = where.plans(period.first, period.last)
    if period.is_open:
        return [plans]
    since = max(period.since, where.since or period.since)
    # With no topic the last ones written are taken, and those told after the period would crowd its own out.
    ends = {period.told_until} if period.has_topic else {period.until, period.told_until}
    return [plans, *(replace(where, since=since, until=min(end, where.until or end)) for end in ends)]
