"""Asking. Importing this loads numpy."""

from datetime import date, tzinfo

from msgspec.structs import asdict, replace

from ..api.replies import AskReply, FoundNote
from ..api.text import tokens
from ..domain.filters import GivenFilter
from ..language.periods import named_period
from ..language.prompts import asks_about_the_user
from ..language.secrets import without_secrets
from ..search import ranking
from ..search.excerpts import passage_of_long_note, passage_of_original
from ..search.question import weigh
from ..search.selections import CANDIDATES, is_crowded, probe_for
from ..search.wording import Wording
from . import OpenMemory
from .briefing import briefing
from .notes import shown_fields
from .review import review_for_use


def ask(
    memory: OpenMemory,
    *,
    q: str,
    where: GivenFilter,
    top_k: int = 3,
    budget: int | None = None,
    strict: bool = False,
    passages: bool = True,
    review: bool = False,
    now: date | None = None,
    tz: tzinfo | None = None,
) -> tuple[AskReply, bool]:
    """Also whether the notebook may have conversations."""
    model, notebook = memory.service.model, memory.notebook
    embedder = model.get()
    wording = Wording(q, embedder)
    statistics = notebook.statistics(wording.terms)
    as_of = memory.as_of(now, tz, statistics.settings)
    wanted, period = where.in_zone(as_of.zone), named_period(wording.asking, as_of.now, as_of.zone)
    unread = memory.catch_up() if period and statistics.has_backlog else []  # a plan is found by its day
    question = weigh(wording, statistics, embedder)
    size = max(CANDIDATES, top_k + top_k // 4)
    found = notebook.candidates(probe_for(question, wanted, period, size, is_strict=strict))
    hits = ranking.rank(question, found, period, as_of, wanted, top_k, is_strict=strict)
    if size == CANDIDATES and is_crowded(found, hits):
        found = notebook.candidates(probe_for(question, wanted, period, 5 * size, is_strict=strict))
        hits = ranking.rank(question, found, period, as_of, wanted, top_k, is_strict=strict)

    if statistics.has_backlog:
        memory.service.backfill.request_if_due(memory.name)
    warnings = [model.problem] if embedder is None and model.problem else unread
    warnings += [] if statistics.notes else memory.warn_if_missing()
    lacks_vectors = not found or (question.meaning and not all(candidate.passage for candidate in found))
    if statistics.notes and statistics.has_backlog and lacks_vectors:
        memory.backfill_later()
    notes = []
    for candidate, relevance in hits:
        part = passage_of_long_note(candidate, question) if passages else None
        passage = part or passage_of_original(candidate, question.terms)
        notes.append(FoundNote(**shown_fields(candidate.note, as_of), relevance=round(relevance, 4), passage=passage))
    if asks_about_the_user(wording.text) and (briefed := briefing(memory, where=where, now=now, tz=tz).notes):
        notes = [FoundNote(**asdict(note), relevance=round(1 / at, 4)) for at, note in enumerate(briefed[:top_k], 1)]
    kept = notes if budget is None else _within_budget(notes, budget, passages)
    if review and kept and (first := notebook.get([kept[0].id]).get(kept[0].id)):
        kept[0] = replace(kept[0], **shown_fields(review_for_use(memory, first), as_of))
    reply = AskReply(without_secrets(q) if strict else q, kept, len(notes) - len(kept), warnings)
    return reply, statistics.has_conversations


def _within_budget(notes: list[FoundNote], budget: int, passages: bool) -> list[FoundNote]:
    """Best first. A note that does not fit is passed over, since a shorter one after it may."""
    kept = []
    for note in notes:
        if passages and note.passage and note.passage in note.text:
            cost = tokens(note.passage)
        else:
            cost = tokens(note.text + ((note.passage if passages else note.original) or ""))
        if cost <= budget:
            kept.append(note)
            budget -= cost
    return kept
