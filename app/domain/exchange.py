"""Conversations and their exchanges, and how messages that are sent again are matched with those that are kept."""

import base64
import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from .note import MAX_PROJECT, MAX_SOURCE, clean_tags
from .times import YEARS, whole_second
from .unicode import without_unstorable

FORGOTTEN = "[forgotten]"
MAX_TITLE = 200
PROMPT_SHOWN = 200  # characters, in an answer
ID_LENGTH = 11
SIGN_BYTES = 48
CONVERSATION_OR_EXCHANGE_ID = re.compile("[cx][a-z2-7]{10}")
_LONGEST = 20_000  # characters. Only a backup that was edited holds a text of nearly this length.


class Message(NamedTuple):
    role: str
    text: str
    created: datetime | None = None


class Said(Struct, frozen=True):
    """An exchange that is fit to keep. Only one that comes from a backup has an id already."""

    prompt: str
    reply: str = ""
    created: datetime | None = None
    id: str | None = None


class ConversationPart(Struct, frozen=True):
    """Exchanges of one conversation, in order. A backup holds conversations in this form."""

    source: str
    exchanges: list[Said]
    project: str | None = None
    title: str | None = None


class Exchange(Struct, frozen=True):
    id: str
    conversation: str
    source: str
    project: str | None
    created: datetime
    prompt: str
    reply: str


class Meaning(NamedTuple):
    vectors: bytes  # an int8 a dimension, for the whole exchange and then for each passage
    signs: bytes  # of the first of those, a bit a dimension


class StoredExchange(NamedTuple):
    exchange: Exchange
    position: int  # its key in the tables, which rises with the order of writing
    place: int  # rises through its conversation
    terms: bytes  # see `language.exchanges.packed_terms`
    vectors: bytes  # empty until the store's model has made them

    @property
    def order(self) -> tuple[datetime, int]:
        return self.exchange.created, self.position


class Conversation(Struct):
    id: str
    source: str
    project: str | None
    title: str
    created: datetime
    last: datetime
    exchanges: int


class Forgetting(Struct, frozen=True):
    """The record that something was forgotten: a `fingerprint` of it, and the time."""

    key: str
    at: datetime


class ExchangeFilter(Struct, frozen=True, kw_only=True):
    """Every condition that is set must hold. Bounds are inclusive."""

    project: str | None = None  # "" stands for those that have none
    conversation: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    exclude: frozenset[str] = frozenset()  # ids of exchanges and of conversations

    def within(self, since: datetime, until: datetime) -> "ExchangeFilter":
        return replace(self, since=max(since, self.since or since), until=min(until, self.until or until))

    def matches(self, exchange: Exchange) -> bool:
        return (
            self.project in (None, exchange.project or "")
            and self.conversation in (None, exchange.conversation)
            and (self.since or exchange.created) <= exchange.created <= (self.until or exchange.created)
            and self.exclude.isdisjoint((exchange.id, exchange.conversation))
        )


def fingerprint(*texts: str) -> str:
    digest = hashlib.blake2b("\0".join(texts).encode(), digest_size=10).digest()
    return base64.b32encode(digest).decode().lower()


def conversation_id(source: str) -> str:
    return f"c{fingerprint(source.strip())}"[:ID_LENGTH]


def possible_ids(texts: Iterable[str]) -> list[str]:
    """Those that have the form of a conversation's or an exchange's id. PostgreSQL refuses even to look for a NUL."""
    return [text for text in texts if CONVERSATION_OR_EXCHANGE_ID.fullmatch(text)]


def storable(part: ConversationPart) -> ConversationPart:
    """With names within their limits, times in UTC, and no character that a store cannot hold."""

    def clean(text: str | None, most: int = _LONGEST) -> str:
        return without_unstorable(text or "")[:most]

    exchanges = [
        Said(clean(one.prompt), clean(one.reply), _utc(one.created), clean(one.id) or None) for one in part.exchanges
    ]
    project = next(iter(clean_tags([clean(part.project, MAX_PROJECT)])), None)
    title = clean(part.title, MAX_TITLE).strip() or None
    return ConversationPart(clean(part.source, MAX_SOURCE).strip(), exchanges, project, title)


def _utc(time: datetime | None) -> datetime | None:
    return whole_second(time.replace(tzinfo=time.tzinfo or UTC)) if time and time.year in YEARS else None


def matches(kept: Sequence[Exchange], sent: Sequence[Said]) -> list[Exchange | None]:
    """For each exchange that was sent, the kept one that it repeats or completes. None of those is used twice."""
    by_id = {exchange.id: exchange for exchange in kept}
    found = [by_id.pop(said.id or "", None) for said in sent]

    by_text: dict[tuple[str, str], deque[Exchange]] = defaultdict(deque)
    for exchange in by_id.values():
        by_text[exchange.prompt, exchange.reply].append(exchange)
    for place, said in enumerate(sent):
        if not found[place] and (same := by_text[said.prompt, said.reply]):
            found[place] = by_id.pop(same.popleft().id)

    # What is left can differ only in that one side has no reply yet. The latest prompt is the one being answered.
    unanswered: dict[str, list[Exchange]] = defaultdict(list)
    answered: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in by_id.values():
        (answered if exchange.reply else unanswered)[exchange.prompt].append(exchange)
    for place, said in reversed(list(enumerate(sent))):
        if not found[place] and (other := (unanswered if said.reply else answered)[said.prompt]):
            found[place] = other.pop()
    return found
