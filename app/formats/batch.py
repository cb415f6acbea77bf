"""What reading a file gives: its notes and conversations, and an account of all that was changed or left out."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache
from typing import Literal

from msgspec.structs import replace

from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, Forgetting, Transcript
from ..domain.note import Note, derived_id, in_project, repeat_key, repeat_keys
from ..user import projects
from .dates import day_comes_first
from .limits import MEMORY, MIB, MOST_RECORDS, NO_LIMITS, PROMPTS, Limits
from .report import Tallies, Tally, quoted
from .text import FileText

_HUGE = "Left out {text} of over a million characters, such as a tool's output"
_MAX_KINDS = 20
_MOST_SIZE = 32 * MIB
# A conversation is masked, split and indexed. At this weight, a commit holds up other writers for half a second.
_WEIGHT_OF_SAID = 10

Side = Literal["before", "after"]


@dataclass
class Batch:
    """A file's content, or as much of it as one commit takes."""

    name: str = ""  # of the file, where it is the notes' source and this is all of it
    format: str = ""
    project: str | None = None
    notes: list[Note] = field(default_factory=list)
    transcripts: list[Transcript] = field(default_factory=list)
    parts: list[ConversationPart] = field(default_factory=list)  # an export's conversations
    forgettings: list[Forgetting] = field(default_factory=list)
    settings: NotebookSettings | None = None
    names_settings: bool = False  # and they are not only what its format implies
    is_export: bool = False  # Ebbnote wrote it, so its notes come back exactly
    is_history: bool = False  # a chat product or an agent wrote it, so what was forgotten stays out
    count: int = 0  # of its records
    size: int = 0  # the memory that storing it takes, roughly
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    # By source, the conversations that may have had text piped in, and the side of what was typed on which it stands.
    piped: dict[str, Side] = field(default_factory=dict)
    # The rest is about notes, by their ids.
    undated: set[str] = field(default_factory=set)  # the file gave no date
    derived: set[str] = field(default_factory=set)  # the id was made from the content
    twins: set[str] = field(default_factory=set)  # an earlier note of the export has the same text, and both belong
    raw: dict[str, bool] = field(default_factory=dict)  # to get the built-in tags, and if true the score


def fits_one_commit(count: int, size: int) -> bool:
    return count <= MOST_RECORDS and size <= _MOST_SIZE


@dataclass
class ImportContext:
    """What all the files of an import share."""

    now: datetime  # in the notebook's zone
    stability: float
    limits: Limits = NO_LIMITS
    project: str | None = None  # for what names none of its own
    tallies: Tallies = field(default_factory=Tallies)
    in_place: bool = False  # the file is the notebook itself
    on_full: Callable[[Batch], None] | None = None  # takes each part of a large file but the last
    claude_projects: dict[str, str] = field(default_factory=dict)  # their names, by their ids
    claude_start: datetime | None = None  # of the earliest conversation or project in Claude's export
    project_of: Callable[[str], str | None] = field(default_factory=lambda: cache(projects.project_of))


