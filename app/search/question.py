"""A question, weighed against one notebook."""

import math
from dataclasses import dataclass

import numpy as np

from ..domain.filters import Filter
from ..embedding.embedder import Embedder
from ..embedding.vectors import Floats, unit
from .candidates import Probe, Statistics
from .words import terms, words

# Each term costs a pass over the index. Only a question in an unspaced script can hold more than this.
MAX_TERMS = 256
# "Where", "my" and "not" carry a little of what is asked, though no index holds them.
STOP_WORD_IDF = 0.3
# The words' share of the first cut, which only has to get the right notes among the candidates.
WORD_SHARE = 0.3


@dataclass(frozen=True)
class Meaning:
    plain: Floats  # the model's own vector
    weighted: Floats  # the sum of the tokens' vectors, by the rarity of their words
    tokens: Floats  # a row a token, each of length 1
    weights: Floats  # for each token; they add up to 1
    spelling: Floats  # a row a token and a column a term: the term's share of that token's word


@dataclass(frozen=True)
class Question:
    text: str
    terms: tuple[int, ...]
    idf: Floats
    notes: int  # in the notebook
    mean_length: float
    meaning: Meaning | None  # None with no model, or with one that does not know the question's script

    @property
    def sole_word(self) -> str | None:
        """What a one-word question looks for inside other words."""
        found = words(self.text)
        return found[0] if len(found) == 1 else None

    def probe(self, where: Filter, size: int) -> Probe:
        return Probe(
            where=where,
            size=size,
            terms=self.terms,
            idf=self.idf,
            mean_length=self.mean_length,
            vector=self.meaning.weighted if self.meaning else None,
            word_share=WORD_SHARE,
        )


def question_terms(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(terms(text)))[:MAX_TERMS]


def weigh(text: str, asked: tuple[int, ...], statistics: Statistics, embedder: Embedder | None) -> Question:
    rarities = [math.log(1 + (statistics.notes - holders + 0.5) / (holders + 0.5)) for holders in statistics.holders]
    idf = np.array(rarities, np.float32)
    meaning = _meaning(text, asked, idf, embedder) if embedder and embedder.knows(text) else None
    return Question(text, asked, idf, statistics.notes, max(statistics.mean_length, 1.0), meaning)


def _meaning(text: str, asked: tuple[int, ...], idf: Floats, embedder: Embedder) -> Meaning | None:
    spaced = text.split()
    reading = embedder.read(spaced)
    if not reading.word_of:
        return None
    column = {term: place for place, term in enumerate(asked)}
    word_idf = np.zeros((len(spaced), len(asked)), np.float32)
    for row, word in enumerate(spaced):
        for place in (column[term] for term in terms(word) if term in column):
            word_idf[row, place] = idf[place]
    totals = word_idf.sum(axis=1, keepdims=True)
    rarity = np.where(totals[:, 0] > 0, word_idf.max(axis=1, initial=0), STOP_WORD_IDF)
    # A word that the model spells in many pieces counts for more than a plain word, but not for each piece.
    weights = (rarity[reading.word_of] / np.sqrt(np.bincount(reading.word_of)[reading.word_of])).astype(np.float32)
    weights /= weights.sum()
    spelling = (word_idf / np.maximum(totals, 1e-9))[reading.word_of]
    return Meaning(reading.vector, unit(weights @ reading.tokens), unit(reading.tokens), weights, spelling)
