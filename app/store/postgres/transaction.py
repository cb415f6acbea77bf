"""Changing a notebook, under its lock. Each change keeps the postings, the passages and the totals in step.

One round trip takes the lock and reads what the caller announced. A small change then goes with the commit.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from ...domain.batches import batched
from ...domain.curve import Curve, NotebookSettings
from ...domain.filters import EVERY_NOTE, Filter
from ...domain.note import Note
from ...embedding.vectors import Passage
from ...language import words
from .. import Transaction, confirmed_repeats
from . import passages, postings, reader, schema
from .pipeline import Result, bind
from .rows import COLUMNS, NOTE, READ_TOTALS, Totals, at, to_note, to_row, to_terms
from .session import NAME, NOTEBOOK, Session

Embedded = tuple[Note, Sequence[Passage]]

_STORED = f"n.position, n.model, n.terms, {NOTE}"
_CHANGING = (*COLUMNS, "meta_pairs", "model", "text_key", "original_key", "folded", "terms")
_IN_PLACE = f"""ON CONFLICT (notebook, position) DO UPDATE SET {", ".join(f"{c} = excluded.{c}" for c in _CHANGING)}
    WHERE ebbnote_notes IS DISTINCT FROM excluded"""
# Work goes in batches, which bounds both our memory and the time that one statement takes.
_BATCH_NOTES, _BATCH_CHARACTERS, _ERASED_AT_ONCE = 1024, 300_000, 20_000
_ANNOUNCED = 200  # the most ids that are read with the lock


class _Stored(NamedTuple):
    position: int
    model: int
    terms: tuple[int, ...]
    note: Note


class PostgresTransaction(Transaction):
    def __init__(self, session: Session, model: int, curve: Curve, ids: Collection[str], keys: Collection[str]) -> None:
        """The session's next round trip takes the notebook's lock."""
        self._session, self._model = session, model
        self._puts: dict[str, Embedded] = {}
        self._deletes: set[str] = set()
        self._ids, self._keys = frozenset(ids if len(ids) <= _ANNOUNCED else ()), frozenset(keys)
        announced = [reader.with_keys(keys)] if keys else []
        if self._ids:
            # Whoever archives, replaces or forgets a note also looks for those that it put in doubt.
            announced += [reader.with_ids(self._ids), reader.matching(Filter(archived=None, doubted_by=self._ids))]
        ((version,),), found, *read = session.run(
            schema.READ_VERSION, READ_TOTALS, *(f"SELECT {_STORED} FROM {notes}" for notes in announced)
        )
        schema.refuse_newer(version)  # another machine may have been upgraded since we started
        self._known = _to_stored(sorted((row for rows in read for row in rows), key=lambda row: row[0]))
        self._exists = bool(found)
        self._totals = Totals(*found[0]) if found else Totals(curve=curve)
        if self._totals.words_version != words.VERSION:
            self._totals = self._totals._replace(words_version=words.VERSION, stale_from=1 if found else None)

    def settings(self) -> NotebookSettings | None:
        return self._totals.settings if self._exists else None

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        return {id: stored.note for id, stored in self._stored(ids).items()}

    def scan(self, where: Filter) -> Iterator[Note]:
        if where.doubted_by is not None and where.doubted_by <= self._ids:
            return filter(where.matches, (stored.note for stored in self._known.values()))
        return reader.scan(self._session, where)

    def repeats(self, keys: Collection[str]) -> list[Note]:
        if self._keys.issuperset(keys):
            return confirmed_repeats((stored.note for stored in self._known.values()), keys)
        rows = self._session.rows(f"SELECT {NOTE} FROM {reader.with_keys(keys)}")
        return confirmed_repeats(map(to_note, rows), keys)

    def put(self, note: Note, passages: Sequence[Passage] = ()) -> None:
        if not passages and (earlier := self._puts.get(note.id)) and earlier[0].wordings == note.wordings:
            passages = earlier[1]
        self._puts[note.id] = note, passages
        self._deletes.discard(note.id)

    def put_settings(self, settings: NotebookSettings) -> None:
        self._save(self._totals._replace(**asdict(settings)))

    def delete(self, id: str) -> None:
        self._puts.pop(id, None)
        self._deletes.add(id)

    def write(self) -> None:
        """Send the puts and deletes."""
        for ids in batched(self._deletes, len, _BATCH_NOTES, _BATCH_CHARACTERS):
            self._delete(self._stored(ids).values())
        for batch in batched(self._puts.values(), _characters, _BATCH_NOTES, _BATCH_CHARACTERS):
            self._put(batch, self._stored([note.id for note, _ in batch]))

    def put_passages(self, embedded: Sequence[Embedded]) -> None:
        session, stored = self._session, self._stored([note.id for note, _ in embedded])
        current = {
            old.position: parts
            for note, parts in embedded
            if parts and (old := stored.get(note.id)) and old.note.wordings == note.wordings
        }
        if current and self._model:
            passages.delete(session, list(current))
            passages.insert(session, self._model, current)
            session.later(f"UPDATE ebbnote_notes SET model = {self._model} WHERE {at('ebbnote_notes', current)}")

    def remake_terms(self) -> bool:
        """Make the terms of one more batch of notes as this version does. Return whether any notes are left."""
        if start := self._totals.stale_from:
            rows, end = reader.batch(self._session, EVERY_NOTE, start - 1, _STORED)
            stored = _to_stored(rows)
            self._totals = self._totals._replace(stale_from=end + 1 if end else None)
            self._put([(old.note, ()) for old in stored.values()], stored)
        return bool(self._totals.stale_from)

    def erase(self) -> int:
        """Erase the whole notebook. Return how many notes it held."""
        for table in ("ebbnote_tokens", "ebbnote_passages", "ebbnote_notes", "ebbnote_postings"):
            key = "term" if table == "ebbnote_postings" else "position"
            start = 0
            while start is not None:
                ((start,),) = self._session.rows(
                    f"""WITH erased AS (DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                        SELECT ctid FROM {table} WHERE notebook = {NOTEBOOK} AND {key} >= {start}
                        ORDER BY {key} LIMIT {_ERASED_AT_ONCE}
                    )) RETURNING {key}) SELECT CASE count(*) WHEN {_ERASED_AT_ONCE} THEN max({key}) END FROM erased"""
                )
        self._session.later(f"DELETE FROM ebbnote_notebooks WHERE name = {NAME}")
        return self._totals.live + self._totals.archived

    def _stored(self, ids: Collection[str]) -> dict[str, _Stored]:
        found = {id: self._known[id] for id in ids if id in self._known}
        if unread := [id for id in ids if id not in found and id not in self._ids]:
            found |= _to_stored(self._session.rows(f"SELECT {_STORED} FROM {reader.with_ids(unread)}"))
        return found

    def _put(self, batch: Sequence[Embedded], stored: dict[str, _Stored]) -> None:
        changes, written = postings.PostingChanges(), self._totals.written
        rows, outdated, embedded = [], [], {}
        for note, parts in batch:
            terms, old = tuple(words.note_terms(note)), stored.get(note.id)
            if old is None:
                written += 1
            position, model, old_terms = old[:3] if old else (written, 0, ())
            changes.change(position, old_terms, terms)
            has_new_passages = bool(parts and self._model)
            if old and model and (has_new_passages or old.note.wordings != note.wordings):
                outdated.append(position)
                model = 0
            if has_new_passages:
                embedded[position], model = parts, self._model
            rows.append(to_row(note, terms) | {"position": position, "model": model})
        added, removed = [note for note, _ in batch], [old.note for old in stored.values()]
        self._save(self._totals.after(added, removed, changes.length)._replace(written=written))
        changes.write(self._session)
        self._session.insert("ebbnote_notes", rows, _IN_PLACE)
        passages.delete(self._session, outdated)
        passages.insert(self._session, self._model, embedded)

    def _delete(self, stored: Collection[_Stored]) -> None:
        if positions := [old.position for old in stored]:
            changes = postings.PostingChanges()
            for old in stored:
                changes.change(old.position, old.terms, ())
            changes.write(self._session)
            passages.delete(self._session, positions)
            self._session.later(f"DELETE FROM ebbnote_notes WHERE {at('ebbnote_notes', positions)}")
            self._save(self._totals.after([], [old.note for old in stored], changes.length))

    def _save(self, totals: Totals) -> None:
        if not self._exists:
            self._session.later(f"INSERT INTO ebbnote_notebooks (name, words_version) VALUES ({NAME}, 0)")
        self._exists, self._totals = True, totals
        columns = ", ".join(f"{column} = {bind(value)}" for column, value in totals._asdict().items())
        self._session.later(f"UPDATE ebbnote_notebooks SET {columns} WHERE name = {NAME}")


def _to_stored(rows: Result) -> dict[str, _Stored]:
    return {one.note.id: one for one in (_Stored(row[0], row[1], to_terms(row[2]), to_note(row)) for row in rows)}


def _characters(put: Embedded) -> int:
    return sum(map(len, put[0].wordings))