class Collector:
    """Gathers one file's notes, conversations and warnings, and gives each note an id."""

    def __init__(self, text: FileText, context: ImportContext, name: str = "") -> None:
        self.text, self.context, self.limits, self.name = text, context, context.limits, name
        self.batch = Batch(name, project=context.project)
        self.zone = context.now.tzinfo or UTC  # for dates with no time
        self.place = ""  # where the reader is
        self.day: date | None = None  # in the file's name
        self.undated_at: datetime | None = None  # the date of the notes that have none, if not now
        self.links: list[str] = []  # the files that a Markdown file points to
        self.may_be_other_data = False  # in a folder, such a file is passed over
        # How this file means 03/05/2025, if its other dates tell. Few files need the search.
        self.day_first = cache(lambda: day_comes_first(text))
        self._warnings: dict[str, Tally] = {}  # for each kind, its first case and the places of the rest
        self._ids: dict[str, Note] = {}
        self._live_texts: set[int] = set()
        self._attempts: Counter[str] = Counter()
        self._unlisted = 0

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

    def warn(self, kind: str, sentence: str, *, always: bool = False) -> None:
        """There is one warning for each kind of trouble, however often it occurs."""
        if kind in self._warnings:
            self._warnings[kind].add(self.place)
        elif always or len(self._warnings) < _MAX_KINDS:
            self._warnings[kind] = Tally(f"{self.place.capitalize()}: {sentence}")
        else:
            self._unlisted += 1

    def announce(self, sentence: str) -> None:
        """A warning about the file as a whole."""
        self._warnings[sentence] = Tally(sentence)

    def leave_out(self, *names: str) -> None:
        for name in names:
            self.warn(f"field {name[:60]}", f"the field {quoted(name)} was left out, since a note has no place for it.")

    def skip(self, cause: str, what: object = None) -> None:
        self.batch.skipped += 1
        named = "skipped" if what is None else f"skipped {quoted(what)}"
        self.warn(cause, f"{named}, since {cause}.", always=True)
        self.limits.use(self.limits.records)

    def count_huge(self, count: int) -> None:
        self.context.tallies.skip(_HUGE, self.name, count)

    def add(self, note: Note, *, is_dated: bool, dates_id: bool = True) -> str | None:
        """Add a note, and give its id. An empty id asks for a new one."""
        if self.batch.project and not note.projects:
            note = in_project(note, self.batch.project)
        if note.id in self._ids:
            if not self.context.in_place and self._ids[note.id] == note:
                self.skip("the file holds it twice", note.text)
                return None
            self.warn("id twice", f"the id {quoted(note.id)} is used twice, so this note got a new one.")
        texts = "".join((*note.wordings, note.source, *note.tags))
        self._make_room(1, sys.getsizeof(texts) + 2 * len(texts.encode()))
        if not note.id or note.id in self._ids:
            note = replace(note, id=self._new_id(note, is_dated=is_dated and dates_id))
            self.batch.derived.add(note.id)
        self._ids[note.id] = note
        if self.batch.is_export and not self.context.in_place and not note.archived:
            if hash(repeat_key(note.text)) in self._live_texts:
                self.batch.twins.add(note.id)
            self._live_texts.update(map(hash, repeat_keys(note)))
        self.batch.notes.append(note)
        if not is_dated:
            self.batch.undated.add(note.id)
        return note.id

    def add_transcript(self, transcript: Transcript) -> None:
        prompts = [message.text for message in transcript.messages if message.role == "user"]
        self.limits.use(PROMPTS, sum(map(len, prompts)))
        self._make_room_for_said(len(prompts), [message.text for message in transcript.messages])
        self.batch.transcripts.append(transcript)

    def add_part(self, part: ConversationPart) -> None:
        self._make_room_for_said(1, [text for said in part.exchanges for text in (said.prompt, said.reply)])
        self.batch.parts.append(part)

    def add_forgetting(self, forgetting: Forgetting) -> None:
        self._make_room(1, len(forgetting.key))
        self.batch.forgettings.append(forgetting)

    def finish(self) -> Batch:
        if self._unlisted:
            self.announce(f"{self._unlisted:,} more things were corrected or left out.")
        self.batch.warnings = [
            f"{tally.sentence} Likewise {tally.count:,} more: {tally}." if tally.count else tally.sentence
            for tally in self._warnings.values()
        ]
        return self.batch

    def _make_room_for_said(self, count: int, texts: list[str]) -> None:
        self._make_room(count, 3 * sum(map(sys.getsizeof, texts)), _WEIGHT_OF_SAID)  # as read, masked and stored

    def _make_room(self, count: int, size: int, weight: int = 1) -> None:
        self.limits.use(self.limits.records, count)
        self.limits.use(MEMORY, size)
        size *= weight
        full = self.batch
        if self.context.on_full and not fits_one_commit(full.count + count, full.size + size):
            full.name, self._ids = "", {}
            self.batch = Batch(
                format=full.format, project=full.project, is_export=full.is_export, is_history=full.is_history
            )
            self.context.on_full(full)
        self.batch.count += count
        self.batch.size += size

    def _new_id(self, note: Note, *, is_dated: bool) -> str:
        id = first = id_from_content(note.text, note.created if is_dated else None)
        while id in self._ids:
            self._attempts[first] += 1
            id = derived_id(f"{first} {self._attempts[first]}")
        return id


def id_from_content(text: str, created: datetime | None) -> str:
    """The same at every reading, so that a second import knows the note even after it was edited or archived."""
    return derived_id(f"{created.timestamp() if created else ''} {repeat_key(text)}")
