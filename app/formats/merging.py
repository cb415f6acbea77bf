"""Which of a file's notes are new to a notebook, and under which ids they go in."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, timedelta, tzinfo
from functools import cached_property
from typing import Protocol

from msgspec.structs import replace

from ..api.text import counted
from ..domain.batches import batched
from ..domain.dates import plan_days
from ..domain.filters import Filter
from ..domain.note import Note, derived_id, repeat_key, repeat_keys, stated
from .batch import Batch, Tally, quoted

# How much is looked up at once: few reads, since the store may be far away, but not the whole file's text again.
_NOTES_A_READ = 5000
_CHARACTERS_A_READ = 500_000
_LONGEST_PLAN = 200  # characters. Reading the days of longer notes would slow a large import.
_PRESENT = "Skipped {} already in the notebook"
_CHANGED = "Skipped {} whose id and date the notebook has with another text, which it keeps"
_REPEATS = "Skipped {} repeating the text of another"
_FORMER = "Skipped {} that an earlier import holds in another wording. To have them read anew, forget those"
_RENAMED = "Gave {} a new id in place of one that was taken"
_STALE = "A file has changed, or reads differently now: it no longer holds {} imported from it. Archive the outdated"


class Existing(Protocol):
    """The part of a store's reader that merging needs."""

    def get(self, ids: Collection[str]) -> dict[str, Note]: ...
    def scan(self, where: Filter) -> Iterator[Note]: ...
    def repeats(self, keys: Collection[str]) -> list[Note]: ...


class Tallies(defaultdict[str, Tally]):
    """What became of the notes that were not simply added, over all the commits of one import."""

    def __init__(self) -> None:
        super().__init__(Tally)

    @property
    def skipped(self) -> int:
        return sum(tally.count for what, tally in self.items() if what not in (_RENAMED, _STALE))

    def warnings(self) -> list[str]:
        kinds = (_PRESENT, _CHANGED, _FORMER, _REPEATS, _RENAMED, _STALE)
        return [f"{what.format(counted(self[what].count, 'note'))}: {self[what]}." for what in kinds if what in self]


def merge(existing: Existing, batches: Iterable[Batch], tallies: Tallies, zone: tzinfo) -> deque[Note]:
    """The notes to add."""
    merger = _Merger(existing, tallies, zone)
    for batch in batches:
        merger.take(batch)
    if merger.sources:
        for note in existing.scan(Filter(source=min(merger.sources) if len(merger.sources) == 1 else None)):
            if note.source in merger.sources and note.id not in merger.current:
                tallies[_STALE].add(f"[{note.id}] {quoted(note.text)}")
    return deque(merger.added.values())


