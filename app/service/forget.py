"""Erasing notes, exchanges and conversations."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ..api.replies import Forgotten
from ..api.text import counted
from ..domain.errors import Damaged, DiskFull, Unavailable
from ..domain.exchange import Exchange, ExchangeFilter, Forgetting
from ..domain.filters import Filter
from ..domain.note import CAPTURED, Note
from ..domain.times import whole_second
from ..user import prompt_queue
from . import OpenMemory
from .conversations import current, require_access
from .doubts import without_doubts_by
from .forgotten import are_forgotten, exchange_keys, id_key, note_keys, title_key
from .notes import not_found
from .redaction import count_alike, redact, redact_waiting

_IDS_SHOWN = 20


def forget(memory: OpenMemory, ids: Sequence[str]) -> Forgotten:
    """All or none: one unknown id fails them all."""
    ids = list(dict.fromkeys(ids))
    notes = memory.notebook.get(ids)
    others = [id for id in ids if id not in notes]
    known = _ids_in_conversations(memory, others)
    missing = [id for id in others if id not in known]
    # A call that was cut short has erased its exchanges, and not yet its notes.
    if missing and not (notes and are_forgotten(memory, missing)):
        _finish_earlier_forget(memory)
        raise not_found("note, exchange or conversation", missing)
    return Forgotten(ids, erase(memory, list(notes.values()), known))


def forget_conversation(memory: OpenMemory, id: str) -> Forgotten:
    """Erase a conversation for good."""
    require_access(memory)
    with current(memory).reading() as reader:
        is_known = reader.conversation(id) is not None
    if not is_known:
        _finish_earlier_forget(memory)
        raise not_found("conversation", [id])
    return Forgotten([id], erase(memory, [], [id]))


def _finish_earlier_forget(memory: OpenMemory) -> None:
    """A 404 for a second forget must mean that the first one is complete, even if it was killed before its purge."""
    with suppress(Damaged):
        memory.conversations.purge()


def _ids_in_conversations(memory: OpenMemory, ids: Sequence[str]) -> list[str]:
    if not (ids and memory.sees_conversations):
        return []
    with memory.conversations.reading() as reader:
        exchanges = {one.exchange.id for one in reader.get(ids)}
        return [id for id in ids if id in exchanges or reader.conversation(id)]


def erase(memory: OpenMemory, notes: Sequence[Note], ids: Sequence[str], titled: Collection[str] = ()) -> list[str]:
    """Erase notes, the exchanges and conversations that have these ids, and these sources' titles. Return warnings.

    The notes go last, so that a call which was cut short can be made again with the same ids.
    """
    redact_waiting(wording for note in notes for wording in note.wordings)  # first, since a hook may be sending one
    try:
        gone = _erase_from_conversations(memory, notes, ids, titled)
        warnings = _purge(memory) + _warn_of_alike(memory, notes)
    except Damaged as error:
        if ids:
            raise
        gone, warnings = [], [f"Conversations may still hold this text. {error}"]
    if notes:
        warnings = [*_erase_notes(memory, notes), *memory.notebook.leftovers(notes), *warnings]
    sources = {exchange.source for exchange in gone}
    if captured := [note for source in sources for note in _captured_from(memory, source)]:
        warnings.append(f"Notes captured from the same conversation stay: {_listed(captured)}. Forget them if need be.")
    return warnings


def _erase_from_conversations(
    memory: OpenMemory, notes: Sequence[Note], ids: Sequence[str], titled: Collection[str]
) -> list[Exchange]:
    """Record what is forgotten in the same commit. Return the exchanges that were erased."""
    with memory.conversations.reading() as reader:
        has_conversations = reader.counts()[0] > 0
    keys = [key for note in notes for key in note_keys(note, has_conversations=has_conversations)]
    if not (ids or titled or keys):
        return []
    with memory.conversations.writing() as writer:
        old_titles = writer.titles()
        stored = writer.get(ids)
        writer.erase(stored)
        gone = [one.exchange for one in stored]
        for conversation in set(ids) - {exchange.id for exchange in gone}:
            gone += writer.erase_all(ExchangeFilter(conversation=conversation))
        for source in titled:
            writer.retitle(source, None)
        redacted = redact(writer, notes)
        keys += [key for exchange in gone + redacted for key in exchange_keys(exchange)]
        keys += [title_key(source, title) for source, title in old_titles.items() - writer.titles().items()]
        if notes:  # by these, a call that is made again knows its ids
            keys += map(id_key, ids)
        writer.record(Forgetting(key, whole_second(memory.now())) for key in keys)
    prompt_queue.drop_conversations(ids, gone)
    if redacted:
        memory.backfill_later()
    return gone


def _purge(memory: OpenMemory) -> list[str]:
    try:
        memory.conversations.purge()
    except (DiskFull, Unavailable) as error:
        return [f"Traces may stay in the conversations file until the next forget. {error}"]
    return []


def _warn_of_alike(memory: OpenMemory, notes: Sequence[Note]) -> list[str]:
    with memory.conversations.reading() as reader:
        alike = count_alike(reader, notes) if memory.sees_conversations else 0
    cure = "To erase those too, forget by `mentioning` a word or a name (`ebbnote forget --mentioning TEXT`)."
    return [f"The conversations probably say the same, in {counted(alike, 'exchange')}. {cure}"] if alike else []


def _erase_notes(memory: OpenMemory, notes: Sequence[Note]) -> list[str]:
    gone = frozenset(note.id for note in notes)
    with memory.notebook.transaction(ids=gone) as changes:
        successors = {note.id: note.replaced_by for note in changes.get(gone).values()}
        earlier = [note for note in changes.scan(Filter(archived=None, replaced_by=gone)) if note.id not in gone]
        relinked = {note.id: replace(note, replaced_by=_heir(note, successors)) for note in earlier}
        for note in (without_doubts_by(changes, gone) | relinked).values():
            changes.put(note)
        for id in successors:
            changes.delete(id)
    stays = f"The notes that it had replaced stay archived: {_listed(earlier)}. Forget them too if need be."
    return [stays] if earlier else []


def _heir(note: Note, forgotten: Mapping[str, str | None]) -> str | None:
    """The first of a note's successors that stays, so that its history is not cut."""
    heir = note.replaced_by
    for _ in forgotten:  # a file edited by hand can hold a loop
        heir = forgotten.get(heir or "", heir)
    return None if heir in forgotten or heir == note.id else heir


def _captured_from(memory: OpenMemory, source: str) -> list[Note]:
    return list(memory.notebook.scan(Filter(archived=None, source=source, tags=(CAPTURED,))))


def _listed(notes: Sequence[Note]) -> str:
    more = f" and {len(notes) - _IDS_SHOWN} more" if len(notes) > _IDS_SHOWN else ""
    return ", ".join(note.id for note in notes[:_IDS_SHOWN]) + more
