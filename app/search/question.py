"""A question, weighed against one notebook at one time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..domain.curve import AsOf
from ..embedding.embedder import Embedder
from ..embedding.vectors import Floats, unit
from ..language.periods import Period, named_period
from ..language.questions import PERSONAL, is_question_or_request
from .candidates import MOST_SEARCHED, Statistics, rarity
from .wording import Word, Wording

# The model's time goes by the word, so of a longer prompt only the likeliest sentences are read.
READ_WORDS = 120
# Up to this many words are read in one call. More are read a sentence at a time, so that each keeps its own meaning.
READ_WHOLE = 50
# "Where", "my" and "not" carry a little of what is asked, though no index holds them.
STOP_WORD_IDF = 0.3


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
    statistics: Statistics
    as_of: AsOf
    period: Period | None
    terms: tuple[int, ...]  # those that are searched for
    idf: Floats
    is_respelt: bool  # whether the notes have a word of it in another form, which the model will hardly see
    meaning: QuestionMeaning | None  # None with no model, or with one that does not know the question's script

    @property
    def has_topic(self) -> bool:
        return self.period is None or self.period.has_topic


def weigh(wording: Wording, statistics: Statistics, as_of: AsOf, embedder: Embedder | None) -> Question:
    held = {term: count for term, count in zip(wording.terms, statistics.holders, strict=True) if count}
    sentences = [[_as_held(word, held) for word in sentence] for sentence in wording.spaced]
    if sum(map(len, sentences)) > READ_WORDS:
        rarities = {term: rarity(count, statistics.notes) for term, count in held.items()}
        sentences = _likeliest(wording, sentences, rarities)
    asked = _terms_of(chain(*sentences))
    if len(asked) > MOST_SEARCHED:
        asked = sorted(asked, key=lambda term: held.get(term, math.inf))[:MOST_SEARCHED]
    idf = {term: rarity(held.get(term, 0), statistics.notes) for term in asked}
    has_alternates = any((held.keys() & word.alternates) - set(word.terms) for word in chain(*wording.spaced))
    return Question(
        wording=wording,
        statistics=statistics,
        as_of=as_of,
        period=named_period(wording.asking, as_of.now, as_of.zone),
        terms=tuple(idf),
        idf=np.array(list(idf.values()), np.float32),
        is_respelt=wording.tries_spellings and (has_alternates or wording.is_german),
        meaning=_meaning(sentences, idf, embedder) if embedder and embedder.knows(wording.text[:2000]) else None,
    )


def _terms_of(spaced: Iterable[Word]) -> list[int]:
    return list(dict.fromkeys(term for word in spaced for term in word.terms))


def _as_held(word: Word, held: dict[int, int]) -> Word:
    """The word as the notebook spells it."""
    own = [term for term in word.terms if term in held]
    if others := [term for term in word.alternates if term in held and term not in own]:
        return Word(word.text, own + others)
    if not own and word.corrections and (meant := held.keys() & word.corrections):
        term = max(meant, key=held.__getitem__)
        return Word(word.corrections[term], [term])
    return word


def _likeliest(wording: Wording, sentences: list[list[Word]], rarities: dict[int, float]) -> list[list[Word]]:
    """Those that share rare words with the notebook, ask something, are about the user, or are at either end."""
    shared = [sorted(rarities.get(term, 0) for term in _terms_of(sentence)) for sentence in sentences]
    worth = np.array([sum(its[-3:]) for its in shared], float)
    worth /= max(worth.max(), 1)
    worth[[is_question_or_request(one) for one in wording.sentences]] += 0.6
    worth[[bool(PERSONAL.search(one)) for one in wording.sentences]] += 0.3
    worth[[0, -1]] += 0.6
    order = np.argsort(-worth, kind="stable")
    # A sentence costs a call of the model too, which is as much as a few words.
    costs = np.cumsum([len(sentences[at]) + 4 for at in order])
    return [sentences[at] for at in sorted(order[costs <= READ_WORDS + len(wording.text) / 100])]


def _meaning(sentences: list[list[Word]], idf: dict[int, float], embedder: Embedder) -> QuestionMeaning | None:
    parts = [[(number, word) for word in sentence] for number, sentence in enumerate(sentences) if sentence]
    if len(parts) <= 3 and sum(map(len, parts)) <= READ_WHOLE:
        parts = [list(chain(*parts))]
    readings = [embedder.read([word.text for _, word in part]) for part in parts]
    # For each token: the number of its sentence, its word, and how many tokens that word has.
    rows = [
        (*part[at], reading.word_of.count(at))
        for part, reading in zip(parts, readings, strict=True)
        for at in reading.word_of
    ]
    if not rows:
        return None
    column = {term: place for place, term in enumerate(idf)}
    spelling = np.zeros((len(rows), len(idf)), np.float32)
    shares = np.zeros((len(rows), len(sentences)), np.float32)
    for row, (number, word, pieces) in enumerate(rows):
        own = {column[term]: idf[term] for term in word.terms if term in idf}
        # A word that the model spells in many pieces counts for more than a plain word, but not for each piece.
        shares[row, number] = max(own.values(), default=STOP_WORD_IDF) / math.sqrt(pieces)
        for place, value in own.items():
            spelling[row, place] = value / sum(own.values())
    tokens = np.concatenate([reading.tokens for reading in readings])
    totals = shares.sum(axis=0)
    weights = shares.sum(axis=1) / totals.sum()
    # A sentence with next to nothing in it, such as "Is it?", would match any note that is as vague.
    says_enough = totals >= min(totals.max(), 1.2 * max(idf.values(), default=0))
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
