"""A question, weighed against one notebook."""

import math
from dataclasses import dataclass

import numpy as np

from .candidates import Floats, Statistics
from .embedder import Embedder, unit
from .words import terms, words

# Each term costs a pass over the index. Only a question in an unspaced script can hold more than this.
MAX_TERMS = 256
# "Where", "my" and "not" carry a little of what is asked, though no index holds them.
STOP_WORD_IDF = 0.5


@dataclass(frozen=True)
class Meaning:
    plain: Floats  # the model's own vector
    weighted: Floats  # the sum of the tokens' vectors, by the rarity of their words
    tokens: Floats  # a row a token, each of length 1
    weights: Floats  # for each token; they add up to 1
    is_trusted: bool  # whether the model knows the question's script


@dataclass(frozen=True)
class Question:
    text: str
    terms: tuple[int, ...]
    idf: Floats
    mean_length: float
    meaning: Meaning | None

    @property
    def sole_word(self) -> str | None:
        """What a one-word question looks for inside other words."""
        found = words(self.text)
        return found[0] if len(found) == 1 else None


def question_terms(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(terms(text)))[:MAX_TERMS]


def weigh(text: str, asked: tuple[int, ...], statistics: Statistics, embedder: Embedder | None) -> Question:
    idf = [math.log(1 + (statistics.notes - holders + 0.5) / (holders + 0.5)) for holders in statistics.holders]
    meaning = _meaning(text, dict(zip(asked, idf, strict=True)), embedder) if embedder else None
    return Question(text, asked, np.array(idf, np.float32), max(statistics.mean_length, 1.0), meaning)


def _meaning(text: str, idf: dict[int, float], embedder: Embedder) -> Meaning | None:
    spaced = text.split()
    reading = embedder.read(spaced)
    if not reading.word_of:
        return None
    by_word = [max((idf.get(term, 0.0) for term in terms(word)), default=STOP_WORD_IDF) for word in spaced]
    weights = np.array(by_word, np.float32)[reading.word_of] + 1e-6
    weights /= weights.sum()
    return Meaning(reading.vector, unit(weights @ reading.tokens), unit(reading.tokens), weights, embedder.knows(text))
