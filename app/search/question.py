"""A question, weighed against one notebook."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from ..domain.filters import Filter
from ..embedding.embedder import Embedder
from ..embedding.vectors import Floats, unit
from ..language.spelling import is_german
from .candidates import Best, Probe, Statistics
from .wording import ASKS, RESPELT_UP_TO, Word, Wording

# Each term that is searched for costs a pass over its holders.
MAX_SEARCHED = 64
# The model's time goes by the word, so of a longer prompt only the likeliest sentences are read.
READ_WORDS = 120
# Up to this many words are read in one call. More are read a sentence at a time, so that each keeps its own meaning.
READ_WHOLE = 50
# "Where", "my" and "not" carry a little of what is asked, though no index holds them.
STOP_WORD_IDF = 0.3
# The words' share of the first cut, which only has to get the right notes among the candidates.
WORD_SHARE = 0.3

PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


@dataclass(frozen=True)
class QuestionMeaning:
    plain: Floats  # the model's own vector
    weighted: Floats  # the sum of the tokens' vectors, by the rarity of their words
    sentences: Floats  # a row a sentence
    tokens: Floats  # a row a token, each of length 1
    weights: Floats  # for each token; they add up to 1
    sentence_weights: Floats  # a row a token and a column a sentence; each column adds up to 1
    spelling: Floats  # a row a token and a column a term: the term's share of that token's word
    is_default: bool  # whether the default model made these


@dataclass(frozen=True)
class Question:
    wording: Wording
    terms: tuple[int, ...]  # those that are searched for
    idf: Floats
    statistics: Statistics
    is_held: bool  # whether any note has any of its words
    is_respelt: bool  # whether the notes have a word of it in another form, which the model will hardly see
    meaning: QuestionMeaning | None  # None with no model, or with one that does not know the question's script

    @property
    def mean_length(self) -> float:
        return max(self.statistics.mean_length, 1.0)

    def best(self, where: Filter, size: int) -> Best:
        vector = self.meaning.weighted if self.meaning else None
        return Best(where=where, size=size, idf=self.idf, vector=vector, word_share=WORD_SHARE)

    def probe(self, *best: Best) -> Probe:
        tokens = self.meaning.tokens if self.meaning else None
        return Probe(best=best, terms=self.terms, mean_length=self.mean_length, tokens=tokens)


def weigh(wording: Wording, statistics: Statistics, embedder: Embedder | None) -> Question:
    held = {term: count for term, count in zip(wording.terms, statistics.holders, strict=True) if count}

    def rarity(term: int) -> float:
        return math.log(1 + (statistics.notes - held.get(term, 0) + 0.5) / (held.get(term, 0) + 0.5))

    sentences = [[_as_held(word, held) for word in sentence] for sentence in wording.spaced]
    has_alternates = any((held.keys() & word.alternates) - {*word.terms} for word in chain(*wording.spaced))
    is_respelt = len(wording.words) <= RESPELT_UP_TO and (has_alternates or is_german(wording.words))
    if sum(map(len, sentences)) > READ_WORDS:
        worth = [sum(sorted(map(rarity, held.keys() & _terms_of(sentence)))[-3:]) for sentence in sentences]
        sentences = _likeliest(wording, sentences, np.array(worth) / max(*worth, 1))
    asked = _terms_of(chain(*sentences))
    if len(asked) > MAX_SEARCHED:
        asked = tuple(sorted(asked, key=lambda term: held.get(term, math.inf))[:MAX_SEARCHED])
    idf = np.array(list(map(rarity, asked)), np.float32)
    meaning = _meaning(sentences, asked, idf, embedder) if embedder and embedder.knows(wording.text[:2000]) else None
    return Question(wording, asked, idf, statistics, bool(held), is_respelt, meaning)


def _terms_of(spaced: Iterable[Word]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(term for word in spaced for term in word.terms))


def _as_held(word: Word, held: dict[int, int]) -> Word:
    """The word as the notebook spells it."""
    if not word.alternates and not word.corrections:
        return word
    own = [term for term in word.terms if term in held]
    if others := [term for term in dict.fromkeys(word.alternates) if term in held and term not in own]:
        return Word(word.text, own + others)
    if not own and word.corrections and (meant := held.keys() & word.corrections):
        term = max(meant, key=held.__getitem__)
        return Word(word.corrections[term], [term])
    return word


def _likeliest(wording: Wording, sentences: list[list[Word]], worth: Floats) -> list[list[Word]]:
    """`worth` says how rare the words are that each sentence shares with the notebook, from 0 to 1."""
    worth += [0.6 * bool(ASKS.search(one)) + 0.3 * bool(PERSONAL.search(one)) for one in wording.sentences]
    worth[[0, -1]] += 0.6
    order = np.argsort(-worth, kind="stable")
    # A sentence costs a call of the model too, which is as much as a few words.
    costs = np.cumsum([len(sentences[at]) + 4 for at in order])
    return [sentences[at] for at in sorted(order[costs <= READ_WORDS + len(wording.text) / 100])]


def _meaning(
    sentences: list[list[Word]], asked: tuple[int, ...], idf: Floats, embedder: Embedder
) -> QuestionMeaning | None:
    spaced = [(number, word) for number, sentence in enumerate(sentences) for word in sentence]
    readings, rows = [], []  # a row is a token's sentence, its word, and how many tokens that word has
    is_whole = len(spaced) <= READ_WHOLE and len(sentences) <= 3
    for part in [spaced] if is_whole else (list(run) for _, run in groupby(spaced, lambda w: w[0])):
        readings.append(reading := embedder.read([word.text for _, word in part]))
        rows += [(*part[at], reading.word_of.count(at)) for at in reading.word_of]
    if not rows:
        return None
    column, rarities = {term: place for place, term in enumerate(asked)}, idf.tolist()
    spelling, shares = np.zeros((len(rows), len(asked)), np.float32), np.zeros((len(rows), len(sentences)), np.float32)
    for row, (number, word, pieces) in enumerate(rows):
        own = {column[term]: rarities[column[term]] for term in word.terms if term in column}
        # A word that the model spells in many pieces counts for more than a plain word, but not for each piece.
        shares[row, number] = max(own.values(), default=STOP_WORD_IDF) / math.sqrt(pieces)
        for place, rarity in own.items():
            spelling[row, place] = rarity / sum(own.values())
    tokens, totals = np.concatenate([reading.tokens for reading in readings]), shares.sum(axis=0)
    weights = shares.sum(axis=1) / totals.sum()
    # A sentence with next to nothing in it, such as "Is it?", would match any note that is as vague.
    says_enough = totals >= min(totals.max(), 1.2 * max(rarities, default=0))
    by_sentence = (shares / (totals + 1e-9))[:, says_enough]
    return QuestionMeaning(
        plain=unit(np.sum([reading.vector * len(reading.word_of) for reading in readings], axis=0)),
        weighted=unit(weights @ tokens),
        sentences=unit(by_sentence.T @ tokens),
        tokens=unit(tokens),
        weights=weights,
        sentence_weights=by_sentence,
        spelling=spelling,
        is_default=embedder.is_default,
    )
