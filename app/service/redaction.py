"""Finding a forgotten note's words in conversations, and putting [forgotten] in their place."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..domain.exchange import FORGOTTEN, Exchange, ExchangeFilter, StoredExchange
from ..domain.note import Note
from ..language.keepable import MOST_CHARACTERS
from ..language.words import terms, words
from ..store.conversations.reader import ConversationReader
from ..store.conversations.writer import ConversationWriter
from ..user import prompt_queue

_MOST_TERMS = 16  # of a note, by which exchanges are looked up
_SHORTEST_INSIDE_SENTENCE = 3  # words. "Tabs" in a longer sentence is not the note "Tabs".
_ALIKE_FROM = 0.6  # the share of a note's terms
_MOST_COMPARED = 20
_SPACED_LETTER = r"[0-9A-Za-zÀ-ӿ]"  # other scripts may put no space between words


def redact(writer: ConversationWriter, notes: Sequence[Note]) -> list[Exchange]:
    """Return the exchanges that were changed, as they were before."""
    changed: list[Exchange] = []
    if not any(writer.counts()):
        return changed
    for wording, pattern in _patterns(notes):
        for one in _holding(writer, wording, pattern):
            changed.append(one.exchange)
            writer.rewrite(one, pattern.sub(FORGOTTEN, one.exchange.prompt), pattern.sub(FORGOTTEN, one.exchange.reply))
        for source, title in writer.titles().items():
            if pattern.search(title):
                writer.retitle(source, pattern.sub(FORGOTTEN, title))
    return changed


def count_alike(reader: ConversationReader, notes: Sequence[Note]) -> int:
    """How many exchanges hold most of the words of one of these notes."""
    if not any(reader.counts()):
        return 0
    alike = set()
    for note in notes[:_MOST_COMPARED]:
        wanted = set(list(dict.fromkeys(terms(note.text)))[:_MOST_TERMS])
        for one in reader.at(reader.by_words(dict.fromkeys(wanted, 1.0), ExchangeFilter(), _MOST_COMPARED)):
            held = wanted.intersection(terms(f"{one.exchange.prompt}\n{one.exchange.reply}"))
            if len(held) >= _ALIKE_FROM * len(wanted):
                alike.add(one.position)
    return len(alike)


def _holding(reader: ConversationReader, wording: str, pattern: re.Pattern[str]) -> list[StoredExchange]:
    wanted = list(dict.fromkeys(terms(wording)))[:_MOST_TERMS]
    found = reader.at(reader.holding_all(wanted)) if wanted else []
    return [one for one in found if pattern.search(one.exchange.prompt) or pattern.search(one.exchange.reply)]


def redact_waiting(wordings: Iterable[str]) -> None:
    prompt_queue.redact(pattern for _, pattern in _patterns_of(wordings))


def _patterns(notes: Sequence[Note]) -> Iterator[tuple[str, re.Pattern[str]]]:
    return _patterns_of(wording for note in notes for wording in note.wordings)


def _patterns_of(wordings: Iterable[str]) -> Iterator[tuple[str, re.Pattern[str]]]:
    """Each wording, and what matches its words in any case and with any punctuation between them."""
    for wording in (wording for wording in wordings if len(wording) <= MOST_CHARACTERS):
        sentence = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", wording)))
        if len(words(wording)) >= _SHORTEST_INSIDE_SENTENCE:
            yield wording, re.compile(rf"(?<!{_SPACED_LETTER}){sentence}(?!{_SPACED_LETTER})", re.IGNORECASE)
        elif sentence:
            yield wording, re.compile(rf"(?:^|(?<=[.!?:] )){sentence}(?=[.!?]|$)", re.IGNORECASE | re.MULTILINE)
