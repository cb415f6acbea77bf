"""Which of a file's notes are new to a notebook, and under which ids they go in."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property, reduce
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from ..domain.batches import batched
from ..domain.filters import Filter
from ..domain.note import Doubt, Note, also_said_as, derived_id, in_project, repeat_key, repeat_keys, stated
from ..formats.batch import Batch
from ..formats.report import Tallies, quoted
from ..language.plans import plan_days
from ..store import Reader

# How much is looked up at once: few reads, since the store may be far away, but not the whole file's text again.
_NOTES_A_READ, _REPEATS_A_READ = 5000, 200
_CHARACTERS_A_READ = 500_000
_LONGEST_PLAN = 200  # characters. Reading the days of longer notes would slow a large import.

_PRESENT = "Skipped {note} already in the notebook"
_CHANGED = "Skipped {note} whose id and date the notebook has with another text, which it keeps"
_REPEAT = "Skipped {note} repeating the text of another"
_RENAMED = "Gave {note} a new id in place of one that was taken"
_STALE = (
    "A file has changed, or reads differently now, or only has the name of another: "
    "it no longer holds {note} imported under that name. Archive any that are outdated"
)


class _Repeat(NamedTuple):
    """What a note gains from being said again."""

    mark: str
    at: datetime | None
    projects: list[str]


class Merger:
    """For one commit."""

    def __init__(self, existing: Reader, tallies: Tallies, zone: tzinfo) -> None:
        self._existing, self._tallies, self._zone = existing, tallies, zone
        self._added: dict[str, Note] = {}
        self._live = _Wordings(zone)
        # What the files said before, whose notes have since been archived or reworded, and when that was last said.
        self._outdated, self._last_stated = _Wordings(zone), dict[str, datetime]()
        self._marked: dict[str, str] = {}  # for each repeat that an earlier import or a capture met, its note's id
        self._repeats: dict[str, list[_Repeat]] = {}  # by the id of the notebook's note

    def new_notes(self, batches: Iterable[Batch]) -> deque[Note]:
        projects: dict[str, set[str]] = defaultdict(set)  # of the files whose names are their notes' source
        current: set[str] = set()  # the notebook's ids for what the files still say
        before = len(self._added)
        for batch in batches:
            new_ids = self._take(batch)
            current.update(new_ids[note.id] for note in batch.notes if not note.archived)
            if batch.name and not batch.is_export:
                projects[batch.name].add(batch.project or "")
        where = Filter(source=min(projects) if len(projects) == 1 else None)
        for note in self._existing.scan(where) if projects else ():
            if note.id not in current and not projects.get(note.source, set()).isdisjoint(note.projects or [""]):
                self._tallies.add(_STALE, f"[{note.id}] {quoted(note.text)}")
        return deque(islice(self._added.values(), before, None))

    def repeated_notes(self) -> Iterator[Note]:
        """The notebook's notes that the files said again, and those that they now put in doubt."""
        turned: dict[str, Note] = {}
        for ids in batched(self._repeats, len, _REPEATS_A_READ, _CHARACTERS_A_READ):
            for id, old in self._existing.get(ids).items():
                note = reduce(_said_again, self._repeats[id], old)
                if (doubt := note.doubt) and (other := self._existing.get([doubt.by]).get(doubt.by)):
                    other = reduce(_said_again, self._repeats.get(other.id, ()), other)
                    if note.stated_at > other.stated_at:  # it is now the newer of the two
                        turned[other.id] = replace(other, doubt=other.doubt or Doubt(id, doubt.likelihood))
                        note = replace(note, doubt=None)
                if note != old:
                    yield note
        yield from turned.values()

    def _take(self, batch: Batch) -> dict[str, str]:
        """For each id in the file, the id of that note in the notebook."""
        new_ids: dict[str, str] = {}
        before = len(self._added)
        for notes in batched(batch.notes, lambda note: len(note.text), _NOTES_A_READ, _CHARACTERS_A_READ):
            held = self._look_up(notes, batch)
            for note in notes:
                id = new_ids[note.id] = (
                    self._known_by_id(note, batch, held)
                    or self._known_as_repeat(note, batch)
                    or self._known_by_text(note, batch)
                    or self._add(note, batch, held)
                )
                if note.archived:
                    continue
                holder = None if batch.is_export else held.get(id)
                if holder and (holder.archived or repeat_key(note.text) not in repeat_keys(holder)):
                    self._outdated.add(note, id)
                    self._last_stated[id] = holder.last_stated
                elif id not in self._last_stated:
                    self._live.add(note, id)
                if note.projects and not batch.is_export:
                    self._say_again(id, _Repeat(id, None, note.projects))
        for note in list(islice(reversed(self._added.values()), len(self._added) - before)):
            if note.replaced_by or note.doubt:
                self._added[note.id] = _relinked(note, new_ids)
        return new_ids

    def _look_up(self, notes: Sequence[Note], batch: Batch) -> dict[str, Note]:
        """Learn the live notes with these texts, and give those under any id that one of these may have had."""
        for live in self._existing.repeats({repeat_key(note.text) for note in notes}):
            self._live.add(live, live.id)
        held = self._existing.get({note.id for note in notes})
        spares = [_spare_id(note, batch) for note in notes if note.id in held or note.id in self._added]
        held |= self._existing.get(spares) if spares else {}
        if not batch.is_export:
            marks = frozenset(_mark(note, batch) for note in notes)
            for holder in self._existing.scan(Filter(archived=None, repeated_as=marks)):
                self._marked |= dict.fromkeys(holder.repeated_as, holder.id)
                held[holder.id] = holder
        return held

    def _known_by_id(self, note: Note, batch: Batch, held: dict[str, Note]) -> str | None:
        holder = held.get(note.id) or self._added.get(note.id)
        if holder is None:
            return None
        if (spare := _spare_id(note, batch)) in held or spare in self._added:
            self._tallies.skip(_PRESENT, quoted(note.text))
            return spare
        is_dated = note.id not in batch.undated
        is_same = note.id in batch.derived or (is_dated and holder.created == note.created)
        # A date with no time moves by some hours when the notebook's zone is changed.
        is_same_day = not is_dated or abs(holder.created - note.created) < timedelta(hours=15)
        if repeat_key(note.text) in repeat_keys(holder) and (is_same or is_same_day):
            # A history that has grown is read from its start, so meeting its notes again is no news.
            self._tallies.skip(_PRESENT, quoted(note.text), count=not batch.is_history)
        # Between two files it is no edit: each memory_db.json counts from 1, and dates its notes by the day.
        elif is_same and note.id in held:
            self._tallies.skip(_CHANGED, quoted(note.text))
        else:
            return None
        return note.id

    def _known_as_repeat(self, note: Note, batch: Batch) -> str | None:
        if not self._marked:  # the usual case, which is spared a hash of each text
            return None
        if id := self._marked.get(_mark(note, batch)):
            self._tallies.skip(_REPEAT, quoted(note.text))
        return id

    def _known_by_text(self, note: Note, batch: Batch) -> str | None:
        # An export keeps a replaced fact beside the same words said anew.
        if note.id in batch.twins or (batch.is_export and note.archived):
            return None
        is_dated = note.id not in batch.undated
        if id := self._live.find(note, is_dated=is_dated):
            if not (batch.is_export or note.archived):
                self._say_again(id, _Repeat(_mark(note, batch), note.last_stated if is_dated else None, []))
        elif id := self._outdated.find(note, is_dated=is_dated):
            id = None if is_dated and note.created > self._last_stated[id] else id  # said later, it is news
        elif note.archived:  # the Markdown archive has no ids, so its notes are known by their words alone
            id = self._archived.find(note, is_dated=False)
        if id:
            self._tallies.skip(_REPEAT, quoted(note.text))
        return id

    def _say_again(self, id: str, repeat: _Repeat) -> None:
        if id in self._added:
            self._added[id] = _said_again(self._added[id], repeat)
        else:
            self._repeats.setdefault(id, []).append(repeat)

    def _add(self, note: Note, batch: Batch, held: dict[str, Note]) -> str:
        if note.id in held or note.id in self._added:
            self._tallies.add(_RENAMED, quoted(note.id))
            note = replace(note, id=_spare_id(note, batch))
        self._added[note.id] = note
        return note.id

    @cached_property
    def _archived(self) -> "_Wordings":
        wordings = _Wordings(self._zone)
        for note in self._existing.scan(Filter(archived=True)):
            wordings.add(note, note.id)
        return wordings


