"""The record of what was forgotten, which keeps it from returning. It holds fingerprints and times, and no text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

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


def exchange_keys(exchange: Exchange) -> list[str]:
    return [_pair_key(exchange.source, exchange.prompt, exchange.reply), _prompt_key(exchange.source, exchange.prompt)]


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
    source = part.source
    keys = [
        (_pair_key(source, one.prompt, one.reply), _pair_key(source, one.prompt, ""), _prompt_key(source, one.prompt))
        for one in part.exchanges
    ]
    title = title_key(source, part.title or "")
    forgotten = reader.forgotten({title, *(key for three in keys for key in three)})

    def is_forgotten(said: Said, pair: str, unanswered: str, prompt: str) -> bool:
        """A transcript's reply may differ a little from a hook's, so a prompt is enough if it was said by then."""
        if said.reply and pair in forgotten:
            return True
        if prompt not in forgotten:
            return False
        return said.created <= forgotten[prompt] if said.created else not said.reply or unanswered in forgotten

    times = _phrase_times(reader)
    kept = [
        said
        for said, three in zip(part.exchanges, keys, strict=True)
        if not is_forgotten(said, *three) and not _mentions(f"{said.prompt}\n{said.reply}", said.created, times)
    ]
    began = part.exchanges[0].created if part.exchanges else None
    has_title = title not in forgotten and not _mentions(part.title or "", began, times)
    return replace(part, exchanges=_redacted(reader, kept), title=part.title if has_title else None)


def _phrase_times(reader: ConversationReader) -> dict[str, datetime]:
    return {one.key: one.at for one in reader.forgettings(_PHRASE, _MOST_PHRASES)}


def _mentions(text: str, said_at: datetime | None, times: Mapping[str, datetime]) -> bool:
    """Whether it holds a phrase that was forgotten after it was said, as a waiting prompt or a transcript may."""
    later = {key for key, at in times.items() if said_at and said_at < at}
    lengths = {int(length[1]) for key in later if (length := _PHRASE_LENGTH.match(key))}
    return any(phrase_key(phrase) in later for length in lengths for phrase in set(phrases(text, length)))


def _redacted(reader: ConversationReader, exchanges: Sequence[Said]) -> list[Said]:
    """A prompt may arrive long after it was said, and hold the sentence of a note that was forgotten meanwhile."""
    keys = {one: _text_key(one) for said in exchanges if said.created for one in sentences(said.prompt)}
    times = reader.forgotten(set(keys.values()))

    def redacted(said: Said) -> Said:
        for sentence in sentences(said.prompt) if times else ():
            if said.created and keys[sentence] in times and said.created <= times[keys[sentence]]:
                held = sentence.rstrip(".!")
                said = replace(
                    said, prompt=said.prompt.replace(held, FORGOTTEN), reply=said.reply.replace(held, FORGOTTEN)
                )
        return said

    return [redacted(said) for said in exchanges]


def is_forgotten_prompt(memory: OpenMemory, source: str, prompt: str, said_at: datetime | None) -> bool:
    """Whether it is from an exchange that was forgotten, so that no note may be drawn from it."""
    with suppress(Damaged), memory.conversations.reading() as reader:
        if _mentions(prompt, said_at, _phrase_times(reader)):
            return True
    if not source or not (kept := keepable(prompt)):
        return False
    return any(said_at is None or said_at <= at for at in _times(memory, [_prompt_key(source, kept.prompt)]).values())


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


def _pair_key(source: str, prompt: str, reply: str) -> str:
    return fingerprint("exchange", source, prompt, reply)


def _prompt_key(source: str, prompt: str) -> str:
    return fingerprint("prompt", source, prompt)


def id_key(id: str) -> str:
    return fingerprint("note", id)


def _text_keys(note: Note) -> list[str]:
    return [_text_key(wording) for wording in note.wordings]


def _text_key(text: str) -> str:
    return fingerprint("text", *words(text) or [text])
