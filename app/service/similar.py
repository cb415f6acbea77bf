"""Finding the notes that a new one may make outdated. Importing this loads numpy."""

from collections.abc import Sequence

import numpy as np

from ..domain.filters import Filter
from ..domain.note import Note
from ..embedding.vectors import Passage, cosines, unit
from ..search.candidates import Best, Probe
from ..search.conflicts import shared_terms
from ..search.question import Wording, weigh
from . import Memory

SIMILAR = 3
# Most updates of a fact are nearer to it than this, and notes on other subjects seldom are.
SIMILAR_COSINE = 0.4
SIMILAR_WORDS = 0.4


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
    probe = Probe(best=[Best(where=Filter(), size=2 * SIMILAR, vector=vector)])
    found = [(c.note, c.passage.vector) for c in memory.notebook.candidates(probe) if c.passage]
    closeness = cosines([vector for _, vector in found], vector).tolist()
    return [(cosine, note) for cosine, (note, _) in zip(closeness, found, strict=True) if cosine >= SIMILAR_COSINE]


def _close_in_words(memory: Memory, note: Note) -> list[tuple[float, Note]]:
    wording = Wording(note.text)
    question = weigh(wording, memory.notebook.statistics(wording.terms), None)
    probe = question.probe(question.best(Filter(), 2 * SIMILAR))
    shares = [(shared_terms(note.text, c.note.text), c.note) for c in memory.notebook.candidates(probe)]
    return [(share, other) for share, other in shares if share >= SIMILAR_WORDS]
