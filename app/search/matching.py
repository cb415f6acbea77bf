"""How well each candidate matches a question: one score, and the signals from which fitted rules improve on it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..embedding.vectors import Floats, unit
from ..language.periods import mentions_time
from ..language.words import terms
from .candidates import Candidate, bm25
from .question import Question, QuestionMeaning

# What the model gives a token in a note that uses the same word, and in one about something else. They stand in
# where it cannot see the word: in a tag, in another passage, or in a note that has no vector yet.
SAME_WORD = 0.5
UNRELATED = 0.15
# Words count on their own too, since the model hardly tells "1041" from "1042".
WORDS, RESPELT_WORDS = 0.04, 0.3
# Where some note has the question's own words, tokens tell the notes apart best. Where none does, the answer is a
# paraphrase, which the sentence's vector catches better. So the best token match sets the sentence's share.
BEST_TOKEN_MATCH = (0.33, 0.45)
SENTENCE_SHARE = (0.75, 0.12)
# In a conversation or document, a note leaves out what the notes around it have just said. So it borrows their
# match for the tokens that it lacks: nearly all from a question that it follows, and less from a neighbour.
FROM_QUESTION = 0.9
FROM_NEIGHBOUR = 0.6
# Neighbours that are about different things lend nothing. Between these cosines, the loan rises to its full size.
STRANGERS, KIN = 0.1, 0.4
# A note that opens with a word of the question is about that thing, where others only mention it.
SUBJECT = 0.05
# A question that asks when is answered by a note that names a time.
WHEN = 0.07
# A note that has the question's words in the question's order is likelier to answer it.
PHRASES = 0.04

_ASKS_WHEN = re.compile(r"\W*(when|how long|(what|which) (day|date|time|month|year))\b", re.I)
_LONG = 200  # terms. The fitted rules have seen few longer notes, so those count as this long.
_READ = 400  # characters of a note
_AT_ONCE = 12  # candidates whose token bits are unpacked together. Twice as many were far slower in a server.

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)  # those of each byte

Flags = NDArray[np.bool_]
Signals = dict[str, Floats]


@dataclass(frozen=True)
class NoteMatches:
    """Each array has a value for each candidate."""

    score: Floats  # about 0.2 is unrelated, and 0.7 a close match
    signals: Signals  # with no meaning, only those of words
    alike: Floats | None  # the candidates' cosines with each other; 0 for one with no vector


class Scored(NamedTuple):
    matched: NoteMatches
    dated: Floats  # how much each candidate belongs to the question's period
    scores: Floats
    is_relevant: Flags


def match(question: Question, found: Sequence[Candidate]) -> NoteMatches:
    counts = np.array([candidate.counts for candidate in found], np.float32).reshape(len(found), -1)
    lengths = np.array([candidate.length for candidate in found], np.float32)
    holds, total_idf = np.minimum(counts, 1), max(float(question.idf.sum()), 1e-6)
    by_words = np.minimum(bm25(question.idf, counts, lengths, question.mean_length) / total_idf, 1.5)
    signals = {"words": (holds * question.idf).sum(axis=1) / total_idf, "length": np.log1p(np.minimum(lengths, _LONG))}
    signals |= _form(question, found)
    form = SUBJECT * signals["subject"] + WHEN * signals["when"] + PHRASES * signals["phrases"]
    if (meaning := question.meaning) is None:
        return NoteMatches(np.asarray(UNRELATED + (SAME_WORD - UNRELATED) * by_words + form, np.float32), signals, None)

    width = len(meaning.plain)
    packed = b"".join([candidate.passage.vector if candidate.passage else bytes(width) for candidate in found])
    vectors = unit(np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32))
    alike, tokens = vectors @ vectors.T, _best_token_matches(meaning, found)
    tokens = np.maximum(tokens, SAME_WORD * holds @ meaning.spelling.T)
    own, cosine = tokens @ meaning.weights, vectors @ meaning.plain
    borrowed = _borrowed(tokens, alike, found) @ meaning.weights
    if not all(candidate.passage for candidate in found):
        cosine = np.where(vectors.any(axis=1), cosine, own - UNRELATED)
    share = float(np.interp(own.max(), BEST_TOKEN_MATCH, SENTENCE_SHARE))
    signals |= {
        "tokens": own,
        "cosine": cosine,
        "weighted cosine": vectors @ meaning.weighted,
        "borrowed": borrowed,
        "unweighted tokens": tokens.sum(axis=1) / len(meaning.weights),
        "best token": (tokens * meaning.weights).max(axis=1) / meaning.weights.max(),
        "best sentence's cosine": (vectors @ meaning.sentences.T).max(axis=1),
        "best sentence's tokens": (tokens @ meaning.sentence_weights).max(axis=1),
    }
    score = (
        (1 - share) * (own + borrowed) + share * cosine + (RESPELT_WORDS if question.is_respelt else WORDS) * by_words
    )
    if len(meaning.sentences) > 1:
        score = (score + signals["best sentence's cosine"] + signals["best sentence's tokens"]) / 3
    return NoteMatches(score + form, signals, alike)


def _best_token_matches(meaning: QuestionMeaning, found: Sequence[Candidate]) -> Floats:
    """For each candidate and each token of the question, the cosine of the candidate's nearest token."""
    width = len(meaning.plain)
    best = np.full((len(found), len(meaning.tokens)), UNRELATED, np.float32)
    # A stored bit stands for +1 or -1, so the dot product is twice that with the bits, less the token's own sum.
    doubled, sums = np.ascontiguousarray(2 * meaning.tokens.T), meaning.tokens.sum(axis=1)
    embedded = [(place, c.passage.tokens) for place, c in enumerate(found) if c.passage and c.passage.tokens]
    for start in range(0, len(embedded), _AT_ONCE):
        places, packed = zip(*embedded[start : start + _AT_ONCE], strict=True)
        bits = _BITS.take(np.frombuffer(b"".join(packed), np.uint8), axis=0, mode="clip").reshape(-1, width)
        firsts = [size // (width // 8) for size in accumulate(map(len, packed[:-1]), initial=0)]
        best[list(places)] = (np.maximum.reduceat(bits @ doubled, firsts) - sums) / math.sqrt(width)
    for place, candidate in enumerate(found):  # a store may have matched the tokens itself
        if candidate.matches is not None:
            best[place] = candidate.matches
    return best


def _form(question: Question, found: Sequence[Candidate]) -> Signals:
    asked, asks_when = set(question.terms), _ASKS_WHEN.match(question.wording.text) is not None
    pairs = set(pairwise(question.terms))
    form: dict[str, list[float]] = {"subject": [], "when": [], "phrases": []}
    for candidate in found:
        text, held = candidate.note.text, candidate.counts
        is_subject = any(held) and _first_term(text[:40].lstrip().partition(" ")[0]) in asked
        may_hold_a_pair = any(map(mul, held, held[1:]))
        form["subject"].append(is_subject)
        form["when"].append(asks_when and mentions_time(text))
        form["phrases"].append(may_hold_a_pair and len(pairs & set(pairwise(terms(text[:_READ])))) / len(pairs))
    return {name: np.array(values, np.float32) for name, values in form.items()}


@lru_cache(maxsize=1024)
def _first_term(word: str) -> int | None:
    return next(iter(terms(word)), None)


def answers_among(found: Sequence[Candidate]) -> list[tuple[int, int]]:
    """The place of each note that comes directly after a question in its source, and that question's place."""
    asking = {candidate.position: place for place, candidate in enumerate(found) if "?" in candidate.note.text}
    return [(place, asking[c.earlier[0]]) for place, c in enumerate(found) if c.earlier and c.earlier[0] in asking]


def _borrowed(tokens: Floats, alike: Floats, found: Sequence[Candidate]) -> Floats:
    at = {candidate.position: place for place, candidate in enumerate(found)}
    before = [(place, at[position]) for place, c in enumerate(found) for position in c.earlier if position in at]
    borrowed = np.zeros_like(tokens)
    if before:
        # Neighbours lend both ways, and a question lends to the note after it.
        borrowers, lenders = np.array(before + [(j, i) for i, j in before] + answers_among(found)).T
        shares = FROM_NEIGHBOUR * np.clip((alike[borrowers, lenders] - STRANGERS) / (KIN - STRANGERS), 0, 1)
        shares[2 * len(before) :] = FROM_QUESTION
        np.maximum.at(borrowed, borrowers, shares[:, None] * (tokens[lenders] - tokens[borrowers]))
    return borrowed
