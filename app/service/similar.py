"""Finding the notes that a new one may make outdated. Importing this loads numpy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..domain.filters import Filter
from ..domain.note import Note, repeat_key, repeat_keys
from ..embedding.model import Model
from ..embedding.vectors import Passage, cosines, direction
from ..infer.doubts import Compared, doubts
from ..language.words import terms
from ..search.candidates import MOST_SEARCHED, Best, Candidate, Probe, rarity
from ..store import Notebook

_NEAR = 8
# By cosine, or by the share of words in common. Most updates of a fact are nearer, and other subjects seldom are.
_SIMILAR_FROM = 0.4


class Near(NamedTuple):
    similar: list[Note]  # closest first
    doubts: list[tuple[Note, float]]  # each with its likelihood


def near_notes(
    model: Model, notebook: Notebook, note: Note, passages: Sequence[Passage], newer_forms: Mapping[str, Note]
) -> Near:
    """`newer_forms` holds the notes that have been classified, but not yet stored so."""
    embedder = model.get() if passages else None
    passage = passages[0] if embedder and embedder.knows(note.text[:200]) else None
    where = Filter(project=note.projects[0] if len(note.projects) == 1 else None)
    found = _by_meaning(notebook, where, passage) if passage else _by_words(notebook, where, note)
    found.sort(key=lambda pair: -pair[0])
    others = [(closeness, other) for closeness, other in found if _are_comparable(note, other.note)][:_NEAR]
    current = [Compared(newer_forms.get(other.note.id, other.note), other.passage) for _, other in others]
    return Near(
        similar=[other.note for closeness, other in others if closeness >= _SIMILAR_FROM],
        doubts=doubts_among(Compared(note, passage if model.is_default else None), current),
    )


def doubts_among(own: Compared, near: Sequence[Compared]) -> list[tuple[Note, float]]:
    # A note that is still to be classified will meet this one then. One with the same words is this one, repeated.
    key = repeat_key(own.note.text)
    known = [other for other in near if other.note.is_classified and key not in repeat_keys(other.note)]
    return doubts(own, known) if known and own.note.is_classified else []


def _are_comparable(note: Note, other: Note) -> bool:
    are_apart = note.projects and other.projects and set(note.projects).isdisjoint(other.projects)
    return note.id != other.id and not are_apart


def _by_meaning(notebook: Notebook, where: Filter, passage: Passage) -> list[tuple[float, Candidate]]:
    vector = direction(passage)
    found = notebook.candidates(Probe(best=[Best(where=where, size=_NEAR + 1, vector=vector)]))
    vectors = [other.passage.vector if other.passage else bytes(len(vector)) for other in found]
    return list(zip(cosines(vectors, vector).tolist(), found, strict=True))


def _by_words(notebook: Notebook, where: Filter, note: Note) -> list[tuple[float, Candidate]]:
    asked = tuple(dict.fromkeys(terms(note.text)))[:MOST_SEARCHED]
    statistics = notebook.statistics(asked)
    idf = np.array([rarity(holders, statistics.notes) for holders in statistics.holders], np.float32)
    best = Best(where=where, size=_NEAR + 1, idf=idf, word_share=1)
    found = notebook.candidates(Probe(best=[best], terms=asked, mean_length=max(statistics.mean_length, 1)))
    own = set(terms(note.text))
    theirs = [set(terms(other.note.text)) for other in found]
    shares = [2 * len(own & its) / max(len(own) + len(its), 1) for its in theirs]
    return list(zip(shares, found, strict=True))
