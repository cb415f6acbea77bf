"""Asking, and finding the notes that are close to a new one. Importing this loads numpy."""

import math
from collections.abc import Sequence
from datetime import UTC, tzinfo

import numpy as np
from msgspec.structs import replace

from ..filters import Filter
from ..notes import Note
from ..search import ranking
from ..search.candidates import Passage, Probe, cosines
from ..search.embedder import unit
from ..search.excerpts import matched_passage
from ..search.periods import Period, named_period
from ..search.question import Question, question_terms, weigh
from ..search.words import terms
from . import Memory
from .replies import Reply, shown

# Rescoring more than this many found no more, and each costs time.
CANDIDATES = 50
SIMILAR = 3
# Updates of a fact lie around a cosine of 0.74 from it, and unrelated notes under 0.3.
SIMILAR_COSINE = 0.5
SIMILAR_SHARED_WORDS = 0.5


def ask(memory: Memory, *, q: str, where: Filter, top_k: int = 3, budget: int | None = None, tz: tzinfo = UTC) -> Reply:
    now, model = memory.now(), memory.service.model
    period = named_period(q, now, tz)
    asked = question_terms(q)
    statistics = memory.notebook.statistics(asked)
    embedder = model.get()
    question = weigh(q, asked, statistics, embedder)
    probe = _probe(question, where, max(CANDIDATES, top_k))
    found = memory.notebook.candidates(probe)
    if period:
        dated = memory.notebook.candidates(replace(probe, where=_within(where, period), fill=True, fragment=None))
        found = list({candidate.note.id: candidate for candidate in found + dated}.values())
    hits = ranking.rank(question, probe, found, period, now)[:top_k]

    memory.service.filler.request_once(memory.name)
    warnings = [model.problem] if embedder is None and model.problem else []
    if statistics.notes and (not found or (question.meaning and not all(c.passage for c in found))):
        memory.fill_later()
    notes = []
    for hit in hits:
        note = shown(hit.candidate.note, now) | {"relevance": round(hit.relevance, 4)}
        passage = matched_passage(hit.candidate, question.terms)
        notes.append(note | {"passage": passage} if passage else note)
    kept = notes if budget is None else _within_budget(notes, budget)
    return {"query": q, "notes": kept, "omitted": len(notes) - len(kept), "warnings": warnings}


def _probe(question: Question, where: Filter, size: int) -> Probe:
    meaning = question.meaning
    return Probe(
        where=where,
        size=size,
        terms=question.terms,
        idf=question.idf,
        mean_length=question.mean_length,
        vector=meaning.weighted if meaning else None,
        word_share=ranking.WORD_SHARE if meaning and meaning.is_trusted else ranking.WORD_SHARE_UNTRUSTED,
        fragment=question.sole_word,
        answers=True,
    )


def _within(where: Filter, period: Period) -> Filter:
    since, until = max(period.since, where.since or period.since), min(period.until, where.until or period.until)
    return replace(where, since=since, until=until)


def _within_budget(notes: list[Reply], budget: int) -> list[Reply]:
    """Best first. A note that does not fit is passed over, since a shorter one after it may."""
    kept = []
    for note in notes:
        # About four bytes a token: that is four letters of English, or a little over one Chinese character.
        cost = math.ceil(len((note["text"] + (note["original"] or "")).encode()) / 4)
        if cost <= budget:
            kept.append(note)
            budget -= cost
    return kept


def similar_notes(memory: Memory, note: Note, passages: Sequence[Passage]) -> list[Note]:
    """Live notes that the caller may find outdated by this one, closest first."""
    model = memory.service.model
    embedder = model.get() if model.is_ready else None
    if embedder and embedder.knows(note.text[:200]):
        close = _close_in_meaning(memory, (passages or embedder.passages(note))[0])
    else:
        close = _close_in_words(memory, note)
    return [other for _, other in sorted(close, key=lambda pair: -pair[0]) if other.id != note.id][:SIMILAR]


def _close_in_meaning(memory: Memory, passage: Passage) -> list[tuple[float, Note]]:
    vector = unit(np.frombuffer(passage.vector, np.int8).astype(np.float32))
    probe = Probe(where=Filter(), size=2 * SIMILAR, idf=np.empty(0, np.float32), vector=vector)
    found = [(c.note, c.passage.vector) for c in memory.notebook.candidates(probe) if c.passage]
    closeness = cosines([vector for _, vector in found], vector).tolist()
    return [(cosine, note) for cosine, (note, _) in zip(closeness, found, strict=True) if cosine >= SIMILAR_COSINE]


def _close_in_words(memory: Memory, note: Note) -> list[tuple[float, Note]]:
    asked = question_terms(note.text)
    question = weigh(note.text, asked, memory.notebook.statistics(asked), None)
    probe = replace(_probe(question, Filter(), 2 * SIMILAR), fragment=None, answers=False)
    own = set(terms(note.text))
    others = [(set(terms(c.note.text)), c.note) for c in memory.notebook.candidates(probe)]
    shares = [(2 * len(own & theirs) / (len(own) + len(theirs)), other) for theirs, other in others]
    return [(share, other) for share, other in shares if share >= SIMILAR_SHARED_WORDS]
