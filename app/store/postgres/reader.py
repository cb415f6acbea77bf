"""Reads of whole notes: by id, by repeat, in order, by page and by band."""

from collections.abc import Collection, Iterator

from ...domain.curve import STATUSES, AsOf, NotebookSettings, Status
from ...domain.filters import Filter
from ...domain.note import Note
from .. import Order, Page, Place, confirmed_repeats
from .rows import NOTE, NOTEBOOK, band, condition, decay, is_storable, short_hash, to_note
from .session import Session, array

_SCAN_BATCH = 250
# What each order sorts by, falling. The weakest order's depends on the time.
_VALUES: dict[Order, str] = {
    "newest": "date_part('epoch', n.created)",
    "score": "n.score",
    "core": "coalesce(n.core, 0)",
    "doubt": "coalesce(n.doubt_likelihood, 0)",
    "soonest": "(date '0001-01-01' - n.about - 1)::float8",
}


class Reader:
    def __init__(self, session: Session, name: str) -> None:
        self._session, self._name = session, name

    def settings(self) -> NotebookSettings | None:
        rows = self._session.rows("SELECT curve, tz FROM ebbnote_notebooks WHERE name = %(name)s", name=self._name)
        return NotebookSettings(*rows[0]) if rows else None

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        rows = self._session.rows(
            f"SELECT {NOTE} FROM {each_by_id('%(ids)s')}", name=self._name, ids=list(filter(is_storable, ids))
        )
        return {note.id: note for note in map(to_note, rows)}

    def scan(self, where: Filter) -> Iterator[Note]:
        passes, values = condition(where)
        after = 0
        while True:
            rows = self._session.rows(
                f"""SELECT n.position, {NOTE} FROM ebbnote_notes n
                WHERE n.notebook = {NOTEBOOK} AND n.position > %(after)s AND {passes}
                ORDER BY n.position LIMIT {_SCAN_BATCH}""",
                name=self._name,
                after=after,
                **values,
            )
            yield from map(to_note, rows)
            if len(rows) < _SCAN_BATCH:
                return
            after = rows[-1][0]

    def repeats(self, keys: Collection[str]) -> list[Note]:
        rows = self._session.rows(
            f"""SELECT DISTINCT ON (n.position) {NOTE} FROM unnest(%(keys)s::int[]) key, LATERAL (
                SELECT * FROM ebbnote_notes WHERE text_key = key AND notebook = {NOTEBOOK} UNION ALL
                SELECT * FROM ebbnote_notes WHERE original_key = key AND notebook = {NOTEBOOK} OFFSET 0
            ) n WHERE NOT n.archived ORDER BY n.position""",
            name=self._name,
            keys=array(map(short_hash, set(keys))),
        )
        return confirmed_repeats(map(to_note, rows), keys)

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: Place | None) -> Page:
        passes, values = condition(where)
        matching = f"FROM ebbnote_notes n WHERE n.notebook = {NOTEBOOK} AND {passes}"
        value = decay(as_of) if order == "weakest" else _VALUES[order]
        sign = "-" if order in ("weakest", "soonest") else ""
        sorting = f"{'n.created' if order == 'newest' else 'value'} DESC, {sign}n.position DESC"
        later = f"{sign}n.position) < (%(value)s, {sign}%(position)s::numeric"
        # One statement, so that the total and the notes are of one moment.
        rows = self._session.rows(
            f"""SELECT total, value, n.position, {NOTE} FROM (SELECT count(*) AS total {matching}) counted LEFT JOIN (
                SELECT {value} AS value, n.* {matching} {f"AND ({value}, {later})" if after else ""}
                ORDER BY {sorting} LIMIT %(limit)s
            ) n ON true ORDER BY {sorting}""",
            name=self._name,
            limit=limit + 1,
            **(after._asdict() if after else {}),
            **values,
        )
        notes = [to_note(row) for row in rows[:limit] if row[2] is not None]
        if not notes or len(rows) <= limit:
            return Page(notes, rows[0][0])
        total, last_value, position, *_ = rows[limit - 1]
        return Page(notes, total, Place(last_value, position, notes[-1].id))

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        passes, values = condition(where)
        rows = self._session.rows(
            f"""WITH banded AS MATERIALIZED (
                SELECT *, {band("decay")} AS band FROM (
                    SELECT n.position, n.score, {decay(as_of)} AS decay FROM ebbnote_notes n
                    WHERE n.notebook = {NOTEBOOK} AND {passes} OFFSET 0
                ) matching
            )
            SELECT counted.band, total, n.position, {NOTE}
            FROM (SELECT band, count(*) AS total FROM banded GROUP BY band) counted
            LEFT JOIN LATERAL (
                SELECT * FROM banded WHERE band = counted.band ORDER BY score DESC, decay DESC, position LIMIT %(limit)s
            ) shown ON true
            LEFT JOIN LATERAL (
                SELECT * FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND position = shown.position OFFSET 0
            ) n ON true
            ORDER BY shown.score DESC, shown.decay DESC, shown.position""",
            name=self._name,
            limit=limit,
            **values,
        )
        totals = {row[0]: row[1] for row in rows}
        return {
            status: Page([to_note(row) for row in rows if row[0] == status and row[2]], totals.get(status, 0))
            for status in STATUSES
        }


def each_by_id(ids: str) -> str:
    """OFFSET 0 keeps the look-ups apart. Joined as the planner likes, they may read all of a large notebook."""
    return f"""unnest({ids}::text[]) wanted, LATERAL (
        SELECT * FROM ebbnote_notes WHERE id = wanted COLLATE "C" AND notebook = {NOTEBOOK} OFFSET 0) n"""
