"""What search asks of a store, what it gets back, and the first cut, which every store makes in the same way."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ..domain.curve import NotebookSettings
from ..domain.filters import Filter
from ..domain.note import Note
from ..embedding.vectors import Floats, Passage

# BM25's usual saturation of repeated words, and its usual discount for long notes.
K1 = 1.2
B = 0.75
# How far a store looks back in a note's source, and ahead along its successors.
EARLIER = 2
SUCCESSORS = 16
MOST_SEARCHED = 64  # terms. Each costs a pass over its holders.


class Statistics(Struct, frozen=True):
    """Counts over one notebook's notes, archived ones included."""

    notes: int
    mean_length: float  # in terms
    holders: Sequence[int]  # for each term asked about, the notes that hold it
    archived: int = 0
    settings: NotebookSettings = NotebookSettings()
    has_backlog: bool = True  # False if the store knows that no note waits for its vectors or its kind
    has_conversations: bool = True  # False if the store knows of none, which spares an ask a look for them


class Best(Struct, frozen=True, kw_only=True):
    """The best notes by `first_scores`. One with no weighted term, and no vector to compare, is not among them."""

    where: Filter
    size: int
    idf: Floats | None = None  # a weight for each of the probe's terms, which may be 0
    vector: Floats | None = None  # of length 1. Selections that share this object share the work.
    word_share: float = 0.0


class Last(Struct, frozen=True, kw_only=True):
    """The notes that were written last."""

    where: Filter
    size: int
    containing: str | None = None  # only those whose folded `searched_text` contains this


class Probe(Struct, frozen=True, kw_only=True):
    """All that one search wants from a store. Each filter applies before its limit."""

    best: Sequence[Best] = ()
    last: Sequence[Last] = ()
    terms: tuple[int, ...] = ()
    mean_length: float = 1.0
    tokens: Floats | None = None  # the question's, a row each. With these, a store may give `Candidate.matches`.
    # Notes to bring beside the selected ones, if they pass `linked`.
    next_after: str | None = None  # the next of the same source, after each whose text contains this
    successors: bool = False  # those that each names in `Candidate.successors`
    linked: Filter = Filter()


class Candidate(Struct, frozen=True, kw_only=True, gc=False):
    note: Note
    position: int  # rises with the order of writing
    counts: Sequence[int]  # how often it holds each of the probe's terms
    length: int  # how many terms it has in all
    # The one nearest to the vector that selected it, or else to the probe's first. None while either has no vector.
    passage: Passage | None = None
    matches: Floats | None = None  # in place of its tokens: for each of the probe's, the cosine of the nearest
    part: int = 0  # that passage's number
    earlier: Sequence[int] = ()  # the positions of the notes just before it in its source, nearest first
    successors: Sequence[str] = ()  # for a selected note, if asked: the id that replaced or doubts it, and so on


def rarity(holders: int, notes: int) -> float:
    """BM25's idf."""
    return math.log((notes + 1) / (holders + 0.5))


def saturated(counts: Floats, lengths: Floats, mean_length: float) -> Floats:
    """BM25's worth of a term's occurrences, before its idf: 1 for one occurrence in a note of mean length."""
    return np.asarray(counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths / mean_length)), np.float32)


def bm25(idf: Floats, counts: Floats, lengths: Floats, mean_length: float) -> Floats:
    """Score notes from `counts`, which has a row a note and a column a term."""
    return np.asarray((saturated(counts, lengths[:, None], mean_length) * idf).sum(axis=1), np.float32)


def first_scores(word_share: float, by_words: Floats, by_meaning: Floats) -> Floats:
    """Fuse BM25 scores and cosines. A note with no vector has NaN for a cosine, and stands on its words alone."""
    words = by_words / max(float(by_words.max(initial=0)), 1e-6)
    meaning = np.maximum(by_meaning, 0) / max(float(np.fmax.reduce(by_meaning, initial=0)), 1e-6)
    fused = word_share * words + (1 - word_share) * meaning
    return np.where(np.isnan(by_meaning), words, fused).astype(np.float32)


def best(scores: Floats, count: int) -> NDArray[np.intp]:
    """The places of the `count` highest scores, highest first. Among equals, later places win."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(scores[places], kind="stable")[::-1][:count]]
