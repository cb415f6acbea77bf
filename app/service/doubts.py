"""Keeping doubts. A note holds at most one, the likeliest, and it names a newer note that is live."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from ..api import replies
from ..domain.filters import Filter
from ..domain.note import Doubt, Note
from ..store import Reader
from .notes import briefly

Pair = tuple[Note, Note]  # the older, then the newer


def raise_doubts(
    notes: dict[str, Note], id: str, found: Sequence[tuple[Note, float]], *, is_told: bool, is_new: bool = False
) -> list[Pair]:
    """Record the doubts between one note and those found near it, in `notes`, which has them all as they are now.

    `is_told` says that a caller has just stated the note, and that it did not come by an import. Only one that
    `is_new` can put in doubt a note that was confirmed after its date.
    """
    pairs = []
    for seen, likelihood in found:
        note, other = notes[id], notes.get(seen.id)
        if other is None or other.archived or note.archived or other.text != seen.text:
            continue
        # The notes of one imported list have the same time, and none of them corrects another.
        if note.stated_at == other.stated_at and not is_told:
            continue
        old, new = (other, note) if other.stated_at <= note.stated_at else (note, other)
        was_settled = old.confirmed and new.created <= old.confirmed and not (is_new and new is note)
        is_recorded = old.doubted_by == new.id and not is_told
        has_likelier = old.doubt and old.doubt.by != new.id and old.doubt.likelihood > likelihood
        if was_settled or is_recorded or has_likelier:
            continue
        notes[old.id] = replace(old, doubt=Doubt(new.id, round(likelihood, 3), new.last_stated if is_told else None))
        pairs.append((old, new))
    return pairs


def without_doubts_by(reader: Reader, ids: Collection[str], successor: str | None = None) -> dict[str, Note]:
    """The other notes that these put in doubt, as they are once these have gone. A successor takes the doubts over."""
    doubted = reader.scan(Filter(archived=None, doubted_by=frozenset(ids))) if ids else ()
    return {
        note.id: replace(note, doubt=replace(note.doubt, by=successor) if successor not in (None, note.id) else None)
        for note in doubted
        if note.doubt and note.id not in ids
    }


def open_pairs(olds: Iterable[Note], newer: Mapping[str, Note]) -> list[Pair]:
    """An edit by hand can leave a doubt whose newer note is archived or gone."""
    return [(old, new) for old in olds if (new := newer.get(old.doubted_by or "")) and not new.archived]


def shown_doubts(pairs: Iterable[Pair]) -> list[replies.DoubtedPair]:
    return [replies.DoubtedPair(briefly(old), briefly(new)) for old, new in pairs]
