"""Storing what an import has read in a notebook of this process."""

from collections.abc import Iterator
from datetime import datetime
from itertools import tee
from typing import Any

from msgspec.structs import replace

from ..distill import distill_builtin
from ..domain.batches import batched
from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, ExchangeFilter, conversation_id
from ..domain.filters import EVERY_NOTE
from ..domain.note import MAX_TAGS, Note
from ..domain.times import whole_second
from ..formats.batch import Batch, Entry
from ..formats.exchanges import KEPT_OUT
from ..language.wrappers import Side, without_piped
from ..store import Reader
from ..store.conversations.reader import is_news
from . import OpenMemory
from .capture import draft_notes
from .conversations import require_access
from .forgotten import forgotten_notes, without_forgotten
from .importer import Importer
from .keeping import keep_parts, make_notebook, mask_earlier_copies
from .merging import Merger

_ALL = 10**9
_PARTS_A_COMMIT, _CHARACTERS_A_COMMIT = 2000, 1_000_000  # of the prompts that notes are drawn from
_NO_ACCESS = "This token was given for notes, and not for conversations, so only notes are counted."
_TOO_OLD = "Left out {exchange} older than the setting conversation_days"
_NOT_ENGLISH = "Drew no notes from {prompt}, since only English is read for that"
_FORGOTTEN = "Left out {note} that you forgot"


