"""A question, weighed against one notebook."""

import math
from dataclasses import dataclass

import numpy as np

from ..domain.filters import Filter
from ..embedding.embedder import Embedder
from ..embedding.vectors import Floats, unit
from .candidates import Best, Probe, Statistics
from .words import fold, terms, words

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


class Wording:
    """A question's text, split into words once."""

    def __init__(self, text: str) -> None:
        self.text, self.folded, self.spaced = text, fold(text), text.split()
        self.words = words(self.folded)
        self.terms_by_word = [terms(word) for word in self.spaced]
        self.terms = tuple(dict.fromkeys(term for own in self.terms_by_word for term in own))[:MAX_TERMS]
        # A one-word question is also looked for inside other words.
        self.sole_word = self.words[0] if len(self.words) == 1 else None


@dataclass(frozen=True)
class Question:
    wording: Wording
    idf: Floats
    notes: int  # in the notebook
    mean_length: float
    meaning: Meaning | None  # None with no model, or with one that does not know the question's script

    def best(self, where: Filter, size: int) -> Best:
        vector = self.meaning.weighted if self.meaning else None
        return Best(where=where, size=size, idf=self.idf, vector=vector, word_share=WORD_SHARE)

    def probe(self, *best: Best) -> Probe:
        return Probe(best=best, terms=self.wording.terms, mean_length=self.mean_length)


def weigh(wording: Wording, statistics: Statistics, embedder: Embedder | None) -> Question:
    rarities = [math.log(1 + (statistics.notes - holders + 0.5) / (holders + 0.5)) for holders in statistics.holders]
    idf = np.array(rarities, np.float32)
    meaning = _meaning(wording, idf, embedder) if embedder and embedder.knows(wording.text) else None
    return Question(wording, idf, statistics.notes, max(statistics.mean_length, 1.0), meaning)


def _meaning(wording: Wording, idf: Floats, embedder: Embedder) -> Meaning | None:
    spaced, asked = wording.spaced, wording.terms
    reading = embedder.read(spaced)
    if not reading.word_of:
        return None
    column = {term: place for place, term in enumerate(asked)}
    word_idf = np.zeros((len(spaced), len(asked)), np.float32)
    for row, own in enumerate(wording.terms_by_word):
        for place in (column[term] for term in own if term in column):
            word_idf[row, place] = idf[place]
    totals = word_idf.sum(axis=1, keepdims=True)
    rarity = np.where(totals[:, 0] > 0, word_idf.max(axis=1, initial=0), STOP_WORD_IDF)
    # A word that the model spells in many pieces counts for more than a plain word, but not for each piece.
    weights = (rarity[reading.word_of] / np.sqrt(np.bincount(reading.word_of)[reading.word_of])).astype(np.float32)
    weights /= weights.sum()
    spelling = (word_idf / np.maximum(totals, 1e-9))[reading.word_of]
    return Meaning(reading.vector, unit(weights @ reading.tokens), unit(reading.tokens), weights, spelling)
