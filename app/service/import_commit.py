"""Storing what an import has read in a notebook of this process."""

from collections.abc import Iterator
from datetime import datetime
from itertools import tee
from typing import Any

from msgspec.structs import replace

from ..distill.builtin import BuiltinDistiller
from ..domain.batches import batched
from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, ExchangeFilter
from ..domain.filters import EVERY_NOTE
from ..domain.note import MAX_TAGS, Note
from ..formats.batch import Batch, Entry, Side
from ..formats.exchanges import KEPT_OUT
from ..store import Transaction
from ..store.conversations.reader import is_news
from . import OpenMemory, backup
from .capture import draft_notes
from .forgotten import forgotten_notes, without_forgotten
from .importer import Importer
from .keeping import KeptCounts, keep_parts
from .merging import Merger

_ALL = 10**9
# Of the prompts that notes are drawn from.
_PARTS_A_COMMIT = 2000
_CHARACTERS_A_COMMIT = 1_000_000
_NO_ACCESS = "This token was given for notes, and not for conversations, so only notes are counted."
_TOO_OLD = "Left out {exchange} older than the setting conversation_days"
_NOT_ENGLISH = "Drew no notes from {prompt}, since only English is read for that"
_FORGOTTEN = "Left out {note} that you forgot"


class NotebookImporter(Importer):
    def __init__(self, memory: OpenMemory, *, conversations: bool = True, **options: Any) -> None:
        self._memory = memory
        self._zone = memory.as_of().zone
        super().__init__(
            f"{memory.settings.database_url or memory.settings.path.absolute()} {memory.name}",
            memory.now().astimezone(self._zone),
            memory.settings.stability,
            conversations=conversations and memory.sees_conversations,
            **options,
        )
        self._lacks_access = conversations and not memory.sees_conversations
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
        is_dry = self._dry_run or not self._keeps_conversations
        kept = keep_parts(self._memory, masked, KeptCounts(), dry_run=is_dry)
        for part, allowed in zip(given, kept.allowed, strict=True):
            self._tallies.add(KEPT_OUT, count=len(part.exchanges) - len(allowed.exchanges))
            prompts = [replace(said, reply="") for said in allowed.exchanges]
            self._undrawn.append(replace(allowed, exchanges=prompts))
            self._undrawn_size += _prompts_size(allowed)
        if self._keeps_conversations:
            self._reply.exchanges += kept.added
            self._sources |= kept.sources
            self._tallies.add(_TOO_OLD, count=kept.too_old)
        elif self._lacks_access:
            self._reply.warnings.append(_NO_ACCESS)

    def _draw_notes(self) -> None:
        total = sum(len(part.exchanges) for part in self._undrawn)
        done = 0
        with self._progress("Drawing notes from prompts", 1, "") as tell:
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
        self._undrawn = []
        self._undrawn_size = 0

    def _drawn_from(self, part: ConversationPart) -> Iterator[Entry]:
        for said in part.exchanges:
            typed = _typed(said.prompt, self._piped.get(part.source))
            at = said.created or self._context.now
            notes, has_unread = draft_notes(self._memory, typed, at=at, source=part.source, project=part.project)
            if has_unread:
                self._tallies.add(_NOT_ENGLISH)
            for note in notes:
                yield Entry(note, is_dated=bool(said.created), has_derived_id=True)

    def _leave_out_forgotten(self, batch: Batch) -> None:
        ids: set[str] = set()
        for is_dated in (True, False):
            notes = [entry.note for entry in batch.entries if entry.is_dated == is_dated]
            ids |= forgotten_notes(self._memory, notes, is_dated=is_dated)
        batch.entries = [entry for entry in batch.entries if entry.note.id not in ids]
        self._tallies.skip(_FORGOTTEN, count=len(ids))

    def _merge(self, batches: list[Batch]) -> int:
        """Return how many notes were new."""
        if self._dry_run:
            return self._dry_merger.take(batches)
        if not any(batch.entries or batch.name or batch.settings for batch in batches):
            return 0
        with self._memory.notebook.transaction() as changes:
            merger = Merger(changes, self._tallies, self._zone)
            count = merger.take(batches)
            notes = merger.notes_to_store()
            _put_settings(changes, batches)
            # Each note is let go as the store takes it: the largest import does not fit in memory twice.
            del merger
            while notes:
                changes.put(notes.popleft())
        self._memory.backfill_later()
        return count

    def _restore(self, batch: Batch) -> None:
        count = 0
        with self._memory.conversations.reading() as reader:
            for part in batch.parts:
                if new := sum(map(is_news, part.exchanges, reader.matching(part))):
                    self._sources.add(part.source)
                    count += new
        if not self._dry_run:
            count = backup.restore(self._memory, batch.parts, batch.forgettings)
        self._reply.exchanges += count


def _typed(prompt: str, piped: Side | None) -> str:
    """Text that was piped to an agent is kept in the conversation, but is not the user's own statement."""
    if piped == "after":
        return prompt.partition("\n")[0]
    if piped == "before":
        return prompt.rpartition("\n\n\n")[2]
    return prompt


def _prompts_size(part: ConversationPart) -> int:
    return sum(len(said.prompt) for said in part.exchanges)


def _put_settings(changes: Transaction, batches: list[Batch]) -> None:
    """A notebook that the import makes takes the first file's. So does an untouched one, if the file names them."""
    for batch in batches:
        if batch.settings:
            stored = changes.settings()
            may_replace = batch.names_settings and stored == NotebookSettings()
            if stored is None or (may_replace and not any(changes.scan(EVERY_NOTE))):
                changes.put_settings(batch.settings)
            return


def _with_tags_and_score(entry: Entry) -> Note:
    """The built-in ones, where the file gave none."""
    note = entry.note
    has_tags = len(note.tags) > len(note.projects)
    if has_tags and entry.has_score:
        return note
    distilled = BuiltinDistiller().distill(note.text)
    if not has_tags:
        inferred = tuple(dict.fromkeys([*note.inferred, "tags"]))
        note = replace(note, tags=(*note.tags, *distilled.tags)[:MAX_TAGS], inferred=inferred)
    return note if entry.has_score else replace(note, score=distilled.score)
