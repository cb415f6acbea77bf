"""Reading conversations, and erasing those that have grown too old."""

from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo

from msgspec.structs import replace

from ..api.replies import ConversationPage, ExchangePage
from ..domain.curve import NotebookSettings
from ..domain.errors import DiskFull, Forbidden, Invalid, NotFound
from ..domain.exchange import ExchangeFilter, Forgetting, conversation_id, possible_ids
from ..domain.filters import EVERY_NOTE, Filter, GivenFilter
from ..domain.note import NO_PROJECT
from ..domain.times import moment_of, whole_second
from ..store.conversations import Conversations
from . import OpenMemory
from .forgotten import expired_key
from .notes import not_found

# Erasing rewrites the conversations file, so it waits until the oldest exchange is this much too old.
_ERASING_DELAY = timedelta(hours=1)
_BAD_CURSOR = {"cursor": ["Not the `next` of a page of this list. Start again without a cursor."]}


def require_access(memory: OpenMemory) -> None:
    if not memory.sees_conversations:
        raise Forbidden("This token was given for notes, and not for conversations. The owner can give one that is.")


def oldest_kept(memory: OpenMemory, settings: NotebookSettings) -> datetime | None:
    return memory.now() - timedelta(days=settings.conversation_days) if settings.conversation_days else None


def current(
    memory: OpenMemory, settings: NotebookSettings | None = None, delay: timedelta = _ERASING_DELAY
) -> Conversations:
    """The notebook's conversations, once those past its `conversation_days` are erased. `settings` spares a read."""
    conversations = memory.conversations
    if oldest := oldest_kept(memory, settings or memory.notebook_settings()):
        with conversations.reading() as reader:
            is_due = reader.latest(ExchangeFilter(until=oldest - delay), 1)
        if is_due:
            with suppress(DiskFull):  # a read still works, and the next one tries again
                with conversations.writing() as writer:
                    gone = writer.erase_all(ExchangeFilter(until=oldest))
                    writer.record(Forgetting(expired_key(exchange), whole_second(oldest)) for exchange in gone)
                conversations.purge()
    return conversations


def exchange_filter(given: GivenFilter, zone: tzinfo) -> ExchangeFilter | None:
    """None if it has a filter that only notes have."""
    where = given.in_zone(zone)
    shared = replace(where, source=None, project=None, since=None, until=None, exclude=None)
    if shared not in (Filter(), EVERY_NOTE):
        return None
    return ExchangeFilter(
        project="" if where.project == NO_PROJECT else where.project,
        conversation=None if where.source is None else conversation_id(where.source),
        since=where.since,
        until=where.until,
        exclude=where.exclude or frozenset(),
    )


def list_conversations(
    memory: OpenMemory,
    *,
    project: str | None = None,
    source: str | None = None,
    since: date | None = None,
    until: date | None = None,
    limit: int = 20,
    cursor: str | None = None,
) -> ConversationPage:
    """List conversations, the latest first."""
    require_access(memory)
    zone = memory.as_of().zone
    where = ExchangeFilter(
        project=project,
        conversation=source and conversation_id(source),
        since=moment_of(since, zone) if since else None,
        until=moment_of(until, zone, end=True) if until else None,
    )
    last, _, id = (cursor or "").partition(".")
    if cursor and not possible_ids([id]):
        raise Invalid.of_fields(_BAD_CURSOR)
    with current(memory).reading() as reader:
        found, total = reader.page(where, limit + 1, (_number(last), id) if cursor else None)
    page = found[:limit]
    return ConversationPage(page, total, f"{page[-1].last.timestamp():.0f}.{page[-1].id}" if found[limit:] else None)


def get_conversation(
    memory: OpenMemory, id: str, *, around: str | None = None, limit: int = 20, cursor: str | None = None
) -> ExchangePage:
    """Read a conversation, a page at a time.

    `id` may be an exchange's, which then stands for its conversation and for `around`.
    """
    require_access(memory)
    with current(memory).reading() as reader:
        middle = next(iter(reader.get([around or id])), None)
        conversation = reader.conversation(middle.exchange.conversation if middle and not around else id)
        if conversation is None:
            raise not_found("conversation", [id])
        if around and not (middle and middle.exchange.conversation == id):
            raise NotFound(f"This conversation has no exchange with the id {around[:64]!a}.")
        start = _number(cursor) if cursor else 0
        if middle and not cursor:
            before = reader.preceding(conversation.id, middle.place, (limit - 1) // 2)
            start = before[-1].place if before else middle.place
        found = reader.following(conversation.id, start, limit + 1)
        earlier = reader.preceding(conversation.id, start, limit) if start else []
    return ExchangePage(
        conversation,
        [one.exchange for one in found[:limit]],
        next=str(found[-1].place) if len(found) > limit else None,
        previous=str(earlier[-1].place) if earlier else None,
    )


def projects(memory: OpenMemory) -> dict[str, int]:
    """How many conversations each has, the latest used first."""
    if not memory.sees_conversations:
        return {}
    with current(memory).reading() as reader:
        return reader.projects()


def size_on_disk(memory: OpenMemory) -> int:
    return memory.conversations.size() if memory.sees_conversations else 0


def _number(text: str) -> int:
    if not (text.isascii() and text.removeprefix("-").isdigit() and len(text) <= 12):
        raise Invalid.of_fields(_BAD_CURSOR)
    return int(text)
