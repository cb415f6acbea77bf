"""How well each candidate matches a question: one score, and the signals from which fitted rules improve on it."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ..domain.note import Note
from ..embedding.vectors import Floats, unit
from ..language.differences import key_of
from ..language.periods import mentions_time
from ..language.questions import ASKS_WHEN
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
NEIGHBOUR_COSINE = (0.1, 0.4)
SUBJECT = 0.05  # for a note that opens with a word of the question, where others only mention it
WHEN = 0.07  # for a note that names a time, if the question asks when
PHRASES = 0.04  # for a note that has the question's words in the question's order

_LONG = 200  # terms. The fitted rules have seen few longer notes, so those count as this long.
_READ = 400  # characters of a note
_AT_ONCE = 12  # candidates whose token bits are unpacked together. Twice as many were far slower in a server.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)  # those of each byte


class Matches(NamedTuple):
    """A question and its candidates. Each array has a value for each candidate."""

    question: Question
    found: Sequence[Candidate]
    score: Floats  # about 0.2 is unrelated, and 0.7 a close match
    signals: dict[str, Floats]  # with no meaning, only those of words
    alike: Floats | None = None  # the candidates' cosines with each other; 0 for one with no vector

    @property
    def notes(self) -> list[Note]:
        return [candidate.note for candidate in self.found]


def match(question: Question, found: Sequence[Candidate]) -> Matches:
    counts = np.array([one.counts for one in found], np.float32).reshape(len(found), -1)
    lengths = np.array([one.length for one in found], np.float32)
    holds = np.minimum(counts, 1)
    idf_shares = question.idf / max(float(question.idf.sum()), 1e-6)
    by_words = np.minimum(bm25(idf_shares, counts, lengths, max(question.statistics.mean_length, 1)), 1.5)
    signals = _form_signals(question, found, holds)
    signals["words"] = (holds * idf_shares).sum(axis=1)
    signals["length"] = np.log1p(np.minimum(lengths, _LONG))
    form = SUBJECT * signals["subject"] + WHEN * signals["when"] + PHRASES * signals["phrases"]
    if question.meaning is None:
        score = UNRELATED + (SAME_WORD - UNRELATED) * by_words + form
        return Matches(question, found, score.astype(np.float32), signals)

    meaning = question.meaning
    width = len(meaning.plain)
    packed = b"".join([one.passage.vector if one.passage else bytes(width) for one in found])
    vectors = unit(np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32))
    alike = vectors @ vectors.T
    tokens = np.maximum(_best_token_matches(meaning, found), SAME_WORD * holds @ meaning.spelling.T)
    own = tokens @ meaning.weights
    signals |= {
        "tokens": own,
        "cosine": np.where(alike.diagonal() > 0, vectors @ meaning.plain, own - UNRELATED),
        "weighted cosine": vectors @ meaning.weighted,
        "borrowed": _borrowed(tokens, alike, found) @ meaning.weights,
        "unweighted tokens": tokens.sum(axis=1) / len(meaning.weights),
        "best token": (tokens * meaning.weights).max(axis=1) / meaning.weights.max(),
        "best sentence's cosine": (vectors @ meaning.sentences.T).max(axis=1),
        "best sentence's tokens": (tokens @ meaning.sentence_weights).max(axis=1),
    }
    share = float(np.interp(own.max(), BEST_TOKEN_MATCH, SENTENCE_SHARE))
    score = (1 - share) * (own + signals["borrowed"]) + share * signals["cosine"]
    score += (RESPELT_WORDS if question.is_respelt else WORDS) * by_words
    if len(meaning.sentences) > 1:
        score = (score + signals["best sentence's cosine"] + signals["best sentence's tokens"]) / 3
    return Matches(question, found, score + form, signals, alike)


def answers_among(found: Sequence[Candidate]) -> dict[int, int]:
    """For the place of each note that comes directly after a question in its source, that question's place."""
    asking = {one.position: place for place, one in enumerate(found) if "?" in one.note.text}
    before = {place: one.earlier[0] for place, one in enumerate(found) if one.earlier}
    return {place: asking[position] for place, position in before.items() if position in asking}


def _best_token_matches(meaning: QuestionMeaning, found: Sequence[Candidate]) -> Floats:
    """For each candidate and each token of the question, the cosine of the candidate's nearest token."""
    width = len(meaning.plain)
    best = np.full((len(found), len(meaning.tokens)), UNRELATED, np.float32)
    embedded = []
    for place, one in enumerate(found):
        if one.matches is not None:  # the store has matched the tokens itself
            best[place] = one.matches
        elif one.passage and one.passage.tokens:
            embedded.append((place, one.passage.tokens))
    # A stored bit stands for +1 or -1, so the dot product is twice that with the bits, less the token's own sum.
    doubled = np.ascontiguousarray(2 * meaning.tokens.T)
    sums = meaning.tokens.sum(axis=1)
    for start in range(0, len(embedded), _AT_ONCE):
        places, packed = zip(*embedded[start : start + _AT_ONCE], strict=True)
        bits = _BITS.take(np.frombuffer(b"".join(packed), np.uint8), axis=0, mode="clip").reshape(-1, width)
        firsts = [size // (width // 8) for size in accumulate(map(len, packed[:-1]), initial=0)]
        best[list(places)] = (np.maximum.reduceat(bits @ doubled, firsts) - sums) / math.sqrt(width)
    return best


def _form_signals(question: Question, found: Sequence[Candidate], holds: Floats) -> dict[str, Floats]:
    subject, when, phrases = np.zeros((3, len(found)), np.float32)
    for place in np.flatnonzero(holds.any(axis=1)).tolist():
        subject[place] = key_of(found[place].note.text[:40].lstrip().partition(" ")[0]) in question.terms
    if ASKS_WHEN.match(question.wording.text):
        when[:] = [mentions_time(one.note.text) for one in found]
    pairs = set(pairwise(question.terms))
    may_hold_a_pair = (holds[:, :-1] * holds[:, 1:]).any(axis=1)
    for place in np.flatnonzero(may_hold_a_pair).tolist():
        its_pairs = pairwise(terms(found[place].note.text[:_READ]))
        phrases[place] = len(pairs.intersection(its_pairs)) / len(pairs)
    return {"subject": subject, "when": when, "phrases": phrases}


def _borrowed(tokens: Floats, alike: Floats, found: Sequence[Candidate]) -> Floats:
    at = {one.position: place for place, one in enumerate(found)}
    before = [(place, at[position]) for place, one in enumerate(found) for position in one.earlier if position in at]
    borrowed = np.zeros_like(tokens)
    if before:
        neighbours = before + [(earlier, later) for later, earlier in before]
        borrowers, lenders = np.array([*neighbours, *answers_among(found).items()]).T
        shares = np.interp(alike[borrowers, lenders], NEIGHBOUR_COSINE, (0, FROM_NEIGHBOUR)).astype(np.float32)
        shares[len(neighbours) :] = FROM_QUESTION
        np.maximum.at(borrowed, borrowers, shares[:, None] * (tokens[lenders] - tokens[borrowers]))
    return borrowed
