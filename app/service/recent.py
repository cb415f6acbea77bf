"""The briefing, with where the project's recent conversations ended."""

from datetime import date, timedelta, tzinfo

from msgspec.structs import asdict

from ..api import conversations as text
from ..api.replies import Briefing, RecentConversation
from ..api.text import tokens
from ..domain.errors import Unavailable
from ..domain.filters import GivenFilter
from ..language.outcome import outcome
from ..store.conversations.sql import NO_LIMIT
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
        found = _recent(memory, where, now, tz) if where.where.project and memory.sees_conversations else []
    except Unavailable as error:
        found, warnings = [], [f"Recent conversations were not read. {error}"]
    for conversation in found:
        if (cost := tokens(f"{text.recent_line(conversation)}\n")) <= room:
            recent.append(conversation)
            room, budget = room - cost, budget - cost
    reply = briefing_of_notes(memory, where=where, budget=budget, now=now, tz=tz)
    reply.recent, reply.warnings = recent, reply.warnings + warnings
    return reply


def _recent(memory: OpenMemory, where: GivenFilter, now: date | None, tz: tzinfo | None) -> list[RecentConversation]:
    settings = memory.notebook_settings()
    as_of = memory.as_of(now, tz, settings)
    if (wanted := exchange_filter(where, as_of.zone)) is None:
        return []
    wanted = wanted.within(as_of.now - _WITHIN, as_of.now + _CLOCK_SKEW)
    recent = []
    with current(memory, settings).reading() as reader:
        for conversation in reader.page(wanted, _MOST)[0]:
            for last in reader.preceding(conversation.id, NO_LIMIT, 1):
                if last.exchange.project == wanted.project:
                    ending = " ".join((outcome(last.exchange.reply) or f"(no reply to) {last.exchange.prompt}").split())
                    day = conversation.last.astimezone(as_of.zone).date()
                    recent.append(
                        RecentConversation(**asdict(conversation), ending=ending[:_ENDING_SHOWN], said_on=day)
                    )
    return recent
