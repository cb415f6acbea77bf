"""One file as it is read. Each format's reader adds what it finds here, and says what it had to leave out."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart, Forgetting
from ..domain.note import Note, derived_id, in_project, repeat_key, repeat_keys
from ..user import projects
from .batch import Batch, Entry, fits_one_commit
from .dates import day_comes_first
from .limits import MEMORY, NO_LIMITS, PROMPTS, Limits
from .report import Tallies, Tally, quoted
from .text import FileText

_MOST_WARNINGS = 20
# A conversation is masked, split and indexed. At this weight, a commit holds up other writers for half a second.
_CONVERSATION_WEIGHT = 10


@dataclass
class ImportContext:
    """What all the files of an import share."""

    now: datetime  # in the notebook's zone
    stability: float
    limits: Limits = NO_LIMITS
    project: str | None = None  # for what names none of its own
    in_place: bool = False  # the file is the notebook itself
    on_full: Callable[[Batch], None] | None = None  # takes each part of a large file but the last
    tallies: Tallies = field(default_factory=Tallies)
    project_of: Callable[[str], str | None] = field(default_factory=lambda: cache(projects.project_of))
    claude_projects: dict[str, str] = field(default_factory=dict)  # their tags, by their ids
    claude_start: datetime | None = None  # of the earliest conversation in Claude's export


class FileReading:
    def __init__(self, text: FileText, context: ImportContext, name: str = "", path: Path | None = None) -> None:
        self.text, self.name, self.path = text, name, path  # it has a path if it is on this machine
        self.context, self.limits = context, context.limits
        self.zone = context.now.tzinfo or UTC  # for dates with no time
        self.batch = Batch(name=name, project=context.project)
        self.place = ""  # where the reader is, such as "line 3"
        self.day: date | None = None  # in the file's name
        self.undated_at: datetime | None = None  # the date of the notes that have none, if not now
        self.links: list[str] = []  # the files that a Markdown file points to
        self.may_be_other_data = False  # in a folder, such a file is passed over
        # Whether this file puts the day first in 03/05/2025, if its other dates tell. Few files need the search.
        self.day_first = cache(lambda: day_comes_first(text))
        self._warnings: dict[str, Tally] = {}  # for each kind, its first case and the places of the rest
        self._notes: dict[str, Note] = {}  # by id
        self._uses: Counter[str] = Counter()  # of each derived id, after the first
        self._live_texts: set[int] = set()

    @property
    def is_own(self) -> bool:
        """Whether the file is a notebook or an export, whose notes must stay as they are."""
        return self.context.in_place or self.batch.is_export

    @property
    def keeps_long(self) -> bool:
        """A notebook may hold notes past the limits, and neither opening it nor restoring it may lose them."""
        return self.is_own and not self.limits.apply

    def lines(self, text: FileText, longest: int) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(text.lines(longest), 1):
            self.limits.check(self.limits.lines, number)
            yield number, line

    def warn(self, sentence: str, *values: object) -> None:
        """The values are quoted in the sentence's braces. Sentences that differ only in those make one warning."""
        if sentence not in self._warnings and len(self._warnings) >= _MOST_WARNINGS:
            sentence = "something else was corrected or left out."
        self._tally(sentence, sentence.format(*map(quoted, values)) if values else sentence)

    def refusal(self, sentence: str) -> Invalid:
        return Invalid(f"{self.place.capitalize()}: {sentence}")

    def announce(self, sentence: str) -> None:
        """A warning about the file as a whole."""
        self._warnings[sentence] = Tally(sentence)

    def leave_out(self, *names: str) -> None:
        for name in names:
            self.warn(f"the field {quoted(name)} was left out, since a note has no place for it.")

    def skip(self, cause: str, what: object = None) -> None:
        self.batch.skipped += 1
        named = "" if what is None else f" {quoted(what)}"
        self._tally(cause, f"skipped{named}, since {cause}.")
        self.limits.use(self.limits.records)

    def _tally(self, kind: str, sentence: str) -> None:
        if kind in self._warnings:
            self._warnings[kind].add(self.place)
        else:
            self._warnings[kind] = Tally(f"{self.place.capitalize()}: {sentence}")

    def add(self, entry: Entry, id_time: datetime | None) -> Entry | None:
        """A note with no id gets one from its text and `id_time`. None if the note is skipped."""
        note = entry.note
        if self.batch.project and not note.projects:
            note = in_project(note, self.batch.project)
        if earlier := self._notes.get(note.id):
            if earlier == note and not self.context.in_place:
                self.skip("the file holds it twice", note.text)
                return None
            self.warn("the id {} is used twice, so this note got a new one.", note.id)
        texts = "".join((*note.wordings, note.source, *note.tags))
        self._make_room(1, sys.getsizeof(texts) + 2 * len(texts.encode()))
        if earlier or not note.id:
            note = replace(note, id=self._unused(id_from_content(note.text, id_time)))
            entry.has_derived_id = True
        if self.batch.is_export and not (note.archived or self.context.in_place):
            entry.is_twin = hash(repeat_key(note.text)) in self._live_texts
            self._live_texts.update(map(hash, repeat_keys(note)))
        entry.note = self._notes[note.id] = note
        self.batch.entries.append(entry)
        return entry

    def _unused(self, first: str) -> str:
        id = first
        while id in self._notes:
            self._uses[first] += 1
            id = derived_id(f"{first} {self._uses[first]}")
        return id

    def add_transcript(self, part: ConversationPart) -> None:
        self.limits.use(PROMPTS, sum(len(said.prompt) for said in part.exchanges))
        self._make_room(len(part.exchanges), _memory_for(part), _CONVERSATION_WEIGHT)
        self.batch.transcripts.append(part)

    def add_part(self, part: ConversationPart) -> None:
        self._make_room(1, _memory_for(part), _CONVERSATION_WEIGHT)
        self.batch.parts.append(part)

    def add_forgetting(self, forgetting: Forgetting) -> None:
        self._make_room(1, len(forgetting.key))
        self.batch.forgettings.append(forgetting)

    def _make_room(self, count: int, size: int, weight: int = 1) -> None:
        """Refuse what is past a request's limits, and hand over a batch that is full."""
        self.limits.use(self.limits.records, count)
        self.limits.use(MEMORY, size)
        batch = self.batch
        if self.context.on_full and not fits_one_commit(batch.count + count, batch.size + size * weight):
            batch.name = ""
            self.batch = batch.emptied()
            self._notes = {}
            self.context.on_full(batch)
        self.batch.count += count
        self.batch.size += size * weight

    def finish(self) -> Batch:
        if self.batch.is_history or self.batch.is_export:  # their notes have sources of their own
            self.batch.name = ""
        self.batch.warnings = [tally.as_first_and_rest() for tally in self._warnings.values()]
        return self.batch


def id_from_content(text: str, created: datetime | None) -> str:
    """The same at every reading, so that a second import knows the note even after it was edited or archived."""
    return derived_id(f"{created.timestamp() if created else ''} {repeat_key(text)}")


def _memory_for(part: ConversationPart) -> int:
    """It is held three times: as read, as masked and as stored."""
    return 3 * sum(sys.getsizeof(said.prompt) + sys.getsizeof(said.reply) for said in part.exchanges)
