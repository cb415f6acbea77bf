"""The word index: for each term, the notes that hold it, with all that BM25 needs to know about them."""

import struct
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats
from ...search.candidates import saturated
from .rows import NOTEBOOK
from .session import Rows, Session, Statement, array, bytea

_BLOCK = 1024
_ENTRY = struct.Struct("<iHH")
_ENTRIES = np.dtype([("position", "<i4"), ("count", "<u2"), ("length", "<u2")])
_MOST = 2**16 - 1


def count_holders(name: str, terms: Sequence[int]) -> Statement:
    return _for_each(f"coalesce(sum(length(entries)), 0) / {_ENTRY.size}", name, terms)


def read_entries(name: str, terms: Sequence[int]) -> Statement:
    return _for_each("coalesce(string_agg(entries, ''), '')", name, terms)


def _for_each(aggregate: str, name: str, terms: Sequence[int]) -> Statement:
    return Statement(
        f"""SELECT (SELECT {aggregate} FROM ebbnote_postings WHERE notebook = {NOTEBOOK} AND term = wanted.term)
        FROM unnest(%(terms)s::int[]) WITH ORDINALITY wanted (term, place) ORDER BY place""",
        {"name": name, "terms": array(terms)},
    )


def scores(weights: Floats | None, mean_length: float, rows: Rows) -> tuple[NDArray[np.intp], Floats]:
    """From the rows of `read_entries`: the positions that hold any term, rising, and the BM25 score of each."""
    entries = np.frombuffer(b"".join(data for (data,) in rows), _ENTRIES)
    if weights is None or not len(entries):
        return np.empty(0, np.intp), np.empty(0, np.float32)
    idf = np.repeat(weights, [len(data) // _ENTRY.size for (data,) in rows])
    worth = saturated(entries["count"].astype(np.float32), entries["length"].astype(np.float32), mean_length)
    first = int(entries["position"].min())
    summed = np.bincount(entries["position"] - first, idf * worth)
    places = np.flatnonzero(summed > 0)
    return places + first, summed[places].astype(np.float32)


class Changes:
    """Gathered, so that each row is written once."""

    def __init__(self) -> None:
        self._added: defaultdict[tuple[int, int], bytes] = defaultdict(bytes)  # by term and block
        self._stale: set[tuple[int, int]] = set()
        self._removed: set[int] = set()
        self.length = 0  # the terms added, less those removed

    def add(self, position: int, terms: Sequence[int]) -> None:
        block, length = position // _BLOCK, min(len(terms), _MOST)
        for term, count in Counter(terms).items():
            self._added[term, block] += _ENTRY.pack(position, min(count, _MOST), length)
        self.length += len(terms)

    def remove(self, position: int, terms: Sequence[int]) -> None:
        self._stale.update((term, position // _BLOCK) for term in terms)
        self._removed.add(position)
        self.length -= len(terms)

    def write(self, session: Session, notebook: int) -> None:
        if self._stale:
            self._take_out_stale(session, notebook)
        session.insert(
            "ebbnote_postings",
            (
                {"notebook": notebook, "term": term, "block": block, "entries": bytea(entries)}
                for (term, block), entries in sorted(self._added.items())
            ),
            "ON CONFLICT (notebook, term, block) DO UPDATE SET entries = ebbnote_postings.entries || excluded.entries",
        )

    def _take_out_stale(self, session: Session, notebook: int) -> None:
        terms, blocks = zip(*self._stale, strict=True)
        rows = session.rows(
            """DELETE FROM ebbnote_postings WHERE ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM ebbnote_postings
                    WHERE notebook = (SELECT %(notebook)s::int) AND term = s.term AND block = s.block)
                FROM unnest(%(terms)s::int[], %(blocks)s::int[]) s (term, block)
            )) RETURNING term, block, entries""",
            notebook=notebook,
            terms=array(terms),
            blocks=array(blocks),
        )
        for term, block, entries in rows:
            if kept := [entry for entry in _ENTRY.iter_unpack(entries) if entry[0] not in self._removed]:
                self._added[term, block] += b"".join(_ENTRY.pack(*entry) for entry in kept)
