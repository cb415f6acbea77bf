"""Forgetting all that mentions a word or a phrase."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..api.replies import Forgotten
from ..domain.errors import Damaged, Invalid
from ..domain.exchange import Exchange, ExchangeFilter, Forgetting
from ..domain.filters import EVERY_NOTE
from ..domain.note import CAPTURED, Note
from ..domain.times import whole_second
from ..language.phrases import holds_phrase
from ..language.words import terms, words
from ..store.conversations.sql import NO_LIMIT
from ..user import prompt_queue
from . import OpenMemory
from .conversations import current
from .forget import erase, forget
from .forgotten import phrase_key
from .notes import all_shown

_MOST_SHOWN = 500


class _InConversations(NamedTuple):
    ids: list[str]  # of the exchanges that mention it
    shown: list[Exchange]  # the first of those
    titled: list[str]  # the sources of the conversations whose titles do


def forget_ids_or_mentions(
    memory: OpenMemory, *, ids: Sequence[str] | None = None, mentioning: str = "", apply: bool = False
) -> Forgotten:
    """Erase notes and exchanges for good: by their ids, all or none, or all that mention something."""
    return forget_mentions(memory, mentioning, apply=apply) if ids is None else forget(memory, ids)


def forget_mentions(memory: OpenMemory, mentioning: str, *, apply: bool = False) -> Forgotten:
    phrase = _phrase(mentioning)
    were_waiting = bool(prompt_queue.waiting())
    if apply:  # first, since a hook may be sending one
        drop_waiting(mentioning)
    notes = [note for note in memory.notebook.scan(EVERY_NOTE) if holds_phrase(phrase, *_texts(note))]
    found, warnings = _InConversations([], [], []), []
    try:
        # A notebook that no conversation has reached gets no record, and so no new file.
        if apply and (were_waiting or any(CAPTURED in note.tags for note in notes) or _has_conversations(memory)):
            with memory.conversations.writing() as writer:
                writer.record([Forgetting(phrase_key(phrase), whole_second(memory.now()))])
        if memory.sees_conversations:
            found = _in_conversations(memory, mentioning)
        else:
            warnings.append("This token was given for notes alone, so conversations were not searched.")
    except Damaged as error:
        warnings.append(f"Conversations were not searched. {error}")
    counts = {"notes": len(notes), "exchanges": len(found.ids), "titles": len(found.titled)}
    reply = Forgotten([], warnings, all_shown(notes[:_MOST_SHOWN], memory.as_of()), found.shown, apply, counts)
    if apply:
        reply.warnings += erase(memory, notes, found.ids, found.titled)
        reply.forgotten = [note.id for note in notes] + found.ids
    return reply


def _in_conversations(memory: OpenMemory, mentioning: str) -> _InConversations:
    exchanges = _exchanges_mentioning(memory, mentioning)
    shown = list(islice(exchanges, _MOST_SHOWN))
    ids = [exchange.id for exchange in chain(shown, exchanges)]
    with memory.conversations.reading() as reader:
        titled = [source for source, title in reader.titles().items() if holds_phrase(_phrase(mentioning), title)]
    return _InConversations(ids, shown, titled)


def _exchanges_mentioning(memory: OpenMemory, mentioning: str) -> Iterator[Exchange]:
    phrase, conversations = _phrase(mentioning), current(memory)
    with conversations.reading() as reader:
        # Only its first term is sure to be indexed: a later one may be a pair of letters that two passages share.
        positions = set(reader.holding_all(terms(mentioning)[:1]))
        for id in (id for id, source in reader.sources().items() if holds_phrase(phrase, _worded(source))):
            positions.update(reader.latest(ExchangeFilter(conversation=id), NO_LIMIT))
    found = (one.exchange for one in conversations.scan(sorted(positions)))
    return (one for one in found if holds_phrase(phrase, one.prompt, one.reply, _worded(one.source)))


def drop_waiting(mentioning: str) -> None:
    phrase = _phrase(mentioning)
    prompt_queue.drop(lambda source, text: holds_phrase(phrase, text))


def _phrase(mentioning: str) -> list[str]:
    if not (phrase := words(mentioning)):
        raise Invalid.of_fields({"mentioning": ["Must hold a letter or a digit."]})
    return phrase


def _has_conversations(memory: OpenMemory) -> bool:
    with memory.conversations.reading() as reader:
        return reader.counts()[0] > 0


def _texts(note: Note) -> list[str]:
    return [*note.wordings, *note.tags, *note.meta_pairs, _worded(note.source)]


def _worded(source: str) -> str:
    """A source such as "call with Anna" can mention someone. An id cannot, or "claude" would erase all its chats."""
    return source if " " in source else ""
