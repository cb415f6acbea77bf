"""Which of a file's notes are new to a notebook, and under which ids they go in.

A note that an earlier import met is known by its id, whatever has become of it since. Others are compared by text.
"""

from collections import ChainMap, defaultdict, deque
from collections.abc import Iterable, Sequence
from datetime import date, timedelta, tzinfo
from functools import cached_property, reduce

from msgspec.structs import replace

from ..domain.batches import batched
from ..domain.filters import Filter
from ..domain.note import Note, also_said_as, derived_id, in_project, repeat_key, repeat_keys, same_occasion, stated
from ..formats.batch import Batch, Entry
from ..formats.report import Tallies, quoted
from ..language.plans import plan_days
from ..store import Reader

# How much is looked up at once: few reads, since the store may be far away, but not the whole file's text again.
_NOTES_A_READ, _CHARACTERS_A_READ = 5000, 500_000
_LONGEST_PLAN = 200  # characters. Reading the days of longer notes would slow a large import.
_ZONE_SHIFT = timedelta(hours=15)  # a date with no time moves by less when the notebook's zone is changed

_PRESENT = "Skipped {note} already in the notebook"
_CHANGED = "Skipped {note} whose id and date the notebook has with another text, which it keeps"
_REPEAT = "Skipped {note} repeating the text of another"
_PROHIBITED = "Gave {note} already in the notebook the prohibition in the file's name, comment or column"
_RENAMED = "Gave {note} a new id in place of one that was taken"
_STALE = (
    "A file has changed, or reads differently now, or only has the name of another: "
    "it no longer holds {note} imported under that name. Archive any that are outdated"
)


