"""The exchanges of an ask: what its prompt wants of the conversations. Importing this loads numpy."""

from datetime import tzinfo

from msgspec.structs import replace

from ..api.replies import FoundExchange
from ..domain.exchange import PROMPT_SHOWN
from ..domain.filters import GivenFilter
from ..domain.unicode import truncated
from ..language.earlier_work import asks_for_last_time, asks_how_things_stand, recalling_sentences
from ..language.errors import error_lines
from ..language.periods import named_period
from ..language.questions import OF_ANY_WORK, names_no_topic
from ..language.words import terms
from ..search.exchange_matching import RELEVANT, RELEVANT_UNASKED, UNMISTAKABLE, ExchangeQuestion
from ..search.exchanges import ExchangeSearch, Quotation, latest
from ..search.question import Question
from . import OpenMemory
from .conversations import current, exchange_filter

_MOST_UNASKED = 2
_MOST_ERRORS, _LONGEST_ERROR = 3, 300
_TERMS_OF_A_TOPIC = 3  # a sentence with fewer, such as "What was the trick?", needs the rest of its prompt


def found_exchanges(
    memory: OpenMemory, prompt: str, question: Question, given: GivenFilter, limit: int, *, is_strict: bool
) -> list[FoundExchange]:
    as_of, text, least = question.as_of, question.wording.text, RELEVANT
    where = exchange_filter(given, as_of.zone)
    if where is None:
        return []
    if is_strict:
        text, least = _unasked(text)
        where = replace(where, project=where.project or "")
        limit = min(limit, _MOST_UNASKED)
    errors = [line[:_LONGEST_ERROR] for line in error_lines(prompt)[-_MOST_ERRORS:]]
    if not (text or errors):
        return []
    memory.service.backfill.request_if_due(memory.name)
    embedder = memory.service.model.get()

    with current(memory, question.statistics.settings).reading() as reader:
        _, total = reader.counts()
        if not total:
            return []
        if is_strict and errors:
            asked = ExchangeQuestion("\n".join(errors), reader, total, embedder)
            if met := ExchangeSearch(reader, asked, where, limit).that_met(errors):
                return _shown(met, as_of.zone)
        wants_latest = asks_for_last_time(text)
        may_name_period = not errors or recalling_sentences(text)  # a date in a pasted log is not what is asked for
        period = named_period(text, as_of.now, as_of.zone) if may_name_period else None
        if period and not period.is_ahead:
            where = where.within(period.since, period.until)
            text = text.replace(period.name, "")
            wants_latest = not period.has_topic or names_no_topic(text, OF_ANY_WORK)
        elif period and not period.has_topic:
            return []
        if wants_latest:
            return _shown(latest(reader, where, limit), as_of.zone)
        if not text:
            return []
        vector = question.meaning.plain if question.meaning and text == question.wording.text else None
        asked = ExchangeQuestion(text, reader, total, embedder, vector)
        return _shown(ExchangeSearch(reader, asked, where, limit).best(least), as_of.zone)


def _unasked(prompt: str) -> tuple[str, float]:
    """What to look up for a prompt that did not ask the memory, if anything, and how well an exchange must match it."""
    recalling = " ".join(recalling_sentences(prompt))
    if len(terms(recalling)) >= _TERMS_OF_A_TOPIC:
        return recalling, RELEVANT_UNASKED
    if recalling:
        return prompt, RELEVANT_UNASKED
    if asks_how_things_stand(prompt) and len(terms(prompt)) >= _TERMS_OF_A_TOPIC:
        return prompt, UNMISTAKABLE
    return "", UNMISTAKABLE


def _shown(found: list[Quotation], zone: tzinfo) -> list[FoundExchange]:
    shown = []
    for one, (said_by, passage) in found:
        prompt = truncated(one.prompt, PROMPT_SHOWN)
        place = one.id, one.conversation, one.source, one.project
        shown.append(FoundExchange(*place, one.created, prompt, passage, said_by, one.created.astimezone(zone).date()))
    return shown
