"""Storing what an import has read in a notebook of this process."""

from collections.abc import Iterator
from datetime import datetime
from itertools import tee

from msgspec.structs import replace

from ..distill.builtin import BuiltinDistiller
from ..domain.batches import batched
from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, ExchangeFilter
from ..domain.filters import EVERY_NOTE
from ..domain.note import MAX_TAGS, Note
from ..formats.batch import Batch, Side
from ..store import Reader
from ..store.conversations.reader import is_news
from . import OpenMemory, backup
from .capture import draft_notes
from .forgotten import forgotten_notes, without_forgotten
from .import_masking import KEPT_OUT
from .importer import Destination, Progress
from .keeping import KeptCounts, keep_parts
from .merging import Merger

_ALL = 10**9
_PARTS_A_COMMIT, _CHARACTERS_A_COMMIT = 2000, 1_000_000  # of prompts that notes are drawn from
_NO_ACCESS = "This token was given for notes, and not for conversations, so only notes are counted."
_TOO_OLD = "Left out {exchange} older than the setting conversation_days"
_NOT_ENGLISH = "Drew no notes from {prompt}, since only English is read for that"
_FORGOTTEN = "Left out {note} that you forgot"


class NotebookDestination(Destination):
    def __init__(self, memory: OpenMemory, *, dry_run: bool, keeps_conversations: bool) -> None:
        super().__init__(dry_run=dry_run, keeps_conversations=keeps_conversations and memory.sees_conversations)
        self._memory, self._zone = memory, memory.as_of().zone
        self._lacks_access = keeps_conversations and not memory.sees_conversations
        self.address = f"{memory.settings.database_url or memory.settings.path.absolute()} {memory.name}"
        self.now, self.stability = memory.now().astimezone(self._zone), memory.settings.stability
        self._sources: set[str] = set()  # of the conversations that were added to
        self._undrawn: list[ConversationPart] = []  # the prompts from which notes are still to be drawn
        self._piped: dict[str, Side] = {}
        self._dry_merger: Merger | None = None  # it lasts, since a dry run's earlier notes are not in the notebook

    def last_times(self) -> dict[str, datetime]:
        with self._memory.conversations.reading() as reader:
            return {found.source: found.last for found in reader.page(ExchangeFilter(), _ALL, None)[0]}

    def commit(self, batches: list[Batch], masked: Iterator[ConversationPart]) -> None:
        if any(batch.transcripts for batch in batches):
            self._keep(masked)
        for batch in batches:
            self._piped |= batch.piped
            batch.notes = [_described(note, batch) if note.id in batch.raw else note for note in batch.notes]
            if batch.is_history and batch.notes:
                self._leave_out_forgotten(batch)
        self.reply.imported += self._merge(batches)
        for batch in batches:
            if batch.parts or batch.forgettings:
                self.reply.exchanges += self._restore(batch)
        self.reply.conversations = len(self._sources)

    def draw_notes(self, progress: Progress) -> None:
        done, total = 0, sum(len(part.exchanges) for part in self._undrawn)
        with progress("Drawing notes from prompts", 1, "") as tell:
            for parts in batched(self._undrawn, _size, _PARTS_A_COMMIT, _CHARACTERS_A_COMMIT):
                # Some minutes may have passed since these were read.
                with self._memory.conversations.reading() as reader:
                    allowed = [without_forgotten(reader, part) for part in parts]
                batch = Batch(is_history=True)
                for part in allowed:
                    self._draw(part, batch)
                    tell(done := done + len(part.exchanges), total)
                self.commit([batch], iter([]))
        self._undrawn, self.undrawn_size = [], 0

    def _keep(self, masked: Iterator[ConversationPart]) -> None:
        masked, given = tee(masked)
        kept = keep_parts(self._memory, masked, KeptCounts(), dry_run=self.dry_run or not self.keeps_conversations)
        for part, allowed in zip(given, kept.allowed, strict=True):
            self.tallies.add(KEPT_OUT, count=len(part.exchanges) - len(allowed.exchanges))
            self._undrawn.append(replace(allowed, exchanges=[replace(said, reply="") for said in allowed.exchanges]))
            self.undrawn_size += _size(allowed)
        if self.keeps_conversations:
            self.reply.exchanges += kept.added
            self._sources |= kept.sources
            self.tallies.add(_TOO_OLD, count=kept.too_old)
        elif self._lacks_access:
            self.reply.warnings.append(_NO_ACCESS)

    def _draw(self, part: ConversationPart, batch: Batch) -> None:
        for said in part.exchanges:
            at, typed = said.created or self.now, _typed(said.prompt, self._piped.get(part.source))
            notes, has_unread = draft_notes(self._memory, typed, at=at, source=part.source, project=part.project)
            self.tallies.add(_NOT_ENGLISH, count=has_unread)
            batch.notes += notes
            batch.derived.update(note.id for note in notes)
            batch.undated.update(note.id for note in notes if not said.created)

    def _leave_out_forgotten(self, batch: Batch) -> None:
        dated = [note for note in batch.notes if note.id not in batch.undated]
        undated = [note for note in batch.notes if note.id in batch.undated]
        ids = forgotten_notes(self._memory, dated) | forgotten_notes(self._memory, undated, is_dated=False)
        batch.notes = [note for note in batch.notes if note.id not in ids]
        self.tallies.skip(_FORGOTTEN, count=len(ids))

    def _merge(self, batches: list[Batch]) -> int:
        """Return how many notes were new."""
        if self.dry_run:
            self._dry_merger = merger = self._dry_merger or Merger(self._memory.notebook, self.tallies, self._zone)
            return len(merger.new_notes(batches))
        if not any(batch.notes or batch.name or batch.settings for batch in batches):
            return 0
        with self._memory.notebook.transaction() as changes:
            merger = Merger(changes, self.tallies, self._zone)
            count = len(notes := merger.new_notes(batches))
            first = next((batch for batch in batches if batch.settings), None)
            if first and first.settings and _takes_settings(changes, first):
                changes.put_settings(first.settings)
            for note in merger.repeated_notes():
                changes.put(note)
            # Each note is let go as the store takes it: the largest import does not fit in memory twice.
            del merger
            for batch in batches:
                batch.notes.clear()
            while notes:
                changes.put(notes.popleft())
        self._memory.backfill_later()
        return count

    def _restore(self, batch: Batch) -> int:
        """Return how many exchanges were new."""
        count = 0
        with self._memory.conversations.reading() as reader:
            for part in batch.parts:
                new = sum(map(is_news, part.exchanges, reader.matching(part)))
                self._sources.update([part.source] if new else [])
                count += new
        return count if self.dry_run else backup.restore(self._memory, batch.parts, batch.forgettings)