class Merger:
    """For one commit."""

    def __init__(self, notebook: Reader, tallies: Tallies, zone: tzinfo) -> None:
        self._notebook, self._tallies, self._zone = notebook, tallies, zone
        self._stored: dict[str, Note] = {}  # those of the notebook's notes that were looked up
        self._changed: dict[str, Note] = {}  # the new notes, and the stored ones that were said again
        self._notes = ChainMap(self._changed, self._stored)
        self._new_ids: list[str] = []
        self._marked: dict[str, str] = {}  # for each mark of a repeat, the id of the note that has it
        self._live = _NotesByText(zone)
        self._outdated = _NotesByText(zone)  # what the files say of notes that were since archived or reworded

    def take(self, batches: Iterable[Batch]) -> int:
        """Empty the batches of their notes. Return how many were new."""
        before = len(self._new_ids)
        projects: dict[str, set[str]] = defaultdict(set)  # of each file, by its name
        current: set[str] = set()  # the notebook's ids for what the files still say
        for batch in batches:
            self._find_unprohibited(batch)
            live = [note.id for note in batch.notes if not note.archived]
            ids = self._take_batch(batch)
            current.update(ids[id] for id in live)
            if batch.name:
                projects[batch.name].add(batch.project or "")
        if projects:
            self._name_stale(projects, current)
        return len(self._new_ids) - before

    def notes_to_store(self) -> deque[Note]:
        """A note that is said again may now be newer than the one that doubted it. Then that one is in doubt."""
        for id in self._changed.keys() & self._stored.keys():
            note = self._changed[id]
            if doubt := note.doubt:
                other = self._changed.get(doubt.by) or self._notebook.get([doubt.by]).get(doubt.by)
                if other and note.stated_at > other.stated_at:
                    self._changed[id] = replace(note, doubt=None)
                    self._changed[other.id] = replace(other, doubt=other.doubt or replace(doubt, by=id, stated=None))
        return deque(self._changed.values())

    def _name_stale(self, projects: dict[str, set[str]], current: set[str]) -> None:
        only_name = next(iter(projects)) if len(projects) == 1 else None
        for note in self._notebook.scan(Filter(source=only_name)):
            is_from_file = projects.get(note.source, set()).intersection(note.projects or [""])
            if is_from_file and note.id not in current:
                self._tallies.add(_STALE, f"[{note.id}] {quoted(note.text)}")

    def _take_batch(self, batch: Batch) -> dict[str, str]:
        """For each id in the file, the id of that note in the notebook."""
        before = len(self._new_ids)
        ids = {}
        reads = deque(batched(batch.entries, lambda entry: len(entry.note.text), _NOTES_A_READ, _CHARACTERS_A_READ))
        batch.entries.clear()  # so that each note is let go as the notebook's copy is fetched
        while reads:
            entries = reads.popleft()
            self._look_up(entries, batch)
            for entry in entries:
                ids[entry.note.id] = self._take_note(entry, batch)
        for id in self._new_ids[before:]:
            self._changed[id] = _relinked(self._changed[id], ids)
        return ids

    def _find_unprohibited(self, batch: Batch) -> None:
        """An earlier import of the file may have left out a note's prohibition. It is the same note, and gains it."""
        entries = {entry.unprohibited: entry for entry in batch.entries if entry.unprohibited}
        if not entries:
            return
        # The file may also list the same words where nothing prohibits them.
        others = {entry.note.id for entry in batch.entries if not entry.unprohibited}
        stored = self._notebook.get({id for id, _ in entries} - others)
        for (id, text), entry in entries.items():
            known = stored.pop(id, None)
            if known and known.source == entry.note.source and set(entry.note.projects) <= set(known.projects):
                self._stored[id] = known
                entry.note = replace(entry.note, id=id)
                if known.text == text:
                    self._tallies.add(_PROHIBITED, quoted(text))
                    self._put(replace(self._notes[id], text=entry.note.text))

    def _look_up(self, entries: Sequence[Entry], batch: Batch) -> None:
        """Fetch the live notes that have these texts, and all that have an id or a mark of one of these."""
        for note in self._notebook.repeats({repeat_key(entry.note.text) for entry in entries}):
            self._stored[note.id] = note
            self._live.add(note)
        self._stored |= self._notebook.get({entry.note.id for entry in entries if entry.note.id not in self._stored})
        if spares := [_spare_id(entry) for entry in entries if entry.note.id in self._notes]:
            self._stored |= self._notebook.get(spares)
        if not batch.is_export:
            marks = frozenset(map(_mark, entries))
            for note in self._notebook.scan(Filter(archived=None, repeated_as=marks)):
                self._stored[note.id] = note
                self._marked |= dict.fromkeys(note.repeated_as, note.id)

    def _take_note(self, entry: Entry, batch: Batch) -> str:
        """Add the note, or else what it tells of the one that it repeats. Return the id of either."""
        note = entry.note
        # An export restores a notebook, and an archived note no longer holds. Neither says anything again.
        is_statement = not (batch.is_export or note.archived)
        if known := self._same_by_id(entry, batch) or self._same_by_mark(entry):
            if is_statement and (known.archived or repeat_key(note.text) not in repeat_keys(known)):
                self._outdated.add(replace(note, id=known.id, last_stated=known.last_stated))
        elif entry.is_twin or (batch.is_export and note.archived):
            return self._add(entry)  # an export keeps a replaced fact beside the same words said anew
        elif known := self._live.find(entry):
            self._tallies.skip(_REPEAT, quoted(note.text))
            if is_statement:
                self._put(_said_again(self._notes[known.id], entry))
        elif known := self._same_as_past(entry):
            self._tallies.skip(_REPEAT, quoted(note.text))
        else:
            return self._add(entry)
        # One project's note would stay hidden in the other. A note with no project shows in all.
        if is_statement and note.projects and self._notes[known.id].projects:
            self._put(reduce(in_project, note.projects, self._notes[known.id]))
        return known.id

    def _same_by_id(self, entry: Entry, batch: Batch) -> Note | None:
        note = entry.note
        holder = self._notes.get(note.id)
        if holder is None:
            return None
        if renamed := self._notes.get(_spare_id(entry)):
            self._tallies.skip(_PRESENT, quoted(note.text))
            return renamed
        is_same = entry.has_derived_id or (entry.is_dated and holder.created == note.created)
        is_same_day = not entry.is_dated or abs(holder.created - note.created) < _ZONE_SHIFT
        if repeat_key(note.text) in repeat_keys(holder) and (is_same or is_same_day):
            if not batch.is_history:  # one that has grown is read from its start, so meeting its notes again is no news
                self._tallies.skip(_PRESENT, quoted(note.text))
            return holder
        # Between two files it is no edit: each memory_db.json counts from 1, and dates its notes by the day.
        if is_same and note.id in self._stored:
            self._tallies.skip(_CHANGED, quoted(note.text))
            return holder
        return None

    def _same_by_mark(self, entry: Entry) -> Note | None:
        # There are usually no marks, and then no text need be hashed.
        if self._marked and (id := self._marked.get(_mark(entry))):
            self._tallies.skip(_REPEAT, quoted(entry.note.text))
            return self._notes[id]
        return None

    def _same_as_past(self, entry: Entry) -> Note | None:
        """A note that had these words, and no longer holds. It keeps only so many marks, so its words must tell."""
        if outdated := self._outdated.find(entry):
            is_said_anew = entry.is_dated and entry.note.created > outdated.last_stated
            return None if is_said_anew else outdated
        if entry.note.archived:  # the Markdown archive has no ids, and dates a note by the day it was archived
            return self._archived.find(replace(entry, is_dated=False))
        return None

    def _add(self, entry: Entry) -> str:
        note = entry.note
        if note.id in self._notes:
            self._tallies.add(_RENAMED, quoted(note.id))
            note = replace(note, id=_spare_id(entry))
        self._changed[note.id] = note
        self._new_ids.append(note.id)
        if not note.archived:
            self._live.add(note)
        return note.id

    def _put(self, note: Note) -> None:
        if note != self._notes[note.id]:
            self._changed[note.id] = note

    @cached_property
    def _archived(self) -> "_NotesByText":
        archived = _NotesByText(self._zone)
        for note in self._notebook.scan(Filter(archived=True)):
            archived.add(note)
        return archived


