"""The record of what was forgotten, which keeps it from returning. It holds fingerprints and times, and no text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from ..domain.errors import Damaged
from ..domain.exchange import FORGOTTEN, ConversationPart, Exchange, Said, fingerprint
from ..domain.note import CAPTURED, Note
from ..language.keepable import keepable
from ..language.phrases import phrases
from ..language.sentences import sentences
from ..language.words import words
from ..store.conversations.reader import ConversationReader
from . import OpenMemory

_PHRASE = "~"  # starts the key of a phrase that was forgotten wherever it was mentioned. It sorts after all other keys.
_PHRASE_LENGTH = re.compile(f"{_PHRASE}([0-9]+)")
_MOST_PHRASES = 10_000
_LONG_AGO = datetime.fromtimestamp(0, UTC)

_Times = Mapping[str, datetime]  # when each key was forgotten


class _Keys(NamedTuple):
    """Those by which an exchange may have been recorded."""

    pair: str
    unanswered: str
    prompt: str
    expired: str


def _keys(source: str, said: Exchange | Said) -> _Keys:
    return _Keys(
        fingerprint("exchange", source, said.prompt, said.reply),
        fingerprint("exchange", source, said.prompt, ""),
        fingerprint("prompt", source, said.prompt),
        fingerprint("expired", source, said.prompt, said.reply),
    )


def exchange_keys(exchange: Exchange) -> list[str]:
    keys = _keys(exchange.source, exchange)
    return [keys.pair, keys.prompt]


def expired_key(exchange: Exchange) -> str:
    """It keeps the exchange from passing for a new one, when it is sent again without its time."""
    return _keys(exchange.source, exchange).expired


def title_key(source: str, title: str) -> str:
    return fingerprint("title", source, title)


def phrase_key(phrase: Sequence[str]) -> str:
    return f"{_PHRASE}{len(phrase)}{_PHRASE}{fingerprint('phrase', *phrase)}"


def note_keys(note: Note, *, has_conversations: bool) -> list[str]:
    """None for a note that no conversation can have said, so that a notebook of notes alone needs no record."""
    if not (has_conversations or CAPTURED in note.tags or note.repeated_as):
        return []
    return [*map(id_key, (note.id, *note.repeated_as)), *_text_keys(note)]


def without_forgotten(reader: ConversationReader, part: ConversationPart) -> ConversationPart:
    if not reader.forgettings("", 1):
        return part
    keys = {said: _keys(part.source, said) for said in part.exchanges}
    title = title_key(part.source, part.title or "")
    times = reader.forgotten({title, *chain(*keys.values())})
    phrase_times = _phrase_times(reader)
    kept = [said for said in part.exchanges if not _is_forgotten(said, keys[said], times, phrase_times)]
    began = part.exchanges[0].created if part.exchanges else None
    if title in times or _mentions(part.title or "", began, phrase_times):
        part = replace(part, title=None)
    return replace(part, exchanges=_redacted(reader, kept))


def _is_forgotten(said: Said, keys: _Keys, times: _Times, phrase_times: _Times) -> bool:
    if said.reply and keys.pair in times:
        return True
    if said.created:  # a transcript's reply may differ a little from a hook's, so the prompt is enough
        was_said_before = keys.prompt in times and said.created <= times[keys.prompt]
        return was_said_before or _had_mentioned(said, said.created, phrase_times)
    if keys.prompt not in times:
        return keys.expired in times
    # With no time, a forgotten prompt that has another reply may be new, as "continue" often is.
    is_resent = not said.reply or keys.unanswered in times or keys.expired in times
    return is_resent or _had_mentioned(said, _LONG_AGO, phrase_times)


def _phrase_times(reader: ConversationReader) -> dict[str, datetime]:
    return {one.key: one.at for one in reader.forgettings(_PHRASE, _MOST_PHRASES)}


def _had_mentioned(said: Said, at: datetime, times: _Times) -> bool:
    """In the very second of a forgetting, a prompt says it anew, while a reply only reports what the agent forgot."""
    reply_at = at if _mentions(said.prompt, _LONG_AGO, times) else at - timedelta(seconds=1)
    return _mentions(said.prompt, at, times) or _mentions(said.reply, reply_at, times)


def _mentions(text: str, said_at: datetime | None, times: _Times) -> bool:
    """Whether it holds a phrase that was forgotten after it was said, as a waiting prompt or a transcript may."""
    later = {key for key, at in times.items() if said_at and said_at < at}
    lengths = {int(length[1]) for key in later if (length := _PHRASE_LENGTH.match(key))}
    return any(phrase_key(phrase) in later for length in lengths for phrase in set(phrases(text, length)))


def _redacted(reader: ConversationReader, exchanges: Sequence[Said]) -> list[Said]:
    """A prompt may arrive long after it was said, and hold the sentence of a note that was forgotten meanwhile."""
    keys = {one: _text_key(one) for said in exchanges if said.created for one in sentences(said.prompt)}
    times = reader.forgotten(set(keys.values()))

    def redacted(said: Said) -> Said:
        for sentence in sentences(said.prompt):
            forgotten_at = times.get(keys.get(sentence, ""))
            if said.created and forgotten_at and said.created <= forgotten_at:
                held = sentence.rstrip(".!")
                prompt, reply = said.prompt.replace(held, FORGOTTEN), said.reply.replace(held, FORGOTTEN)
                said = replace(said, prompt=prompt, reply=reply)
        return said

    return list(map(redacted, exchanges) if times else exchanges)


def is_forgotten_prompt(memory: OpenMemory, source: str, prompt: str, said_at: datetime | None) -> bool:
    """Whether it is from an exchange that was forgotten, so that no note may be drawn from it."""
    kept = keepable(prompt) if source else None
    keys = [_keys(source, Said(kept.prompt)).prompt] if kept else []
    with suppress(Damaged), memory.conversations.reading() as reader:
        was_erased = any(said_at is None or said_at <= at for at in reader.forgotten(keys).values())
        return was_erased or _mentions(prompt, said_at, _phrase_times(reader))
    return False


def forgotten_notes(memory: OpenMemory, drafts: Sequence[Note], *, is_dated: bool = True) -> set[str]:
    """The ids of the captured notes that would bring back a forgotten one. What was said anew since then would not.

    `is_dated` is whether their `created` is when they were said, and not merely the present.
    """
    times = _times(memory, [key for note in drafts for key in (id_key(note.id), *_text_keys(note))])

    def is_forgotten(note: Note) -> bool:
        if at := times.get(id_key(note.id)):  # the same words from the same source
            return not is_dated or note.created <= at
        return is_dated and any(note.created < times[key] for key in _text_keys(note) if key in times)

    return {note.id for note in drafts if is_forgotten(note)} if times else set()


def are_forgotten(memory: OpenMemory, ids: Sequence[str]) -> bool:
    return len(_times(memory, map(id_key, ids))) == len(ids)


def _times(memory: OpenMemory, keys: Iterable[str]) -> dict[str, datetime]:
    try:
        with memory.conversations.reading() as reader:
            return reader.forgotten(set(keys))
    except Damaged:  # notes work without that file, and asks and `doctor` report it
        return {}


def id_key(id: str) -> str:
    return fingerprint("note", id)


def _text_keys(note: Note) -> list[str]:
    return [_text_key(wording) for wording in note.wordings]


def _text_key(text: str) -> str:
    return fingerprint("text", *words(text) or [text])
