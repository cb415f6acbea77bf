"""Asking for notes and exchanges together. Importing this loads numpy."""

from datetime import date, tzinfo
from itertools import chain, zip_longest
from typing import Any

from msgspec.structs import replace

from ..api import conversations as text
from ..api.replies import AskReply, FoundExchange
from ..api.text import tokens
from ..domain.errors import Unavailable
from ..domain.exchange import PROMPT_SHOWN, Exchange, ExchangeFilter
from ..domain.filters import GivenFilter
from ..domain.note import NO_PROJECT
from ..language.earlier_work import (
    asks_for_last_time,
    asks_how_things_stand,
    error_lines,
    names_no_topic,
    recalling_sentences,
    repeats_error,
)
from ..language.exchanges import ExchangePassage, passages
from ..language.periods import named_period
from ..language.prompts import own_sentences
from ..language.words import terms
from ..search.exchange_matching import RELEVANT, RELEVANT_UNASKED, UNMISTAKABLE
from ..search.exchanges import ExchangeSearch
from ..store.conversations.reader import ConversationReader
from . import OpenMemory
from .ask import ask as ask_notes
from .conversations import current, exchange_filter

_MOST_UNASKED = 2
_MOST_OF_PERIOD = 100  # of a period's exchanges, so many of the latest are chosen from
_MOST_ERRORS, _LONGEST_ERROR = 3, 300
_TERMS_OF_A_TOPIC = 3  # a sentence with fewer, such as "What was the trick?", needs the rest of its prompt


def ask(memory: OpenMemory, *, exchanges: int = 3, **fields: Any) -> AskReply:
    reply, has_conversations = ask_notes(memory, **fields)
    if not (exchanges and has_conversations and memory.sees_conversations):
        return reply
    try:
        found = _exchanges(memory, exchanges, **fields)
    except Unavailable as error:
        reply.warnings.append(f"Conversations were not searched. {error}")
        return reply
    room = fields.get("budget")
    if room is not None:
        room -= sum(tokens(note.passage or note.text) for note in reply.notes)
    for shown in found:
        cost = tokens(text.quotation(shown))
        if room is None or cost <= room:
            reply.exchanges.append(shown)
            room = room and room - cost
        else:
            reply.omitted += 1
    return reply


def _exchanges(
    memory: OpenMemory,
    limit: int,
    *,
    q: str,
    where: GivenFilter,
    strict: bool = False,
    now: date | None = None,
    tz: tzinfo | None = None,
    **_: Any,
) -> list[FoundExchange]:
    errors = [line[:_LONGEST_ERROR] for line in error_lines(q)[-_MOST_ERRORS:]]
    question = " ".join(own_sentences(q))
    question, least = _unasked(question) if strict else (question, RELEVANT)
    if not (question or errors):
        return []
    settings = memory.notebook_settings()
    as_of = memory.as_of(now, tz, settings)
    if (wanted := exchange_filter(where, as_of.zone)) is None:
        return []
    if wanted.project == NO_PROJECT:
        wanted = replace(wanted, project="")
    if strict:
        wanted, limit = replace(wanted, project=wanted.project or ""), min(limit, _MOST_UNASKED)
    memory.service.backfill.request_if_due(memory.name)
    embedder = memory.service.model.get()

    with current(memory, settings).reading() as reader:
        if not (total := reader.counts()[1]):
            return []
        if strict and errors:
            search = ExchangeSearch(reader, total, "\n".join(errors), embedder)
            if met := [one for one in search.ranked(wanted, limit) if _holds_any(one.stored.exchange, errors)]:
                tries = search.with_last_try(met, wanted, limit)
                return [_shown(one.stored.exchange, search.question.passage(one), as_of.zone) for one in tries]
        wants_latest = asks_for_last_time(question)
        # A date in a pasted log is not what is asked for.
        if (not errors or recalling_sentences(question)) and (period := named_period(question, as_of.now, as_of.zone)):
            if period.is_ahead and not period.has_topic:
                return []
            if not period.is_ahead:
                wanted, question = wanted.within(period.since, period.until), question.replace(period.name, "")
                wants_latest = not period.has_topic or names_no_topic(question)
        if wants_latest:
            return [_shown(one, _start_of_reply(one), as_of.zone) for one in _latest(reader, wanted, limit)]
        if not question:
            return []
        search = ExchangeSearch(reader, total, question, embedder)
        best = search.best(wanted, limit, least)
        return [_shown(one.stored.exchange, search.question.passage(one), as_of.zone) for one in best]


def _holds_any(exchange: Exchange, errors: list[str]) -> bool:
    return any(repeats_error(line, f"{exchange.prompt}\n{exchange.reply}") for line in errors)


def _shown(one: Exchange, passage: ExchangePassage, zone: tzinfo) -> FoundExchange:
    prompt = one.prompt if len(one.prompt) <= PROMPT_SHOWN else f"{one.prompt[: PROMPT_SHOWN - 1]}…"
    where = (one.id, one.conversation, one.source, one.project)
    return FoundExchange(
        *where, one.created, prompt, passage.text, passage.said_by, one.created.astimezone(zone).date()
    )


def _unasked(prompt: str) -> tuple[str, float]:
    """What to look up for a prompt that did not ask the memory, if anything, and how well an exchange must match it."""
    if recalling := " ".join(recalling_sentences(prompt)):
        return recalling if len(terms(recalling)) >= _TERMS_OF_A_TOPIC else prompt, RELEVANT_UNASKED
    is_question = asks_how_things_stand(prompt) and len(terms(prompt)) >= _TERMS_OF_A_TOPIC
    return prompt if is_question else "", UNMISTAKABLE


def _latest(reader: ConversationReader, where: ExchangeFilter, limit: int) -> list[Exchange]:
    """The latest of each conversation first, so that a few exchanges show all that was worked on."""
    by_conversation: dict[str, list[Exchange]] = {}
    for stored in sorted(reader.at(reader.latest(where, _MOST_OF_PERIOD)), key=lambda one: one.order, reverse=True):
        by_conversation.setdefault(stored.exchange.conversation, []).append(stored.exchange)
    return list(filter(None, chain(*zip_longest(*by_conversation.values()))))[:limit]


def _start_of_reply(exchange: Exchange) -> ExchangePassage:
    return max(passages(exchange), key=lambda passage: passage.said_by == "assistant")
