"""Reads for a person who is looking through a notebook. Each is bounded."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from msgspec.structs import replace

from ..api import replies
from ..api.text import counted
from ..domain.errors import NotFound, Unavailable
from ..domain.exchange import ExchangeFilter, conversation_id
from ..domain.filters import Filter
from ..domain.note import CAPTURED, Note
from ..language.words import terms
from . import OpenMemory, conversations
from .doubts import Pair, open_pairs
from .notes import all_shown
from .remember import embedded

_LATELY = timedelta(days=14)
_MOST_CAPTURED, _MOST_READ = 200, 1000
_SIMILAR = 3
_COMPARED = 1000  # characters. Only a note's first passage is compared.


def captured_lately(memory: OpenMemory) -> list[Note]:
    """Newest first, less those that the user has kept. A review does not count, since hooks make reviews too."""
    as_of = memory.as_of()
    where = Filter(tags=(CAPTURED,), pinned=False, since=as_of.now - _LATELY)
    page = memory.notebook.page(where, "newest", as_of, _MOST_READ)
    return list(islice((note for note in page.notes if not note.confirmed), _MOST_CAPTURED))


def doubted_notes(memory: OpenMemory, doubts: Sequence[replies.DoubtedPair]) -> list[Pair]:
    """The whole notes, since a doubt's own reply lacks the times that decide which side is newer."""
    notes = memory.notebook.get([side.id for doubt in doubts for side in (doubt.old, doubt.new)]) if doubts else {}
    return open_pairs((notes[doubt.old.id] for doubt in doubts if doubt.old.id in notes), notes)


def projects(memory: OpenMemory) -> set[str]:
    """Those that have a note or a conversation."""
    names = set(memory.notebook.projects())
    with suppress(Unavailable):
        names.update(conversations.projects(memory))
    return names


def kinds_of(memory: OpenMemory, ids: Sequence[str]) -> dict[str, str]:
    """For each id that exists, whether it is that of a note, an exchange or a conversation."""
    kinds = dict.fromkeys(memory.notebook.get(ids), "note")
    if not memory.sees_conversations:
        return kinds
    for id in set(ids) - kinds.keys():
        with suppress(NotFound):
            page = conversations.get_conversation(memory, id, limit=1)
            kinds[id] = "conversation" if page.conversation.id == id else "exchange"
    return kinds


def where_said(memory: OpenMemory, note: Note) -> str | None:
    """The id of the exchange that a note came from. A note that was made from one names it in its metadata."""
    named = note.metadata.get("exchange")
    with suppress(Unavailable):  # notes can be read while the conversations cannot
        if isinstance(named, str) and kinds_of(memory, [named]):
            return named
        if memory.sees_conversations and note.source:
            return _closest_exchange(memory, note)
    return None


def _closest_exchange(memory: OpenMemory, note: Note) -> str | None:
    """The one of the note's source whose prompt holds most of its words, if that is at least half of them."""
    wanted = set(terms(note.original or note.text))
    where = ExchangeFilter(conversation=conversation_id(note.source))
    # The prompts are read, since the index has all conversations: at 50,000 exchanges it took 0.1 s for each note.
    with conversations.current(memory).reading() as reader:
        said = [one.exchange for one in reader.at(reader.latest(where, _MOST_READ))]
    held = {exchange.id: len(wanted.intersection(terms(exchange.prompt))) for exchange in said}
    best = max(said, key=lambda exchange: (held[exchange.id], -abs(exchange.created - note.created)), default=None)
    return best.id if best and wanted and held[best.id] >= len(wanted) / 2 else None


def band_counts(memory: OpenMemory, where: Filter) -> dict[str, int]:
    return {band: page.total for band, page in memory.notebook.bands(where, memory.as_of(), 0).items()}


def pending_warnings(memory: OpenMemory) -> list[str]:
    pending = memory.service.backfill.count(memory.name)
    if not pending:
        return []
    memory.backfill_later()
    return [f"Ebbnote has yet to read {counted(pending)} for meaning, so some may be missed. Try again shortly."]


def similar_to(memory: OpenMemory, id: str) -> list[replies.Note]:
    """The live notes that this one might replace."""
    from .similar import near_notes

    note = memory.notebook.get([id]).get(id)
    if note is None or note.archived:
        return []
    start = replace(note, text=note.text[:_COMPARED], original=None)
    near = near_notes(memory.service.model, memory.notebook, start, embedded(memory, start)[0], {})
    return all_shown(near.similar[:_SIMILAR], memory.as_of())
