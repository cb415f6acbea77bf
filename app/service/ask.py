"""Asking. Importing this loads numpy."""

import math
from datetime import UTC, tzinfo

from msgspec.structs import replace

from ..api.replies import Answer, FoundNote
from ..domain.filters import Filter
from ..search import ranking
from ..search.candidates import Last
from ..search.excerpts import matched_passage
from ..search.periods import Period, named_period
from ..search.question import Wording, weigh
from . import Memory
from .notes import shown_fields

# Twice as many found under a point more, and made a search a sixth slower.
CANDIDATES = 24


def ask(
    memory: Memory, *, q: str, where: Filter, top_k: int = 3, budget: int | None = None, tz: tzinfo = UTC
) -> Answer:
    now, model = memory.now(), memory.service.model
    period = named_period(q, now, tz)
    wording = Wording(q)
    statistics = memory.notebook.statistics(wording.terms)
    embedder = model.get()
    question = weigh(wording, statistics, embedder)
    size = max(CANDIDATES, top_k + top_k // 4)
    best = [question.best(where, size)]
    last = [Last(where=where, size=size, containing=wording.sole_word)] if wording.sole_word else []
    if period:
        best.append(question.best(_within(where, period), size))
        if not (period.has_topic and question.meaning):
            last.append(Last(where=_within(where, period), size=size))
    found = memory.notebook.candidates(replace(question.probe(*best), last=last, next_after="?", linked=where))
    hits = ranking.rank(question, found, period, now)[:top_k]

    memory.service.backfill.request_if_due(memory.name)
    warnings = [model.problem] if embedder is None and model.problem else []
    if statistics.notes and (not found or (question.meaning and not all(c.passage for c in found))):
        memory.backfill_later()
    notes = []
    for hit in hits:
        passage = matched_passage(hit.candidate, wording.terms)
        notes.append(
            FoundNote(**shown_fields(hit.candidate.note, now), relevance=round(hit.relevance, 4), passage=passage)
        )
    kept = notes if budget is None else _within_budget(notes, budget)
    return Answer(q, kept, len(notes) - len(kept), warnings)


def _within(where: Filter, period: Period) -> Filter:
    since, until = (
        max(period.since, where.since or period.since),
        min(period.told_until, where.until or period.told_until),
    )
    return replace(where, since=since, until=until)


def _within_budget(notes: list[FoundNote], budget: int) -> list[FoundNote]:
    """Best first. A note that does not fit is passed over, since a shorter one after it may."""
    kept = []
    for note in notes:
        # About four bytes a token: that is four letters of English, or a little over one Chinese character.
        cost = math.ceil(len((note.text + (note.original or "")).encode()) / 4)
        if cost <= budget:
            kept.append(note)
            budget -= cost
    return kept
