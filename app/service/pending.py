"""Making the vectors, kinds and doubts that notes lack: after an import, an upgrade, or an outage of the model."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from ..domain.curve import AsOf
from ..domain.filters import EVERY_NOTE, UNCLASSIFIED
from ..domain.note import Note
from ..embedding.model import Model
from ..embedding.vectors import Passage
from ..infer.doubts import Compared
from ..infer.neighbours import WordNeighbours
from ..store import Notebook
from .classify import classified
from .doubts import raise_doubts
from .similar import doubts_among, near_notes

# Long notes make a batch smaller, so that little is lost when the machine is stopped.
_MOST_NOTES, _MOST_CHARACTERS, _MOST_SECONDS = 64, 50_000, 1.0
# Searching the store for one note's neighbours takes as long as reading this many notes into a table.
_READS_FOR_A_SEARCH = 50
_COMMITTED_AT_ONCE = 2000


def finish_batch(
    notebook: Notebook,
    model: Model,
    now: datetime,
    stopping: threading.Event,
    progress: Callable[[int], None] = lambda done: None,
) -> int:
    """Return how many notes were done. If they are many, `progress` is told on the way.

    The model is loaded, or off.
    """
    embedder = model.get()
    pending = notebook.pending(_MOST_NOTES) if embedder else []
    waiting = None if pending else notebook.page(UNCLASSIFIED, "newest", AsOf(now), _MOST_NOTES)
    if waiting and waiting.next and not embedder and waiting.total * _READS_FOR_A_SEARCH > sum(notebook.count()):
        return _finish_all_by_words(notebook, model, AsOf.of(notebook.settings(), now), stopping, progress)
    embedded, deadline = [], time.monotonic() + _MOST_SECONDS
    for note in waiting.notes if waiting else pending:
        embedded.append((note, embedder.passages(note) if embedder else []))
        is_large = sum(len(note.text) for note, _ in embedded) > _MOST_CHARACTERS
        if is_large or time.monotonic() > deadline or stopping.is_set():
            break
    if pending:
        notebook.put_passages(embedded)
    if embedded:
        classify_and_compare(notebook, model, embedded, AsOf.of(notebook.settings(), now))
    return len(embedded)


def classify_and_compare(
    notebook: Notebook, model: Model, embedded: Sequence[tuple[Note, Sequence[Passage]]], as_of: AsOf
) -> None:
    known = {note.id: _known(model, note, passages, as_of) for note, passages in embedded}
    found = {
        note.id: near_notes(model, notebook, known[note.id], passages, known).doubts
        for note, passages in embedded
        if not note.archived
    }
    _commit(notebook, {note.id: note for note, _ in embedded}, known, found)


def _finish_all_by_words(
    notebook: Notebook, model: Model, as_of: AsOf, stopping: threading.Event, progress: Callable[[int], None]
) -> int:
    table, done = WordNeighbours(notebook.scan(EVERY_NOTE)), 0
    waiting = table.unclassified()
    while done < len(waiting) and not stopping.is_set():
        rows = waiting[done : done + _COMMITTED_AT_ONCE]
        nearest = dict(zip([table.ids[row] for row in rows], table.nearest(rows), strict=True))
        read = notebook.get(list(nearest))
        known = {id: _known(model, note, (), as_of) for id, note in read.items()}
        notes = known | notebook.get({id for ids in nearest.values() for id in ids} - known.keys())
        found = {
            id: doubts_among(Compared(note), [Compared(notes[other]) for other in nearest[id] if other in notes])
            for id, note in known.items()
        }
        _commit(notebook, read, known, found)
        progress(done := done + len(rows))
    return done


def _known(model: Model, note: Note, passages: Sequence[Passage], as_of: AsOf) -> Note:
    return note if note.is_classified else classified(model, note, passages, as_of)


def _commit(
    notebook: Notebook,
    read: Mapping[str, Note],
    known: Mapping[str, Note],
    found: Mapping[str, Sequence[tuple[Note, float]]],
) -> None:
    """`known` holds the `read` notes, classified. One that changed meanwhile is left for the next batch."""
    with notebook.transaction() as changes:
        stored = changes.get([*read, *(other.id for doubts in found.values() for other, _ in doubts)])
        unchanged = [id for id, note in read.items() if stored.get(id) == note]
        notes = stored | {id: known[id] for id in unchanged}
        for id in unchanged:
            raise_doubts(notes, id, found.get(id, ()), is_told=False)
        for id, note in notes.items():
            if note != stored[id]:
                changes.put(note)
