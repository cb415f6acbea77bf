"""The briefing, with where the project's recent conversations ended."""

from datetime import date, timedelta, tzinfo

from msgspec.structs import asdict, replace

from ..api import conversations as text
from ..api.replies import Briefing, RecentConversation
from ..api.text import tokens
from ..domain.errors import Unavailable
from ..domain.exchange import Conversation, ExchangeFilter
from ..domain.filters import GivenFilter
from ..domain.note import NO_PROJECT
from ..language.outcome import outcome
from ..store.conversations.reader import ConversationReader, title_from
from . import OpenMemory
from .briefing import briefing as briefing_of_notes
from .conversations import current, exchange_filter

_WITHIN, _MOST, _MOST_TOKENS = timedelta(days=14), 3, 150
_CLOCK_SKEW = timedelta(hours=1)  # between a hook's machine and the server
_ENDING_SHOWN = 200


def briefing(
    memory: OpenMemory, *, where: GivenFilter, budget: int = 800, now: date | None = None, tz: tzinfo | None = None
) -> Briefing:
    """Give what an agent should know before the first word."""
    recent, warnings, room = [], [], min(_MOST_TOKENS, budget // 3)
    try:
        found = _recent(memory, where, now, tz) if _has_recent(memory, where) else []
    except Unavailable as error:
        found, warnings = [], [f"Recent conversations were not read. {error}"]
    for conversation in found:
        if (cost := tokens(f"{text.recent_line(conversation)}\n")) <= room:
            recent.append(conversation)
            room, budget = room - cost, budget - cost
    reply = briefing_of_notes(memory, where=where, budget=budget, now=now, tz=tz)
    reply.recent, reply.warnings = recent, reply.warnings + warnings
    reply.omitted += len(found) - len(recent)
    return reply


def _has_recent(memory: OpenMemory, where: GivenFilter) -> bool:
    return where.where.project not in (None, NO_PROJECT) and memory.sees_conversations


def _recent(memory: OpenMemory, where: GivenFilter, now: date | None, tz: tzinfo | None) -> list[RecentConversation]:
    settings = memory.notebook_settings()
    as_of = memory.as_of(now, tz, settings)
    if (wanted := exchange_filter(where, as_of.zone)) is None:
        return []
    wanted = wanted.within(as_of.now - _WITHIN, as_of.now + _CLOCK_SKEW)
    with current(memory, settings).reading() as reader:
        return [_in_project(reader, one, wanted, as_of.zone) for one in reader.page(wanted, _MOST)[0]]


def _in_project(
    reader: ConversationReader, conversation: Conversation, where: ExchangeFilter, zone: tzinfo
) -> RecentConversation:
    """A conversation may have begun elsewhere, and what was said there must not show here."""
    last = reader.at(reader.latest(replace(where, conversation=conversation.id), 1))[0].exchange
    if reader.following(conversation.id, 0, 1)[0].exchange.project != where.project:
        conversation = replace(conversation, project=where.project, title=title_from(last.prompt))
    ending = " ".join(outcome(last.reply).split())
    day = last.created.astimezone(zone).date()
    return RecentConversation(**asdict(conversation), ending=ending[:_ENDING_SHOWN], said_on=day)