def _typed(prompt: str, piped: Side | None) -> str:
    """Text that was piped to an agent is kept in the conversation, but is not the user's own statement."""
    if piped == "after":
        return prompt.partition("\n")[0]
    return prompt.rpartition("\n\n\n")[2] if piped == "before" else prompt


def _size(part: ConversationPart) -> int:
    return sum(len(said.prompt) for said in part.exchanges)


def _takes_settings(notebook: Reader, batch: Batch) -> bool:
    """A notebook that the import makes does. So does an empty and untouched one, if the file names its settings."""
    stored = notebook.settings()
    return stored is None or (
        batch.names_settings and stored == NotebookSettings() and not any(notebook.scan(EVERY_NOTE))
    )


def _described(note: Note, batch: Batch) -> Note:
    """With the built-in tags and score, where the file gave none."""
    has_tags, needs_score = len(note.tags) > len(note.projects), batch.raw[note.id]
    if has_tags and not needs_score:
        return note
    distilled = BuiltinDistiller().distill(note.text)
    if not has_tags:
        inferred = tuple(dict.fromkeys([*note.inferred, "tags"]))
        note = replace(note, tags=(*note.tags, *distilled.tags)[:MAX_TAGS], inferred=inferred)
    return replace(note, score=distilled.score) if needs_score else note
