"""Asking. Importing this loads numpy."""

from datetime import date, tzinfo

from msgspec.structs import replace

from ..api.replies import Answer, FoundNote, TextForm
from ..api.text import tokens
from ..domain.filters import Filter, GivenFilter
from ..search import ranking
from ..search.candidates import Last
from ..search.excerpts import matched_passage
from ..search.periods import Period, named_period
from ..search.question import Wording, weigh
from . import Memory
from .notes import shown_fields
from .review import review_for_use

# Twice as many found under a point more, and made a search a sixth slower.
CANDIDATES = 24


def ask(
    memory: Memory,
    *,
    q: str,
    where: GivenFilter,
    top_k: int = 3,
    budget: int | None = None,
    strict: bool = False,
    passages: bool = False,
    review: bool = False,
    now: date | None = None,
    tz: tzinfo | None = None,
) -> Answer:
    model = memory.service.model
    wording = Wording(q)
    statistics = memory.notebook.statistics(wording.terms)
    as_of = memory.as_of(now, tz, statistics.settings)
    wanted, period = where.in_zone(as_of.zone), named_period(q, as_of.now, as_of.zone)
    embedder = model.get()
    question = weigh(wording, statistics, embedder)
    size = max(CANDIDATES, top_k + top_k // 4)
    best = [question.best(wanted, size)]
    last = [Last(where=wanted, size=size, containing=wording.sole_word)] if wording.sole_word else []
    if period:
        best.append(question.best(_within(wanted, period), size))
        if not (period.has_topic and question.meaning):
            last.append(Last(where=_within(wanted, period), size=size))
    found = memory.notebook.candidates(replace(question.probe(*best), last=last, next_after="?", linked=wanted))
    hits = ranking.rank(question, found, period, as_of)[:top_k]

    memory.service.backfill.request_if_due(memory.name)
    warnings = [model.problem] if embedder is None and model.problem else []
    if statistics.notes and (not found or (question.meaning and not all(c.passage for c in found))):
        memory.backfill_later()
    notes = []
    for hit in hits:
        passage = matched_passage(hit.candidate, wording.terms)
        notes.append(
            FoundNote(**shown_fields(hit.candidate.note, as_of), relevance=round(hit.relevance, 4), passage=passage)
        )
    kept = notes if budget is None else _within_budget(notes, budget)
    if review and kept:
        first = next(hit.candidate.note for hit in hits if hit.candidate.note.id == kept[0].id)
        kept[0] = replace(kept[0], **shown_fields(review_for_use(memory, first), as_of))
    form: TextForm = "passages" if passages else "marked" if strict or as_of.is_adaptive else "plain"
    return Answer(
        q, kept, len(notes) - len(kept), warnings + ([] if statistics.notes else memory.warn_if_missing()), form
    )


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
        cost = tokens(note.text + (note.original or ""))
        if cost <= budget:
            kept.append(note)
            budget -= cost
    return kept
