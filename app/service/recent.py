"""Where a project's recent conversations ended, for its briefing."""

from datetime import timedelta, tzinfo

from msgspec.structs import asdict, replace

from ..api.replies import RecentConversation
from ..domain.curve import AsOf
from ..domain.exchange import Conversation, ExchangeFilter
from ..domain.filters import GivenFilter
from ..language.outcome import outcome
from ..store.conversations.reader import ConversationReader, title_from
from . import OpenMemory
from .conversations import current, exchange_filter

_WITHIN = timedelta(days=14)
_MOST = 3
_CLOCK_SKEW = timedelta(hours=1)  # between a hook's machine and the server
_ENDING_SHOWN = 200


def recent_conversations(memory: OpenMemory, where: GivenFilter, as_of: AsOf) -> list[RecentConversation]:
    wanted = exchange_filter(where, as_of.zone)
    if not (wanted and wanted.project and memory.sees_conversations):
        return []
    wanted = wanted.within(as_of.now - _WITHIN, as_of.now + _CLOCK_SKEW)
    with current(memory).reading() as reader:
        conversations, _ = reader.page(wanted, _MOST)
        return [_in_project(reader, one, wanted, as_of.zone) for one in conversations]


def _in_project(
    reader: ConversationReader, conversation: Conversation, where: ExchangeFilter, zone: tzinfo
) -> RecentConversation:
    """A conversation may have begun elsewhere, and what was said there must not show here."""
    last = reader.at(reader.latest(replace(where, conversation=conversation.id), 1))[0].exchange
    first = reader.following(conversation.id, 0, 1)[0].exchange
    if first.project != where.project:
        conversation = replace(conversation, project=where.project, title=title_from(last.prompt))
    ending = " ".join(outcome(last.reply).split())
    day = last.created.astimezone(zone).date()
    return RecentConversation(**asdict(conversation), ending=ending[:_ENDING_SHOWN], said_on=day)
