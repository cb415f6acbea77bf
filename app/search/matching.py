"""How well each candidate matches a question, on a scale where about 0.2 is unrelated and 0.7 is a close match."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..embedding.vectors import Floats, unit
from .candidates import Candidate, bm25
from .question import Meaning, Question

# What the model gives a token in a note that uses the same word, and in one about something else. They stand in
# where it cannot see the word: in a tag, in another passage, or in a note that has no vector yet.
SAME_WORD = 0.5
UNRELATED = 0.15
# Words count on their own too, since the model hardly tells "1041" from "1042".
WORDS = 0.04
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

_AT_ONCE = 12  # candidates whose token bits are unpacked together, which bounds the memory


@dataclass(frozen=True)
class Match:
    """Each array has a value for each candidate."""

    score: Floats
    words: Floats  # the share of the question's terms that it holds, by their rarity
    cosine: Floats  # the mean of those with the question's two vectors; 0 where there is none
    vectors: Floats | None  # of length 1, or all zeros where there is none


def match(question: Question, found: Sequence[Candidate]) -> Match:
    counts = np.array([candidate.counts for candidate in found], np.float32).reshape(len(found), -1)
    holds = np.minimum(counts, 1)
    total_idf = max(float(question.idf.sum()), 1e-6)
    words = holds @ question.idf / total_idf
    lengths = np.array([candidate.length for candidate in found], np.float32)
    by_words = np.minimum(bm25(question.idf, counts, lengths, question.mean_length) / total_idf, 1.5)
    meaning = question.meaning
    if meaning is None:
        return Match(
            np.asarray(UNRELATED + (SAME_WORD - UNRELATED) * by_words, np.float32), words, np.zeros_like(words), None
        )

    width = len(meaning.plain)
    packed = b"".join(candidate.passage.vector if candidate.passage else bytes(width) for candidate in found)
    vectors = unit(np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32))
    tokens = np.maximum(_best_token_matches(meaning, found), SAME_WORD * holds @ meaning.spelling.T)
    own = tokens @ meaning.weights
    cosine = vectors @ meaning.plain
    sentence = np.where([candidate.passage is None for candidate in found], own, cosine)
    share = float(np.interp(own.max(), BEST_TOKEN_MATCH, SENTENCE_SHARE))
    score = (1 - share) * (own + _borrowed(tokens, vectors, found) @ meaning.weights) + share * sentence
    nearness = np.asarray((cosine + vectors @ meaning.weighted) / 2, np.float32)
    return Match(np.asarray(score + WORDS * by_words, np.float32), words, nearness, vectors)


def _best_token_matches(meaning: Meaning, found: Sequence[Candidate]) -> Floats:
    """For each candidate and each token of the question, the cosine of the candidate's nearest token."""
    width = len(meaning.plain)
    best = np.full((len(found), len(meaning.tokens)), UNRELATED, np.float32)
    # A stored bit stands for +1 or -1, so the dot product is twice that with the bits, less the token's own sum.
    doubled, sums = np.ascontiguousarray(2 * meaning.tokens.T), meaning.tokens.sum(axis=1)
    embedded = [(place, c.passage.tokens) for place, c in enumerate(found) if c.passage and c.passage.tokens]
    for start in range(0, len(embedded), _AT_ONCE):
        places, packed = zip(*embedded[start : start + _AT_ONCE], strict=True)
        bits = np.unpackbits(np.frombuffer(b"".join(packed), np.uint8)).reshape(-1, width).astype(np.float32)
        firsts = np.cumsum([0, *map(len, packed[:-1])]) // (width // 8)
        best[list(places)] = (np.maximum.reduceat(bits @ doubled, firsts) - sums) / math.sqrt(width)
    return best


def answers_among(found: Sequence[Candidate]) -> list[tuple[int, int]]:
    """The place of each note that comes directly after a question in its source, and that question's place."""
    asking = {candidate.position: place for place, candidate in enumerate(found) if "?" in candidate.note.text}
    return [(place, asking[c.earlier[0]]) for place, c in enumerate(found) if c.earlier and c.earlier[0] in asking]


def _borrowed(tokens: Floats, vectors: Floats, found: Sequence[Candidate]) -> Floats:
    at = {candidate.position: place for place, candidate in enumerate(found)}
    before = [(place, at[position]) for place, c in enumerate(found) for position in c.earlier if position in at]
    near, answers = before + [(j, i) for i, j in before], answers_among(found)
    borrowed = np.zeros_like(tokens)
    if near or answers:
        borrowers, lenders = np.array(near + answers).T
        kinship = np.einsum("ij,ij->i", vectors[borrowers], vectors[lenders])
        shares = FROM_NEIGHBOUR * np.clip((kinship - STRANGERS) / (KIN - STRANGERS), 0, 1)
        shares[len(near) :] = FROM_QUESTION
        np.maximum.at(borrowed, borrowers, shares[:, None] * (tokens[lenders] - tokens[borrowers]))
    return borrowed
