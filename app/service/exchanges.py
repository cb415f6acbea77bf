"""Asking for notes and exchanges together. Importing this loads numpy."""

from datetime import date, tzinfo
from itertools import chain, zip_longest
from typing import Any

from msgspec.structs import replace

from ..api import conversations as text
from ..api.replies import AskReply, FoundExchange
from ..api.text import tokens
from ..domain.errors import Unavailable
from ..domain.exchange import ExchangeFilter, StoredExchange
from ..domain.filters import GivenFilter
from ..embedding.exchanges import ExchangePassage, passages
from ..search.earlier_work import error_lines, recalling_sentences
from ..search.exchanges import ExchangeSearch, repeats_error
from ..search.periods import named_period
from ..search.wording import Wording
from ..store.conversations.reader import ConversationReader
from . import OpenMemory
from .ask import ask as ask_notes
from .conversations import current, exchange_filter

_MOST_UNASKED = 2
_MOST_OF_PERIOD = 100  # of a period's exchanges, so many of the latest are chosen from
_MOST_ERRORS = 3
_PROMPT_SHOWN = 200

Found = list[tuple[StoredExchange, ExchangePassage]]


def ask(memory: OpenMemory, *, exchanges: int = 3, **fields: Any) -> AskReply:
    reply = ask_notes(memory, **fields)
    try:
        found = _exchanges(memory, exchanges, **fields) if exchanges and memory.sees_conversations else []
    except Unavailable as error:
        reply.warnings.append(f"Conversations were not searched. {error}")
        return reply
    room = fields.get("budget")
    if room is not None:
        room -= sum(tokens(note.passage or note.text) for note in reply.notes)
    for stored, passage in found:
        one = stored.exchange
        prompt = one.prompt if len(one.prompt) <= _PROMPT_SHOWN else f"{one.prompt[: _PROMPT_SHOWN - 1]}…"
        shown = FoundExchange(
            one.id, one.conversation, one.source, one.project, one.created, prompt, passage.text, passage.said_by
        )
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
) -> Found:
    errors = error_lines(q)[-_MOST_ERRORS:]
    if strict and not (errors or recalling_sentences(q)):
        return []
    as_of = memory.as_of(now, tz)
    if (wanted := exchange_filter(where, as_of.zone)) is None:
        return []
    if strict:
        wanted, limit = replace(wanted, project=wanted.project or ""), min(limit, _MOST_UNASKED)
    embedder = memory.service.model.get()
    with current(memory).reading() as reader:
        if not reader.latest(wanted, 1):
            return []
        memory.service.backfill.request_if_due(memory.name)
        question = Wording(q).text
        if strict:
            search = ExchangeSearch(reader, " ".join(line[:300] for line in errors), embedder) if errors else None
            met = (
                [m for m in search.ranked(wanted, limit) if repeats_error(errors, m.stored.exchange)] if search else []
            )
            if search and met:
                return [(m.stored, search.passage(m.stored)) for m in search.with_last_try(met, wanted, limit)]
            if not recalling_sentences(question):
                return []

        # A date in a pasted log is not what is asked for.
        period = named_period(question, as_of.now, as_of.zone) if not errors or recalling_sentences(question) else None
        if period and not period.is_ahead:
            since, until = (
                max(wanted.since or period.since, period.since),
                min(wanted.until or period.until, period.until),
            )
            wanted, question = replace(wanted, since=since, until=until), question.replace(period.name, "")
        if period and not period.has_topic:
            return [] if period.is_ahead else _of_period(reader, wanted, limit)
        search = ExchangeSearch(reader, question, embedder)
        return [(match.stored, search.passage(match.stored)) for match in search.best(wanted, limit, is_strict=strict)]


def _of_period(reader: ConversationReader, where: ExchangeFilter, limit: int) -> Found:
    """The latest of each conversation first, so that a few exchanges show all that was worked on."""
    by_conversation: dict[str, list[StoredExchange]] = {}
    for stored in sorted(reader.at(reader.latest(where, _MOST_OF_PERIOD)), key=lambda one: one.order, reverse=True):
        by_conversation.setdefault(stored.exchange.conversation, []).append(stored)
    chosen = list(filter(None, chain(*zip_longest(*by_conversation.values()))))[:limit]
    return [(one, max(passages(one.exchange), key=lambda passage: passage.said_by == "assistant")) for one in chosen]
