"""Conversations, and the record of what was forgotten, in the JSON export."""

from collections.abc import Iterator, Sequence

import msgspec

from ..domain import lines
from ..domain.exchange import ConversationPart, Forgetting
from ..domain.times import whole_second
from . import OpenMemory
from .conversations import current, require_access
from .keeping import make_notebook


def with_conversations(memory: OpenMemory, document: Iterator[bytes]) -> Iterator[bytes]:
    """An export of the notes, with the lists `forgotten` and `conversations` added unless they are empty."""
    conversations = current(memory)
    with conversations.reading() as reader:
        reader.counts()  # a damaged file fails the export before it has begun
    last = next(document)
    for piece in document:
        yield last
        last = piece
    yield last.removesuffix(lines.TAIL)
    for name, records in (("forgotten", conversations.forgettings()), ("conversations", conversations.parts())):
        encoded = map(msgspec.json.encode, records)
        if first := next(encoded, None):
            yield f'], "{name}": [\n'.encode() + first
            yield from (b",\n" + record for record in encoded)
            yield b"\n"
    yield lines.TAIL


def restore(memory: OpenMemory, parts: Sequence[ConversationPart], forgettings: Sequence[Forgetting]) -> int:
    """Take back any slice of a backup, forgotten or not. Return how many exchanges were not there already."""
    require_access(memory)
    make_notebook(memory)
    added = memory.conversations.restore(parts, forgettings, whole_second(memory.now()))
    memory.backfill_later()
    return added
