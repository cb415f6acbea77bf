"""A question's text as sentences and words, with the other spellings that each may have."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from ..embedding.embedder import Embedder
from ..language.prompts import own_sentences
from ..language.spelling import GERMAN_STOP_WORDS, corrections, inflections, is_german
from ..language.words import fold, identifier_terms, terms, words

# Each term costs a look-up to count its holders.
MAX_COUNTED = 600
# Other spellings are tried only in a question of up to this many words.
RESPELT_UP_TO = 14

ASKS = re.compile(r"\?\W*$|^\W*(?:wh(?:at|en|ere|ich|o|y)|how|can|could|should|please)\b", re.I)


class Word(NamedTuple):
    """What stands between two spaces."""

    text: str
    terms: Sequence[int]
    alternates: Sequence[int] = ()  # other forms of it, which count where some note holds them
    corrections: dict[int, str] | None = None  # by term: what may have been meant, if no note holds it


@lru_cache(maxsize=2048)
def _word(text: str) -> Word:
    return Word(text, terms(text), identifier_terms(text))


class Wording:
    """A question's text, split into sentences and words once."""

    def __init__(self, text: str, embedder: Embedder | None = None) -> None:
        self.sentences = own_sentences(text)
        self.text = " ".join(self.sentences)
        self.words = words(self.text)
        # A one-word question is also looked for inside other words.
        self.sole_word = self.words[0] if len(self.words) == 1 else None
        self.spaced = [
            [_word(w) if len(w) < 40 else _word.__wrapped__(w) for w in one.split()] for one in self.sentences
        ]
        if len(self.words) <= RESPELT_UP_TO:
            respell = partial(_respelt, embedder=embedder, german=is_german(self.words), is_short=len(self.words) < 4)
            self.spaced = [[respell(word) if word.terms else word for word in one] for one in self.spaced]
        # A prompt's request is at one of its ends, more often than not.
        ends_first = [word for sentence in self.spaced[-2:] + self.spaced[:-2] for word in sentence]
        every = chain(*((*word.terms, *word.alternates) for word in ends_first))
        self.terms = tuple(dict.fromkeys(chain(every, *(word.corrections or () for word in ends_first))))[:MAX_COUNTED]

    @property
    def asking(self) -> str:
        """The part in which a date says what is asked for, where elsewhere it only tells a story."""
        return " ".join(filter(ASKS.search, self.sentences)) if len(self.sentences) > 1 else self.text


def _respelt(word: Word, embedder: Embedder | None, *, german: bool, is_short: bool) -> Word:
    plain = fold(word.text).strip(".,;:!?\"'()").removesuffix("'s")
    if german and plain in GERMAN_STOP_WORDS:
        return Word(word.text, ())
    if not (3 < len(plain) < 30 and plain.isascii() and plain.isalpha()):
        return word
    is_strange = embedder is None or not embedder.is_word(plain)
    if german or (is_short and is_strange):
        word = word._replace(alternates=[*word.alternates, *terms(" ".join(inflections(plain)))])
    if embedder and is_strange and len(plain) > 4 and not german:
        return word._replace(corrections=_corrections(plain, embedder))
    return word


@lru_cache(maxsize=128)
def _corrections(word: str, embedder: Embedder) -> dict[int, str]:
    return {term: meant for meant in corrections(word, embedder.is_word)[::-1] for term in terms(meant)}