class NotebookImporter(Importer):
    def __init__(self, memory: OpenMemory, *, conversations: bool = True, **options: Any) -> None:
        self._memory = memory
        self._zone = memory.as_of().zone
        address = f"{memory.settings.database_url or memory.settings.path.absolute()} {memory.name}"
        may_keep = conversations and memory.sees_conversations
        now = memory.now().astimezone(self._zone)
        super().__init__(address, now, memory.settings.stability, conversations=may_keep, **options)
        self._lacks_access = conversations and not may_keep
        self._sources: set[str] = set()  # of the conversations that were added to
        self._undrawn: list[ConversationPart] = []  # the prompts from which notes are still to be drawn
        self._piped: dict[str, Side] = {}
        # One serves a whole dry run, whose earlier notes are not in the notebook.
        self._dry_merger = Merger(memory.notebook, self._tallies, self._zone)

    def _last_times(self) -> dict[str, datetime]:
        with self._memory.conversations.reading() as reader:
            return {found.source: found.last for found in reader.page(ExchangeFilter(), _ALL, None)[0]}

    def _store(self, batches: list[Batch]) -> None:
        if transcripts := [part for batch in batches for part in batch.transcripts]:
            self._keep(transcripts)
        for batch in batches:
            self._piped |= batch.piped
            if batch.is_plain:
                for entry in batch.entries:
                    entry.note = _with_tags_and_score(entry)
            if batch.is_history and batch.entries:
                self._leave_out_forgotten(batch)
        self._reply.imported += self._merge(batches)
        for batch in batches:
            if batch.parts or batch.forgettings:
                self._restore(batch)
        self._reply.conversations = len(self._sources)

    def _keep(self, transcripts: list[ConversationPart]) -> None:
        masked, given = tee(self._masker.masked(transcripts))
        is_dry = self.dry_run or not self.conversations
        if not is_dry and self._has_any(transcripts):  # a hook may have begun after the secret was given
            masked, ahead = tee(masked)
            for transcript, part in zip(transcripts, ahead, strict=True):
                mask_earlier_copies(self._memory, transcript.exchanges, part)
        kept = keep_parts(self._memory, masked, dry_run=is_dry)
        for part, allowed in zip(given, kept.allowed, strict=True):
            self._tallies.add(KEPT_OUT, count=len(part.exchanges) - len(allowed.exchanges))
            prompts = [replace(said, reply="") for said in allowed.exchanges]
            self._undrawn.append(replace(allowed, exchanges=prompts))
            self._undrawn_size += _prompts_size(allowed)
        if self.conversations:
            self._reply.exchanges += kept.added
            self._sources |= kept.sources
            self._tallies.add(_TOO_OLD, count=kept.too_old)
        elif self._lacks_access:
            self._reply.warnings.append(_NO_ACCESS)

    def _has_any(self, transcripts: list[ConversationPart]) -> bool:
        with self._memory.conversations.reading() as reader:
            return any(reader.conversation(conversation_id(part.source)) for part in transcripts)

    def _draw_notes(self) -> None:
        total = sum(len(part.exchanges) for part in self._undrawn)
        done = 0
        with self.progress("Drawing notes from prompts", 1, "") as tell:
            for parts in batched(self._undrawn, _prompts_size, _PARTS_A_COMMIT, _CHARACTERS_A_COMMIT):
                # Some minutes may have passed since these were read.
                with self._memory.conversations.reading() as reader:
                    allowed = [without_forgotten(reader, part) for part in parts]
                batch = Batch("messages")
                for part in allowed:
                    batch.entries += self._drawn_from(part)
                    done += len(part.exchanges)
                    tell(done, total)
                self._store([batch])
        self._undrawn, self._undrawn_size = [], 0

    def _drawn_from(self, part: ConversationPart) -> Iterator[Entry]:
        for said in part.exchanges:
            typed = without_piped(said.prompt, self._piped.get(part.source))
            at = said.created or self.now
            notes, has_unread = draft_notes(self._memory, typed, at=at, source=part.source, project=part.project)
            self._tallies.add(_NOT_ENGLISH, count=int(has_unread))
            yield from (Entry(note, is_dated=bool(said.created), has_derived_id=True) for note in notes)

    def _leave_out_forgotten(self, batch: Batch) -> None:
        dated = [entry.note for entry in batch.entries if entry.is_dated]
        undated = [entry.note for entry in batch.entries if not entry.is_dated]
        ids = forgotten_notes(self._memory, dated) | forgotten_notes(self._memory, undated, is_dated=False)
        batch.entries = [entry for entry in batch.entries if entry.note.id not in ids]
        self._tallies.skip(_FORGOTTEN, count=len(ids))

    def _merge(self, batches: list[Batch]) -> int:
        """Return how many notes were new."""
        if self.dry_run:
            return self._dry_merger.take(batches)
        if not any(batch.entries or batch.name or batch.settings for batch in batches):
            return 0
        with self._memory.notebook.transaction() as changes:
            merger = Merger(changes, self._tallies, self._zone)
            count = merger.take(batches)
            notes = merger.notes_to_store()
            first = next((batch for batch in batches if batch.settings), None)
            if first and first.settings and _takes_settings(changes, first):
                changes.put_settings(first.settings)
            # Each note is let go as the store takes it: the largest import does not fit in memory twice.
            del merger
            while notes:
                changes.put(notes.popleft())
        self._memory.backfill_later()
        return count

    def _restore(self, batch: Batch) -> None:
        """Take back a backup's conversations, forgotten or not."""
        with self._memory.conversations.reading() as reader:
            for part in batch.parts:
                if new := sum(map(is_news, part.exchanges, reader.matching(part))):
                    self._sources.add(part.source)
                    self._reply.exchanges += new
        if not self.dry_run:
            require_access(self._memory)
            make_notebook(self._memory)
            self._memory.conversations.restore(batch.parts, batch.forgettings, whole_second(self._memory.now()))
            self._memory.backfill_later()


def _prompts_size(part: ConversationPart) -> int:
    return sum(len(said.prompt) for said in part.exchanges)


def _takes_settings(notebook: Reader, batch: Batch) -> bool:
    """A notebook that the import makes does. So does an empty and untouched one, if the file names its settings."""
    stored = notebook.settings()
    is_default = stored == NotebookSettings()
    return stored is None or (batch.names_settings and is_default and not any(notebook.scan(EVERY_NOTE)))


def _with_tags_and_score(entry: Entry) -> Note:
    """The built-in ones, where the file gave none."""
    note = entry.note
    has_tags = len(note.tags) > len(note.projects)
    if has_tags and entry.has_score:
        return note
    distilled = distill_builtin(note.text)
    if not has_tags:
        inferred = tuple(dict.fromkeys([*note.inferred, "tags"]))
        note = replace(note, tags=(*note.tags, *distilled.tags)[:MAX_TAGS], inferred=inferred)
    return note if entry.has_score else replace(note, score=distilled.score)