class _Wordings:
    """Finds a repeat in one step, however many notes share a text. It keeps hashes, since texts may be long."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._ids: dict[int, str] = {}
        self._days: dict[str, date] = {}

    def add(self, note: Note, id: str) -> None:
        if day := self._day(note):
            self._days.setdefault(id, day)
        for key in repeat_keys(note):
            for occasion in ("undated", *_occasions(note), *([day] if day else [])):
                self._ids.setdefault(hash((key, occasion)), id)

    def find(self, note: Note, key: str, *, is_dated: bool) -> str | None:
        # An undated event takes the day of the import, and would otherwise be new again each day.
        occasions = _occasions(note) if is_dated else ("undated",)
        id = next(filter(None, (self._ids.get(hash((key, occasion))) for occasion in occasions)), None)
        day = (self._day(note) if is_dated else note.about) if id in self._days else None
        return self._ids.get(hash((key, day))) if day else id  # the same words for another day are no repeat

    def _day(self, note: Note) -> date | None:
        if note.about or note.is_classified or len(note.text) > _LONGEST_PLAN:
            return note.about
        return (plan_days(note.text, note.created.astimezone(self._zone).date()) or (None,))[0]


def _occasions(note: Note) -> tuple[object, ...]:
    """Two notes have one of these in common exactly when `same_occasion` holds."""
    day = note.created.toordinal()
    return (day,) if note.category == "event" else (day, "any day")


class _Merger:
    def __init__(self, existing: Existing, tallies: Tallies, zone: tzinfo) -> None:
        self.added: dict[str, Note] = {}
        self.tallies = tallies
        self.sources: set[str] = set()  # the files whose names are the source of their notes
        self.current: set[str] = set()  # the notebook's ids for what the files still say
        self._existing = existing
        self._zone = zone
        self._live = _Wordings(zone)

    def take(self, batch: Batch) -> None:
        new_ids: dict[str, str] = {}  # for each id in the file, the id of that note in the notebook
        before = len(self.added)
        for notes in batched(batch.notes, lambda note: len(note.text), _NOTES_A_READ, _CHARACTERS_A_READ):
            self._take_portion(batch, notes, new_ids)
        if batch.name and not batch.is_export:
            self.sources.add(batch.name)
        self.current.update(new_ids[note.id] for note in batch.notes if not note.archived)
        for note in list(self.added.values())[before:]:
            if note.replaced_by or note.doubt:
                self.added[note.id] = _relinked(note, new_ids)
            # Only now, so that an export's notes are never taken for repeats of each other.
            if batch.is_export and not note.archived:
                self._live.add(note, note.id)

    def _take_portion(self, batch: Batch, notes: Sequence[Note], new_ids: dict[str, str]) -> None:
        keys = [repeat_key(note.text) for note in notes]
        for live in self._existing.repeats(set(keys)):
            self._live.add(live, live.id)
        held = self._existing.get({id for note in notes for id in (note.id, *batch.former_ids.get(note.id, ()))})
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
                self._already_there(note, key, spare, held, batch)
                or self._repeated(note, key, batch, is_dated=is_dated)
                or self._formerly(note, held, batch)
                or self._add(note, spare)
            )
            new_ids[note.id] = new_id
            if not (batch.is_export or note.archived):
                self._live.add(note, new_id)

    def _already_there(self, note: Note, key: str, spare: str, held: dict[str, Note], batch: Batch) -> str | None:
        if spare in held or spare in self.added:
            self.tallies[_PRESENT].add(quoted(note.text))
            return spare
        holder = held.get(note.id) or self.added.get(note.id)
        if holder is None:
            return None
        is_dated = note.id not in batch.undated
        is_same = note.id in batch.derived or (is_dated and holder.created == note.created)
        if key in repeat_keys(holder) and (is_same or not is_dated or _is_same_day(holder, note)):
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

    def _formerly(self, note: Note, held: dict[str, Note], batch: Batch) -> str | None:
        for id in batch.former_ids.get(note.id, ()):
            if id in held and held[id].source in ("", note.source):
                self.tallies[_FORMER].add(f"[{id}] {quoted(held[id].text)}")
                return id
        return None

    def _add(self, note: Note, spare: str) -> str:
        if spare:
            self.tallies[_RENAMED].add(quoted(note.id))
            note = replace(note, id=spare)
        self.added[note.id] = note
        return note.id

    @cached_property
    def _archived(self) -> _Wordings:
        wordings = _Wordings(self._zone)
        for note in self._existing.scan(Filter(archived=True)):
            wordings.add(note, note.id)
        return wordings


def _is_same_day(one: Note, other: Note) -> bool:
    """A date with no time moves by some hours when the notebook's zone is changed."""
    return abs(one.created - other.created) < timedelta(hours=15)


def _relinked(note: Note, new_ids: dict[str, str]) -> Note:
    successor = note.replaced_by and new_ids.get(note.replaced_by, note.replaced_by)
    by = note.doubt and new_ids.get(note.doubt.by, note.doubt.by)
    doubt = replace(note.doubt, by=by) if note.doubt and by != note.id else None
    return replace(note, replaced_by=None if successor == note.id else successor, doubt=doubt)


def _spare_id(note: Note, key: str, *, is_dated: bool) -> str:
    """The id for a note whose own is taken. It is the same each time, so a second import finds the note under it."""
    return derived_id(f"{note.id} {note.created.timestamp() if is_dated else ''} {key}")
