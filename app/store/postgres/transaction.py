"""Changing a notebook, under its lock. Each change keeps the postings, the passages and the totals in step."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...domain.curve import NotebookSettings
from ...domain.filters import EVERY_NOTE
from ...domain.note import Note
from ...embedding.vectors import Passage
from ...search import words
from . import passages, postings, schema
from .reader import Reader, each_by_id
from .rows import COLUMNS, COUNTERS, NOTE, Totals, is_storable, read_totals, to_note, to_row, to_terms
from .session import Session, array

Embedded = tuple[Note, Sequence[Passage]]

_CHANGING = (*COLUMNS, "meta_pairs", "model", "text_key", "original_key", "folded", "terms")
_IN_PLACE = "ON CONFLICT (notebook, position) DO UPDATE SET " + ", ".join(f"{c} = excluded.{c}" for c in _CHANGING)
# Work goes in batches, which bounds both our memory and the time that one statement takes.
_BATCH_NOTES = 1024
_BATCH_CHARACTERS = 300_000
_ERASED_AT_ONCE = 20_000


class _Stored(NamedTuple):
    position: int
    model: int
    terms: tuple[int, ...]
    note: Note


class Transaction(Reader):
    def __init__(self, session: Session, name: str, model: int) -> None:
        """`session` holds the notebook's lock."""
        super().__init__(session, name)
        self._model = model
        self._puts: dict[str, Embedded] = {}
        self._deletes: set[str] = set()
        ((version,),), found = session.run(schema.READ_VERSION, read_totals(name))
        schema.refuse_newer(version)  # another machine may have been upgraded since we started
        self._totals = Totals(*found[0]) if found else None
        if self._totals and self._totals.words_version != words.VERSION:
            self._rebuild_terms(self._totals)

    def put(self, note: Note, passages: Sequence[Passage] = ()) -> None:
        earlier, its_passages = self._puts.get(note.id, (note, ()))
        self._puts[note.id] = note, passages or (its_passages if earlier.wordings == note.wordings else ())
        self._deletes.discard(note.id)

    def put_settings(self, settings: NotebookSettings) -> None:
        self._count((self._totals or self._create())._replace(curve=settings.curve, tz=settings.tz), [], [], 0)

    def delete(self, id: str) -> None:
        self._puts.pop(id, None)
        self._deletes.add(id)

    def write(self) -> None:
        """Send the puts and deletes."""
        deletes = list(filter(is_storable, self._deletes)) if self._totals else []
        for start in range(0, len(deletes), _BATCH_NOTES):
            self._delete(deletes[start : start + _BATCH_NOTES])
        for batch in _batches(self._puts.values()):
            self._put(batch, self._stored([note.id for note, _ in batch]))

    def put_passages(self, embedded: Sequence[Embedded]) -> None:
        stored = self._stored([note.id for note, _ in embedded])
        current = {
            old.position: parts
            for note, parts in embedded
            if parts and (old := stored.get(note.id)) and old.note.wordings == note.wordings
        }
        if current and self._totals and self._model:
            notebook = self._totals.id
            passages.delete(self._session, notebook, list(current))
            passages.insert(self._session, notebook, self._model, current)
            self._session.later(
                f"UPDATE ebbnote_notes SET model = %(model)s WHERE {passages.at('ebbnote_notes')}",
                model=self._model,
                notebook=notebook,
                positions=array(current),
            )

    def erase(self) -> int:
        """Erase the whole notebook. Return how many notes it held."""
        if self._totals is None:
            return 0
        for table in ("ebbnote_tokens", "ebbnote_passages", "ebbnote_notes"):
            self._empty(table, "position", self._totals.id)
        self._empty("ebbnote_postings", "term", self._totals.id)
        self._session.later("DELETE FROM ebbnote_notebooks WHERE id = %(id)s", id=self._totals.id)
        return self._totals.live + self._totals.archived

    def _stored(self, ids: list[str]) -> dict[str, _Stored]:
        sql = f"SELECT n.position, n.model, n.terms, {NOTE} FROM {each_by_id('%(ids)s')}"
        rows = self._session.rows(sql, name=self._name, ids=ids) if self._totals else []
        found = (_Stored(row[0], row[1], to_terms(row[2]), to_note(row)) for row in rows)
        return {stored.note.id: stored for stored in found}

    def _put(self, batch: Sequence[Embedded], stored: dict[str, _Stored]) -> None:
        totals = self._totals or self._create()
        changes, written = postings.Changes(), totals.written
        rows, outdated, embedded = [], [], {}
        for note, parts in batch:
            terms, old = tuple(words.note_terms(note)), stored.get(note.id)
            if old is None:
                written += 1
            position, model, old_terms = old[:3] if old else (written, 0, ())
            if terms != old_terms:
                changes.remove(position, old_terms)
                changes.add(position, terms)
            if old and model and ((parts and self._model) or old.note.wordings != note.wordings):
                outdated.append(position)
                model = 0
            if parts and self._model:
                embedded[position], model = parts, self._model
            rows.append(to_row(note, terms) | {"notebook": totals.id, "position": position, "model": model})
        changes.write(self._session, totals.id)
        self._session.insert("ebbnote_notes", rows, _IN_PLACE)
        passages.delete(self._session, totals.id, outdated)
        passages.insert(self._session, totals.id, self._model, embedded)
        removed = [stored[note.id].note for note, _ in batch if note.id in stored]
        self._count(totals._replace(written=written), [note for note, _ in batch], removed, changes.length)

    def _delete(self, ids: list[str]) -> None:
        stored = self._stored(ids).values()
        if not (stored and self._totals):
            return
        changes, notebook, positions = postings.Changes(), self._totals.id, [old.position for old in stored]
        for old in stored:
            changes.remove(old.position, old.terms)
        changes.write(self._session, notebook)
        passages.delete(self._session, notebook, positions)
        self._session.later(
            f"DELETE FROM ebbnote_notes WHERE {passages.at('ebbnote_notes')}",
            notebook=notebook,
            positions=array(positions),
        )
        self._count(self._totals, [], [old.note for old in stored], changes.length)

    def _create(self) -> Totals:
        (row,) = self._session.rows(
            f"""INSERT INTO ebbnote_notebooks (name, words_version) VALUES (%(name)s, {words.VERSION})
            RETURNING id, {", ".join(COUNTERS)}""",
            name=self._name,
        )
        return Totals(*row)

    def _count(self, totals: Totals, added: Sequence[Note], removed: Sequence[Note], length: int) -> None:
        archived = sum(note.archived for note in added) - sum(note.archived for note in removed)
        self._totals = totals._replace(
            live=totals.live + len(added) - len(removed) - archived,
            archived=totals.archived + archived,
            length=totals.length + length,
            words_version=words.VERSION,
        )
        columns = ", ".join(f"{column} = %({column})s" for column in COUNTERS)
        self._session.later(f"UPDATE ebbnote_notebooks SET {columns} WHERE id = %(id)s", **self._totals._asdict())

    def _rebuild_terms(self, totals: Totals) -> None:
        self._empty("ebbnote_postings", "term", totals.id)
        self._count(totals, [], [], -totals.length)
        for batch in _batches((note, ()) for note in self.scan(EVERY_NOTE)):
            stored = self._stored([note.id for note, _ in batch])
            self._put(batch, {id: old._replace(terms=()) for id, old in stored.items()})

    def _empty(self, table: str, key: str, notebook: int) -> None:
        start = 0
        while start is not None:
            ((start,),) = self._session.rows(
                f"""WITH erased AS (DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM {table} WHERE notebook = %(notebook)s AND {key} >= %(start)s
                    ORDER BY {key} LIMIT {_ERASED_AT_ONCE}
                )) RETURNING {key}) SELECT CASE count(*) WHEN {_ERASED_AT_ONCE} THEN max({key}) END FROM erased""",
                notebook=notebook,
                start=start,
            )


def _batches(puts: Iterable[Embedded]) -> Iterator[list[Embedded]]:
    batch, characters = [], 0
    for put in puts:
        batch.append(put)
        characters += sum(map(len, put[0].wordings))
        if len(batch) == _BATCH_NOTES or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
