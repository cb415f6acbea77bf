"""Queries for whole notes: by id, by repeat, in order, by page and by band."""

from collections.abc import Collection, Iterator

from ...domain.curve import STATUSES, AsOf
from ...domain.filters import Filter
from ...domain.note import Note
from .. import Order, PageEnd
from .conditions import condition, decay, in_band
from .pipeline import Result, bind, integers
from .rows import NOTE, is_storable, note_at, note_with_id, short_hash, to_note
from .session import NAME, NOTEBOOK, Session

_BATCH_NOTES, _BATCH_BYTES = 1000, 2**19
# What each order sorts by, falling. The weakest order's depends on the time.
_VALUES: dict[Order, str] = {
    "newest": "date_part('epoch', n.created)",
    "score": "n.score",
    "core": "coalesce(n.core, 0)",
    "doubt": "coalesce(n.doubt_likelihood, 0)",
    "soonest": "(date '0001-01-01' - n.about - 1)::float8",
}
_TOTALS = {Filter(): "live", Filter(archived=True): "archived", Filter(archived=None): "live + archived"}


def matching(where: Filter) -> str:
    """What to select from, for the notes `n` that match."""
    return f"ebbnote_notes n WHERE n.notebook = {NOTEBOOK} AND {condition(where)}"


def with_ids(ids: Collection[str]) -> str:
    """The same for those that have these ids."""
    return f"unnest({bind(list(filter(is_storable, ids)))}::text[]) wanted, {note_with_id('wanted')}"


def with_keys(keys: Collection[str]) -> str:
    """The same for the live notes that may have these `repeat_keys`, in the order of writing."""
    return f"""(SELECT DISTINCT ON (position) n.* FROM unnest({integers(map(short_hash, set(keys)))}) key, LATERAL (
        SELECT * FROM ebbnote_notes WHERE text_key = key AND notebook = {NOTEBOOK} UNION ALL
        SELECT * FROM ebbnote_notes WHERE original_key = key AND notebook = {NOTEBOOK} OFFSET 0
    ) n WHERE NOT archived ORDER BY position) n"""


def batch(session: Session, where: Filter, after: int = 0, columns: str = NOTE) -> tuple[Result, int | None]:
    """The next rows after this position, in the order of writing; and where they end, if more may follow."""
    size = "octet_length(text) + coalesce(octet_length(original), 0)"
    rows = session.rows(
        f"""SELECT position, total, {columns} FROM (
            SELECT *, count(*) OVER () AS total, sum({size}) OVER (ORDER BY position) - ({size}) AS before FROM (
                SELECT * FROM {matching(where)} AND position > {after} ORDER BY position LIMIT {_BATCH_NOTES}
            ) n
        ) n WHERE before < {_BATCH_BYTES} ORDER BY position"""
    )
    is_last = not rows or len(rows) == rows[0][1] < _BATCH_NOTES
    return [row[2:] for row in rows], None if is_last else rows[-1][0]


def scan(session: Session, where: Filter) -> Iterator[Note]:
    end: int | None = 0
    while end is not None:
        rows, end = batch(session, where, end)
        yield from map(to_note, rows)


def page(where: Filter, order: Order, as_of: AsOf, limit: int, after: PageEnd | None) -> str:
    """Each row has the total, and a note with its value and position. So the total and the notes are of one moment."""
    notes = matching(where)
    value = decay(as_of) if order == "weakest" else _VALUES[order]
    sign = "-" if order in ("weakest", "soonest") else ""
    if after:
        notes += f" AND ({value}, {sign}n.position) < ({bind(after.value)}, {sign}{bind(after.position)}::numeric)"
    return f"""SELECT {_total(where)}, value, n.position, {NOTE} FROM (SELECT) one LEFT JOIN (
        SELECT {value} AS value, n.position FROM {notes}
        ORDER BY {"n.created" if order == "newest" else "value"} DESC, {sign}n.position DESC LIMIT {limit}
    ) t ON true LEFT JOIN {note_at("t.position")} ON true ORDER BY value DESC, {sign}n.position DESC"""


def bands(where: Filter, as_of: AsOf, limit: int) -> str:
    """Each row has the three totals, and a note with the number of its band.

    Most notes of a large notebook are fading, so those are counted by subtraction, and read by falling score.
    """
    every = f"(SELECT n.position, n.score, {decay(as_of)} AS decay FROM {matching(where)}) t"
    firsts = " UNION ALL ".join(
        f"""(SELECT {number} AS band, * FROM {every if status == "fading" else "stronger"}
        WHERE {in_band(status, "decay")} AND (SELECT totals[{number + 1}] > 0 FROM counted)
        ORDER BY score DESC, decay DESC, position LIMIT {limit})"""
        for number, status in enumerate(STATUSES)
    )
    active = f"count(*) FILTER (WHERE {in_band('active', 'decay')})"
    return f"""WITH stronger AS (SELECT * FROM {every} WHERE NOT {in_band("fading", "decay")}), counted AS (
        SELECT ARRAY[{active}, count(*) - {active}, {_total(where)} - count(*)] AS totals FROM stronger
    ) SELECT totals, band, {NOTE} FROM counted LEFT JOIN ({firsts}) t ON true
    LEFT JOIN {note_at("t.position")} ON true ORDER BY t.score DESC, t.decay DESC, t.position"""


def _total(where: Filter) -> str:
    if where in _TOTALS:
        return f"coalesce((SELECT {_TOTALS[where]} FROM ebbnote_notebooks WHERE name = {NAME}), 0)"
    return f"(SELECT count(*) FROM {matching(where)})"
