"""Making the vectors, kinds and doubts that are lacking: after an import, an upgrade, or an outage of the model."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from ..domain.curve import AsOf
from ..domain.filters import EVERY_NOTE, UNCLASSIFIED
from ..domain.note import Note
from ..embedding.exchanges import meaning
from ..embedding.model import Model
from ..embedding.vectors import Passage
from ..infer.doubts import Compared
from ..infer.neighbours import WordNeighbours
from ..store import Notebook
from ..store.conversations import Conversations
from .classify import classified
from .doubts import raise_doubts
from .similar import doubts_among, near_notes

_MOST_NOTES, _MOST_EXCHANGES = 64, 32  # in a batch
# Long texts make a batch smaller, so that little is lost when the machine is stopped.
_BATCH_SECONDS, _MOST_CHARACTERS = 1.0, 50_000
# Searching the store for one note's neighbours takes as long as reading this many notes into a table.
_READS_FOR_A_SEARCH = 50
_COMMITTED_AT_ONCE = 2000

T = TypeVar("T")


def finish_notes(
    notebook: Notebook, model: Model, now: datetime, stopping: threading.Event, progress: Callable[[int], None]
) -> int:
    """Do a batch, and return its size. If that is large, `progress` is told on the way. The model is loaded, or off."""
    embedder = model.get()
    if embedder and (pending := notebook.pending(_MOST_NOTES)):
        embedded = [(note, embedder.passages(note)) for note in _one_batch(pending)]
        notebook.put_passages(embedded)
    else:
        page = notebook.page(UNCLASSIFIED, "newest", AsOf(now), _MOST_NOTES)
        if not embedder and page.next and page.total * _READS_FOR_A_SEARCH > sum(notebook.count()):
            return _finish_all_by_words(notebook, model, AsOf.of(notebook.settings(), now), stopping, progress)
        embedded = [(note, embedder.passages(note) if embedder else []) for note in _one_batch(page.notes)]
    if embedded:
        classify_and_compare(notebook, model, embedded, AsOf.of(notebook.settings(), now))
    return len(embedded)


def embed_exchanges(conversations: Conversations, model: Model) -> int:
    """Do a batch, the latest first, and return its size."""
    with conversations.reading() as reader:
        pending = [one.exchange for one in reader.pending(_MOST_EXCHANGES)] if model.name else []
    if not pending or not (embedder := model.get()):
        return 0
    embedded = [(one, meaning(one, lambda text: embedder.passage(text).vector)) for one in _for_a_moment(pending)]
    with conversations.writing() as writer:
        writer.put_meanings(embedded)
    return len(embedded)


def _one_batch(notes: Iterable[Note]) -> Iterator[Note]:
    """Time alone would not end it where there is no model, since the notes are classified only afterwards."""
    characters = 0
    for note in _for_a_moment(notes):
        yield note
        characters += len(note.text)
        if characters > _MOST_CHARACTERS:
            return


def _for_a_moment(items: Iterable[T]) -> Iterator[T]:
    deadline = time.monotonic() + _BATCH_SECONDS
    for item in items:
        yield item
        if time.monotonic() > deadline:
            return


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
    table = WordNeighbours(notebook.scan(EVERY_NOTE))
    waiting = table.unclassified()
    done = 0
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
        done += len(rows)
        progress(done)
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
