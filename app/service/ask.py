"""Asking for notes and exchanges. Importing this loads numpy."""

from datetime import date, tzinfo

from msgspec.structs import asdict, replace

from ..api.conversations import quotation
from ..api.replies import AskReply, FoundExchange, FoundNote
from ..api.text import tokens
from ..domain.errors import Unavailable
from ..domain.filters import Filter, GivenFilter
from ..language.questions import asks_about_the_user
from ..language.secrets import without_secrets
from ..search.excerpts import passage_of_long_note, passage_of_original
from ..search.question import Question, weigh
from ..search.ranking import Hit, rank
from ..search.selections import CANDIDATES, is_crowded, probe_for
from ..search.wording import Wording
from . import OpenMemory
from .briefing import briefing
from .exchanges import found_exchanges
from .notes import shown_fields
from .review import review_for_use

Found = FoundNote | FoundExchange


def ask(
    memory: OpenMemory,
    *,
    q: str,
    where: GivenFilter,
    top_k: int = 3,
    exchanges: int = 3,
    budget: int | None = None,
    strict: bool = False,
    passages: bool = True,
    review: bool = False,
    now: date | None = None,
    tz: tzinfo | None = None,
) -> AskReply:
    model = memory.service.model
    embedder = model.get()
    wording = Wording(q, embedder)
    statistics = memory.notebook.statistics(wording.terms)
    as_of = memory.as_of(now, tz, statistics.settings)
    question = weigh(wording, statistics, as_of, embedder)

    warnings = [model.problem] if embedder is None and model.problem else []
    if not statistics.notes:
        warnings += memory.warn_if_missing()
    if statistics.has_backlog:
        memory.service.backfill.request_if_due(memory.name)
        if question.period:  # a plan is found by its day
            warnings += memory.catch_up()

    if asks_about_the_user(wording.text) and (briefed := briefing(memory, where=where, now=now, tz=tz).notes):
        notes = [FoundNote(**asdict(note), relevance=round(1 / at, 4)) for at, note in enumerate(briefed[:top_k], 1)]
    else:
        hits = _hits(memory, question, where.in_zone(as_of.zone), top_k, strict)
        notes = [_shown(hit, question, passages) for hit in hits]
    quoted = []
    if exchanges and statistics.has_conversations and memory.sees_conversations:
        try:
            quoted = found_exchanges(memory, q, question, where, exchanges, is_strict=strict)
        except Unavailable as error:
            warnings.append(f"Conversations were not searched. {error}")

    kept = _within_budget([*notes, *quoted], budget, passages)
    omitted = len(notes) + len(quoted) - len(kept)
    notes = [one for one in kept if isinstance(one, FoundNote)]
    quoted = [one for one in kept if isinstance(one, FoundExchange)]
    if review and notes and (first := memory.notebook.get([notes[0].id]).get(notes[0].id)):
        notes[0] = replace(notes[0], **shown_fields(review_for_use(memory, first), as_of))
    return AskReply(without_secrets(q) if strict else q, notes, omitted, warnings, quoted)


def _hits(memory: OpenMemory, question: Question, where: Filter, count: int, is_strict: bool) -> list[Hit]:
    usual = max(CANDIDATES, count + count // 4)
    for size in (usual, 5 * CANDIDATES):
        found = memory.notebook.candidates(probe_for(question, where, size, is_strict=is_strict))
        hits = rank(question, found, where, count, is_strict=is_strict)
        if size > CANDIDATES or not is_crowded(found, hits):
            break
    return hits


def _shown(hit: Hit, question: Question, passages: bool) -> FoundNote:
    part = passage_of_long_note(hit.candidate, question) if passages else None
    return FoundNote(
        **shown_fields(hit.candidate.note, question.as_of),
        relevance=round(hit.relevance, 4),
        passage=part or passage_of_original(hit.candidate, question),
    )


def _within_budget(found: list[Found], budget: int | None, passages: bool) -> list[Found]:
    """One that does not fit is passed over, since a shorter one after it may."""
    if budget is None:
        return found
    kept = []
    for one in found:
        cost = tokens(_counted_text(one, passages))
        if cost <= budget:
            kept.append(one)
            budget -= cost
    return kept


def _counted_text(found: Found, passages: bool) -> str:
    if isinstance(found, FoundExchange):
        return quotation(found)
    if not passages:
        return found.text + (found.original or "")
    if found.passage and found.passage in found.text:
        return found.passage
    return found.text + (found.passage or "")
