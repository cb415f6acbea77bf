"""Making the vectors, kinds and doubts that notes lack: after an import, an upgrade, or an outage of the model."""

import threading
import time
from collections.abc import Sequence
from datetime import datetime

from ..domain.curve import AsOf
from ..domain.filters import UNCLASSIFIED
from ..domain.note import Note
from ..embedding.model import Model
from ..embedding.vectors import Passage
from ..store import Notebook
from .classify import classified
from .doubts import raise_doubts
from .similar import near_notes

# Long notes make a batch smaller, so that little is lost when the machine is stopped.
_MOST_NOTES, _MOST_CHARACTERS, _MOST_SECONDS = 64, 50_000, 1.0


def finish_batch(notebook: Notebook, model: Model, now: datetime, stopping: threading.Event) -> int:
    """Return how many notes were done. The model is loaded, or off."""
    embedder = model.get()
    pending = notebook.pending(_MOST_NOTES) if embedder else []
    embedded, deadline = [], time.monotonic() + _MOST_SECONDS
    for note in pending or notebook.page(UNCLASSIFIED, "newest", AsOf(now), _MOST_NOTES).notes:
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
    def known(note: Note, passages: Sequence[Passage]) -> Note:
        return note if note.is_classified else classified(model, note, passages, as_of)

    forms = {note.id: known(note, passages) for note, passages in embedded}
    found = {
        note.id: near_notes(model, notebook, forms[note.id], passages, forms).doubts
        for note, passages in embedded
        if not note.archived
    }
    with notebook.transaction() as changes:
        stored = changes.get([*forms, *(other.id for doubts in found.values() for other, _ in doubts)])
        current = [(note.id, parts) for note, parts in embedded if stored.get(note.id, note).text == note.text]
        notes = stored | {id: known(stored[id], parts) for id, parts in current if id in stored}
        for id in notes.keys() & {id for id, _ in current}:
            raise_doubts(notes, id, found.get(id, ()), is_told=False)
        for id, note in notes.items():
            if note != stored[id]:
                changes.put(note)
