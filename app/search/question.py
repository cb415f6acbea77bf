"""A question, weighed against one notebook."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from ..domain.filters import Filter
from ..embedding.embedder import Embedder
from ..embedding.vectors import Floats, unit
from .candidates import Best, Probe, Statistics
from .prompts import own_sentences
from .spelling import GERMAN_STOP_WORDS, corrections, inflections, is_german
from .words import fold, identifier_terms, terms, words

# Each term costs a look-up to count its holders, and each that is searched for costs a pass over them.
MAX_COUNTED, MAX_SEARCHED = 600, 64
# The model's time goes by the word, so of a longer prompt only the likeliest sentences are read.
READ_WORDS = 120
# Up to this many are read in one call. More are read a sentence at a time, so that each keeps its own meaning.
READ_WHOLE = 50
# Other spellings are tried only in a question of up to this many words.
RESPELT_UP_TO = 14
# "Where", "my" and "not" carry a little of what is asked, though no index holds them.
STOP_WORD_IDF = 0.3
# The words' share of the first cut, which only has to get the right notes among the candidates.
WORD_SHARE = 0.3

_ASKS = re.compile(r"\?\W*$|^\W*(?:wh(?:at|en|ere|ich|o|y)|how|can|could|should|please)\b", re.I)
PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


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
        return " ".join(filter(_ASKS.search, self.sentences)) if len(self.sentences) > 1 else self.text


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


@dataclass(frozen=True)
class Meaning:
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
    meaning: Meaning | None  # None with no model, or with one that does not know the question's script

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
    worth += [0.6 * bool(_ASKS.search(one)) + 0.3 * bool(PERSONAL.search(one)) for one in wording.sentences]
    worth[[0, -1]] += 0.6
    order = np.argsort(-worth, kind="stable")
    # A sentence costs a call of the model too, which is as much as a few words.
    costs = np.cumsum([len(sentences[at]) + 4 for at in order])
    return [sentences[at] for at in sorted(order[costs <= READ_WORDS + len(wording.text) / 100])]


def _meaning(sentences: list[list[Word]], asked: tuple[int, ...], idf: Floats, embedder: Embedder) -> Meaning | None:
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
    # A sentence with next to nothing in it, such as "Is it?", would match any note that is as vague.
    weights, by_sentence = (
        shares.sum(axis=1) / totals.sum(),
        (shares / (totals + 1e-9))[:, totals >= min(totals.max(), 1.2 * max(rarities, default=0))],
    )
    vectors = unit(np.array([sum(reading.vector * len(reading.word_of) for reading in readings), weights @ tokens]))
    return Meaning(
        vectors[0],
        vectors[1],
        unit(by_sentence.T @ tokens),
        unit(tokens),
        weights,
        by_sentence,
        spelling,
        embedder.is_default,
    )