class _Wordings:
    """Finds a repeat in one step, however many notes share a text. Its keys are hashes, since texts may be long."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        # Reading a note's days is slow, so it waits until another note has the same words.
        self._unread: dict[int, list[tuple[Note, str]]] = {}
        self._ids: dict[tuple[int, object], str] = {}
        self._plans: set[str] = set()

    def add(self, note: Note, id: str) -> None:
        for key in repeat_keys(note):
            self._unread.setdefault(hash(key), []).append((note, id))

    def find(self, note: Note, *, is_dated: bool) -> str | None:
        key = hash(repeat_key(note.text))
        for known, known_id in self._unread.pop(key, ()):
            if day := self._plan_day(known):
                self._plans.add(known_id)
            for occasion in filter(None, ["undated", day, *self._occasions(known)]):
                self._ids.setdefault((key, occasion), known_id)
        if (key, "undated") not in self._ids:
            return None
        # An undated event takes the day of the import, and would otherwise be new again each day.
        occasions = self._occasions(note) if is_dated else ["undated"]
        id = next(filter(None, (self._ids.get((key, occasion)) for occasion in occasions)), None)
        if id in self._plans and (day := self._plan_day(note) if is_dated else note.about):
            return self._ids.get((key, day))  # the same words for another day are no repeat
        return id

    def _occasions(self, note: Note) -> list[object]:
        """Their plans' days aside, two notes have one of these in common exactly when `same_occasion` holds."""
        told = note.created.astimezone(self._zone).toordinal()
        return [told] if note.category == "event" else [told, "any day"]

    def _plan_day(self, note: Note) -> date | None:
        if note.about or note.is_classified or len(note.text) > _LONGEST_PLAN:
            return note.about
        days = plan_days(note.text, note.created.astimezone(self._zone).date())
        return days[0] if days else None


