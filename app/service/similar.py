"""Finding the notes that a new one may make outdated. Importing this loads numpy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..domain.filters import Filter
from ..domain.note import Note, repeat_key, repeat_keys
from ..embedding.model import Model
from ..embedding.vectors import Passage, cosines, direction
from ..infer.doubts import doubts
from ..language.words import terms
from ..search.candidates import Best, Candidate, Probe
from ..search.question import weigh
from ..search.wording import Wording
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
    found = _by_meaning(notebook, passage) if passage else _by_words(notebook, note)
    others = sorted((pair for pair in found if pair[1].note.id != note.id), key=lambda pair: -pair[0])[:_NEAR]
    current = [replace(other, note=newer_forms.get(other.note.id, other.note)) for _, other in others]
    # A note that is still to be classified will meet this one then. One with the same words is this one, repeated.
    key = repeat_key(note.text)
    known = [other for other in current if other.note.is_classified and key not in repeat_keys(other.note)]
    return Near(
        [other.note for closeness, other in others if closeness >= _SIMILAR_FROM],
        doubts(note, passage if model.is_default else None, known) if note.is_classified else [],
    )


def _by_meaning(notebook: Notebook, passage: Passage) -> list[tuple[float, Candidate]]:
    vector = direction(passage)
    found = notebook.candidates(Probe(best=[Best(where=Filter(), size=_NEAR + 1, vector=vector)]))
    vectors = [other.passage.vector if other.passage else bytes(len(vector)) for other in found]
    return list(zip(cosines(vectors, vector).tolist(), found, strict=True))


def _by_words(notebook: Notebook, note: Note) -> list[tuple[float, Candidate]]:
    wording = Wording(note.text)
    question, own = weigh(wording, notebook.statistics(wording.terms), None), set(terms(note.text))
    found = notebook.candidates(question.probe(question.best(Filter(), _NEAR + 1)))
    theirs = [set(terms(other.note.text)) for other in found]
    return [(2 * len(own & its) / max(len(own) + len(its), 1), other) for its, other in zip(theirs, found, strict=True)]
