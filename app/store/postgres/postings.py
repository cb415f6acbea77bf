"""The word index: for each term, the notes that hold it, with all that BM25 needs to know about them."""

import struct
from collections import Counter, defaultdict
from collections.abc import Sequence

from ...embedding.vectors import Floats
from ...search.candidates import K1, B
from .pipeline import bind, bytea, integers
from .session import NOTEBOOK, Session

_BLOCK = 1024
_ENTRY = struct.Struct("<iHH")  # a position, the term's count and the note's length
_MOST = 2**16 - 1
# Where each entry starts. Joining the entries to nothing unpacks them once, and not at each look.
_EACH_ENTRY = f"entries || '' AS entries, generate_series(0, length(entries) - 1, {_ENTRY.size}) AS start"


def _uint16(offset: int) -> str:
    return f"(get_byte(entries, start + {offset}) + 256 * get_byte(entries, start + {offset + 1}))"


_POSITION = f"block * {_BLOCK} + {_uint16(0)} % {_BLOCK}"


def holders(terms: Sequence[int]) -> str:
    """A query for one array, which has the number of notes that hold each term."""
    return f"""SELECT (
        SELECT coalesce(sum(length(entries)), 0)::int / {_ENTRY.size} FROM ebbnote_postings
        WHERE notebook = {NOTEBOOK} AND term = wanted.term
    ) FROM unnest({integers(terms)}) WITH ORDINALITY wanted (term, place) ORDER BY place"""


def scores(terms: Sequence[int], idf: Floats, mean_length: float) -> str:
    """A query for the position and `bm25` score of each note that holds a weighted term."""
    weights = bind((idf * (K1 + 1)).tolist())
    worth = f"count / (count + {K1 * (1 - B)}::float8 + {K1 * B / mean_length}::float8 * length)"
    return f"""SELECT position, sum(weight * {worth}) AS score FROM (
            SELECT weight, {_POSITION} AS position, {_uint16(4)} AS count, {_uint16(6)} AS length
            FROM unnest({integers(terms)}, {weights}::float8[]) wanted (term, weight), LATERAL (
                SELECT block, {_EACH_ENTRY} FROM ebbnote_postings WHERE notebook = {NOTEBOOK} AND term = wanted.term
            ) entry WHERE weight > 0 OFFSET 0
        ) held GROUP BY position"""


class PostingChanges:
    """Gathered, so that each row is written once."""

    def __init__(self) -> None:
        self._added: defaultdict[tuple[int, int], bytes] = defaultdict(bytes)  # by term and block
        self._stale: set[tuple[int, int]] = set()
        self._removed: list[int] = []
        self.length = 0  # the terms added, less those removed

    def change(self, position: int, old: Sequence[int], new: Sequence[int]) -> None:
        if old != new:
            self._stale.update((term, position // _BLOCK) for term in old)
            self._removed.append(position)
            for term, count in Counter(new).items():
                self._added[term, position // _BLOCK] += _ENTRY.pack(position, min(count, _MOST), min(len(new), _MOST))
            self.length += len(new) - len(old)

    def write(self, session: Session) -> None:
        if self._stale:
            terms, blocks = map(integers, zip(*self._stale, strict=True))
            session.later(
                f"""WITH taken AS (DELETE FROM ebbnote_postings WHERE ctid = ANY (ARRAY(SELECT (
                    SELECT ctid FROM ebbnote_postings WHERE notebook = {NOTEBOOK} AND term = s.term AND block = s.block
                ) FROM unnest({terms}, {blocks}) s (term, block))) RETURNING *)
                INSERT INTO ebbnote_postings
                SELECT notebook, term, block, string_agg(substr(entries, start + 1, {_ENTRY.size}), '')
                FROM (SELECT notebook, term, block, {_EACH_ENTRY} FROM taken) entry
                WHERE {_POSITION} NOT IN (SELECT unnest({integers(self._removed)})) GROUP BY 1, 2, 3"""
            )
        rows = ({"term": key[0], "block": key[1], "entries": bytea(new)} for key, new in sorted(self._added.items()))
        appending = "DO UPDATE SET entries = ebbnote_postings.entries || excluded.entries"
        session.insert("ebbnote_postings", rows, f"ON CONFLICT (notebook, term, block) {appending}")
