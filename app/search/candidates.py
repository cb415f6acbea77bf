"""What search asks of a store, what it gets back, and the first cut, which every store makes in the same way."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ..domain.filters import Filter
from ..domain.note import Note
from ..embedding.vectors import Floats, Passage

# BM25's usual saturation of repeated words, and its usual discount for long notes.
K1 = 1.2
B = 0.75


class Statistics(Struct, frozen=True):
    """Counts over one notebook's notes, archived ones included."""

    notes: int
    mean_length: float  # in terms
    holders: Sequence[int]  # for each term asked about, the notes that hold it


class Probe(Struct, frozen=True, kw_only=True):
    """A question as a store sees it."""

    where: Filter  # only `archived`, `tags`, `category`, `since`, `until` and `band` are ever set
    size: int
    terms: tuple[int, ...] = ()
    idf: Floats  # one for each term
    mean_length: float = 1.0
    vector: Floats | None = None  # of length 1
    word_share: float = 0.0
    fragment: str | None = None  # also bring the last `size` notes whose folded `searched_text` contains this
    fill: bool = False  # where fewer than `size` notes match by words or vector, add the last ones written
    answers: bool = False  # also bring the next note of the same source after each candidate that holds a "?"


class Candidate(Struct, frozen=True, kw_only=True, gc=False):
    note: Note
    position: int  # rises with the order of writing
    counts: Sequence[int]  # how often it holds each of the probe's terms
    length: int  # how many terms it has in all
    passage: Passage | None = None  # the one nearest to the probe's vector; None while the note has no vector
    part: int = 0  # that passage's number
    follows: str | None = None  # the id of the candidate with a "?" that it comes directly after, in its source


def saturated(counts: Floats, lengths: Floats, mean_length: float) -> Floats:
    """BM25's worth of a term's occurrences, before its idf: 1 for one occurrence in a note of mean length."""
    return np.asarray(counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths / mean_length)), np.float32)


def bm25(probe: Probe, counts: Floats, lengths: Floats) -> Floats:
    """Score notes from `counts`, which has a row a note and a column a term."""
    return np.asarray(saturated(counts, lengths[:, None], probe.mean_length) @ probe.idf, np.float32)


def first_scores(probe: Probe, by_words: Floats, by_meaning: Floats) -> Floats:
    """Fuse BM25 scores and cosines. A note with no vector has NaN for a cosine, and stands on its words alone."""
    words = by_words / max(float(by_words.max(initial=0)), 1e-6)
    meaning = np.maximum(by_meaning, 0) / max(float(np.fmax.reduce(by_meaning, initial=0)), 1e-6)
    fused = probe.word_share * words + (1 - probe.word_share) * meaning
    return np.where(np.isnan(by_meaning), words, fused).astype(np.float32)


def best(scores: Floats, count: int) -> NDArray[np.intp]:
    """The places of the `count` highest scores, highest first. Among equals, later places win."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(scores[places], kind="stable")[::-1][:count]]
