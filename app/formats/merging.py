"""Which of a file's notes are new to a notebook, and under which ids they go in."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from ..api.text import counted
from ..domain.filters import Filter
from ..domain.note import Note, derived_id, repeat_key, repeat_keys, stated
from .batch import Batch, Tally, id_from_content, quoted

# How much is looked up at once: few reads, since the store may be far away, but not the whole file's text again.
_NOTES_A_READ = 5000
_CHARACTERS_A_READ = 500_000
_PRESENT = "Skipped {} already in the notebook"
_CHANGED = "Skipped {} whose id and date the notebook has with another text, which it keeps"
_REPEATS = "Skipped {} repeating the text of another"
_RENAMED = "Gave {} a new id in place of one that was taken"


class Existing(Protocol):
    """The part of a store's reader that merging needs."""

    def get(self, ids: Collection[str]) -> dict[str, Note]: ...
    def scan(self, where: Filter) -> Iterator[Note]: ...
    def repeats(self, keys: Collection[str]) -> list[Note]: ...


class Merged(NamedTuple):
    notes: deque[Note]
    skipped: int
    warnings: list[str]


def merge(existing: Existing, batches: Iterable[Batch]) -> Merged:
    merger = _Merger(existing)
    for batch in batches:
        merger.take(batch)
    tallies = [(what, merger.tallies[what]) for what in (_PRESENT, _CHANGED, _REPEATS, _RENAMED)]
    warnings = [f"{what.format(counted(tally.count, 'note'))}: {tally}." for what, tally in tallies if tally.count]
    skipped = sum(tally.count for what, tally in tallies if what != _RENAMED)
    return Merged(deque(merger.added.values()), skipped, warnings)


class _Wordings:
    """Finds a repeat in one step, however many notes share a text. It keeps hashes, since texts may be long."""

    def __init__(self) -> None:
        self._ids: dict[int, str] = {}

    def add(self, note: Note, id: str) -> None:
        for key in repeat_keys(note):
            for occasion in ("undated", *_occasions(note)):
                self._ids.setdefault(hash((key, occasion)), id)

    def find(self, note: Note, key: str, *, is_dated: bool) -> str | None:
        # An undated event takes the day of the import, and would otherwise be new again each day.
        occasions = _occasions(note) if is_dated else ("undated",)
        return next(filter(None, (self._ids.get(hash((key, occasion))) for occasion in occasions)), None)


def _occasions(note: Note) -> tuple[object, ...]:
    """Two notes have one of these in common exactly when `same_occasion` holds."""
    day = note.created.toordinal()
    return (day,) if note.category == "event" else (day, "any day")


class _Merger:
    def __init__(self, existing: Existing) -> None:
        self.added: dict[str, Note] = {}
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self._existing = existing
        self._live = _Wordings()

    def take(self, batch: Batch) -> None:
        new_ids: dict[str, str] = {}  # for each id in the file, the id of that note in the notebook
        before = len(self.added)
        for notes in _portions(batch.notes):
            self._take_portion(batch, notes, new_ids)
        for note in list(self.added.values())[before:]:
            if note.replaced_by and (new_id := new_ids.get(note.replaced_by, note.replaced_by)) != note.replaced_by:
                self.added[note.id] = replace(note, replaced_by=new_id if new_id != note.id else None)
            # Only now, so that an export's notes are never taken for repeats of each other.
            if batch.is_export and not note.archived:
                self._live.add(note, note.id)

    def _take_portion(self, batch: Batch, notes: Sequence[Note], new_ids: dict[str, str]) -> None:
        keys = [repeat_key(note.text) for note in notes]
        for live in self._existing.repeats(set(keys)):
            self._live.add(live, live.id)
        held = self._existing.get([note.id for note in notes])
        spares = {
            note.id: _spare_id(note, key, is_dated=note.id not in batch.undated)
            for note, key in zip(notes, keys, strict=True)
            if note.id in held or note.id in self.added
        }
        if spares:
            held = held | self._existing.get(list(spares.values()))
        for note, key in zip(notes, keys, strict=True):
            is_dated = note.id not in batch.undated
            # A note before this one in the portion may have taken this id as its spare.
            spare = spares.get(note.id) or (_spare_id(note, key, is_dated=is_dated) if note.id in self.added else "")
            new_id = (
                self._already_there(note, key, spare, held, is_dated=is_dated)
                or self._repeated(note, key, batch, is_dated=is_dated)
                or self._add(note, spare)
            )
            new_ids[note.id] = new_id
            if not (batch.is_export or note.archived):
                self._live.add(note, new_id)

    def _already_there(self, note: Note, key: str, spare: str, held: dict[str, Note], *, is_dated: bool) -> str | None:
        if spare in held or spare in self.added:
            self.tallies[_PRESENT].add(quoted(note.text))
            return spare
        holder = held.get(note.id) or self.added.get(note.id)
        if holder is None:
            return None
        is_same = holder.created == note.created if is_dated else note.id == id_from_content(note, is_dated=False)
        if key in repeat_keys(holder) and (is_same or not is_dated):
            self.tallies[_PRESENT].add(quoted(note.text))
        # Between two files it is no edit: each memory_db.json counts from 1, and dates its notes by the day.
        elif is_same and note.id in held:
            self.tallies[_CHANGED].add(quoted(note.text))
        else:
            return None
        return note.id

    def _repeated(self, note: Note, key: str, batch: Batch, *, is_dated: bool) -> str | None:
        id = self._live.find(note, key, is_dated=is_dated)
        # The Markdown archive has no ids, so its notes are known by their words alone.
        if id is None and note.archived and not batch.is_export:
            id = self._archived.find(note, key, is_dated=False)
        if id:
            self.tallies[_REPEATS].add(quoted(note.text))
            if id in self.added and is_dated and not note.archived:
                self.added[id] = stated(self.added[id], note.last_stated)
        return id

    def _add(self, note: Note, spare: str) -> str:
        if spare:
            self.tallies[_RENAMED].add(quoted(note.id))
            note = replace(note, id=spare)
        self.added[note.id] = note
        return note.id

    @cached_property
    def _archived(self) -> _Wordings:
        wordings = _Wordings()
        for note in self._existing.scan(Filter(archived=True)):
            wordings.add(note, note.id)
        return wordings


def _spare_id(note: Note, key: str, *, is_dated: bool) -> str:
    """The id for a note whose own is taken. It is the same each time, so a second import finds the note under it."""
    return derived_id(f"{note.id} {note.created.timestamp() if is_dated else ''} {key}")


def _portions(notes: Iterable[Note]) -> Iterator[list[Note]]:
    portion: list[Note] = []
    size = 0
    for note in notes:
        portion.append(note)
        size += len(note.text)
        if len(portion) == _NOTES_A_READ or size > _CHARACTERS_A_READ:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion
