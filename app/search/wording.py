"""A question's text as sentences and words, with the other spellings that each may have."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..embedding.embedder import Embedder
from ..language.prompts import own_sentences
from ..language.questions import is_question_or_request
from ..language.spelling import GERMAN_STOP_WORDS, corrections, inflections, is_german
from ..language.words import fold, identifier_terms, terms, words

_MOST_TERMS = 600  # each costs a look-up to count its holders
_RESPELT_UP_TO = 14  # words in the question


class Word(NamedTuple):
    """What stands between two spaces."""

    text: str
    terms: Sequence[int]
    alternates: Sequence[int] = ()  # other forms of it, which count where some note holds them
    corrections: dict[int, str] | None = None  # by term: what may have been meant, if no note holds it


class Wording:
    def __init__(self, text: str, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self.sentences = own_sentences(text)
        self.text = " ".join(self.sentences)
        self.words = words(self.text)
        # A one-word question is also looked for inside other words.
        self.sole_word = self.words[0] if len(self.words) == 1 else None
        self.tries_spellings = len(self.words) <= _RESPELT_UP_TO
        self.is_german = is_german(self.words)
        self.spaced = [list(map(self._word, sentence.split())) for sentence in self.sentences]

        # A prompt's request is at one of its ends, more often than not.
        ends_first = [word for sentence in self.spaced[-2:] + self.spaced[:-2] for word in sentence]
        every = [term for word in ends_first for term in (*word.terms, *word.alternates)]
        every += [term for word in ends_first for term in word.corrections or ()]
        self.terms = tuple(dict.fromkeys(every))[:_MOST_TERMS]

    @property
    def asking(self) -> str:
        """The part in which a date says what is asked for, where elsewhere it only tells a story."""
        if len(self.sentences) == 1:
            return self.text
        return " ".join(filter(is_question_or_request, self.sentences))

    def _word(self, text: str) -> Word:
        word = _as_typed(text) if len(text) < 40 else _as_typed.__wrapped__(text)  # only short ones are cached
        if not (self.tries_spellings and word.terms):
            return word
        plain = fold(text).strip(".,;:!?\"'()").removesuffix("'s")
        if self.is_german and plain in GERMAN_STOP_WORDS:
            return Word(text, ())
        if not (3 < len(plain) < 30 and plain.isascii() and plain.isalpha()):
            return word
        is_strange = self._embedder is None or not self._embedder.is_word(plain)
        if self.is_german or (is_strange and len(self.words) < 4):
            word = word._replace(alternates=[*word.alternates, *terms(" ".join(inflections(plain)))])
        if self._embedder and is_strange and len(plain) > 4 and not self.is_german:
            word = word._replace(corrections=_corrections(plain, self._embedder))
        return word


@lru_cache(maxsize=2048)
def _as_typed(text: str) -> Word:
    return Word(text, terms(text), identifier_terms(text))


@lru_cache(maxsize=128)
def _corrections(word: str, embedder: Embedder) -> dict[int, str]:
    likeliest_last = reversed(corrections(word, embedder.is_word))
    return {term: meant for meant in likeliest_last for term in terms(meant)}