class _NotesByText:
    """Finds a repeat in a few steps, however many notes share a text. Its keys are hashes, since texts may be long."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._first: dict[int, Note] = {}
        # Only these are filed by their day, since finding a plan's day is slow and most texts are said once.
        self._others: dict[tuple[int, date | None], Note] = {}

    def add(self, note: Note) -> None:
        for key in map(hash, repeat_keys(note)):
            if self._first.setdefault(key, note).id != note.id:
                event_day = self._told_on(note) if note.category == "event" else None
                self._others.setdefault((key, self._plan_day(note) or event_day), note)

    def find(self, entry: Entry) -> Note | None:
        note = entry.note
        key = hash(repeat_key(note.text))
        if key not in self._first:
            return None
        about = self._plan_day(note) if entry.is_dated else note.about
        others = [self._others.get((key, day)) for day in (about, self._told_on(note), None)]
        for known in filter(None, [self._first[key], *others]):
            # An undated event takes the day of the import, and would otherwise be new again each day.
            told = note.created if entry.is_dated else known.created
            planned = replace(known, about=self._plan_day(known)) if about else known
            if same_occasion(planned, note.category, told, about, self._zone):
                return known
        return None

    def _told_on(self, note: Note) -> date:
        return note.created.astimezone(self._zone).date()

    def _plan_day(self, note: Note) -> date | None:
        if note.about or note.is_classified or len(note.text) > _LONGEST_PLAN:
            return note.about
        days = plan_days(note.text, self._told_on(note))
        return days[0] if days else None


def _said_again(known: Note, entry: Entry) -> Note:
    if entry.is_dated:
        at = entry.note.last_stated
        known = replace(stated(known, at), last_reviewed=max(known.last_reviewed, at))
    return also_said_as(known, _mark(entry))


def _relinked(note: Note, ids: dict[str, str]) -> Note:
    """With its links to the file's other notes led to their ids in the notebook. None may lead to the note itself."""
    if note.replaced_by:
        successor = ids.get(note.replaced_by, note.replaced_by)
        note = replace(note, replaced_by=None if successor == note.id else successor)
    if note.doubt:
        by = ids.get(note.doubt.by, note.doubt.by)
        note = replace(note, doubt=None if by == note.id else replace(note.doubt, by=by))
    return note


def _mark(entry: Entry) -> str:
    """By this, a note that is skipped as a repeat is known again. Two files' own ids may well be equal."""
    return entry.note.id if entry.has_derived_id else _spare_id(entry)


def _spare_id(entry: Entry) -> str:
    """The id for a note whose own is taken. It is the same each time, so a second import finds the note under it."""
    time = entry.note.created.timestamp() if entry.is_dated else ""
    return derived_id(f"{entry.note.id} {time} {repeat_key(entry.note.text)}")