def _mark(note: Note, batch: Batch) -> str:
    """By this, a note that is skipped as a repeat is known again. Two files' own ids may well be equal."""
    return note.id if note.id in batch.derived else _spare_id(note, batch)


def _said_again(note: Note, repeat: _Repeat) -> Note:
    if repeat.at:
        note = replace(stated(note, repeat.at), last_reviewed=max(note.last_reviewed, repeat.at))
    # One project's note would stay hidden in the other. A note with no project shows in all.
    note = reduce(in_project, repeat.projects if note.projects else [], note)
    return also_said_as(note, repeat.mark)


def _relinked(note: Note, new_ids: dict[str, str]) -> Note:
    successor = note.replaced_by and new_ids.get(note.replaced_by, note.replaced_by)
    by = note.doubt and new_ids.get(note.doubt.by, note.doubt.by)
    doubt = replace(note.doubt, by=by) if note.doubt and by != note.id else None
    return replace(note, replaced_by=None if successor == note.id else successor, doubt=doubt)


def _spare_id(note: Note, batch: Batch) -> str:
    """The id for a note whose own is taken. It is the same each time, so a second import finds the note under it."""
    time = "" if note.id in batch.undated else note.created.timestamp()
    return derived_id(f"{note.id} {time} {repeat_key(note.text)}")
