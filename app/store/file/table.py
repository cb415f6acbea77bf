"""What filters and orders ask of each note, in numeric columns, so that no note need be decoded to answer them."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime
from functools import reduce
from operator import and_, attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...domain import curve
from ...domain.curve import AsOf, Status
from ...domain.filters import Condition, Filter
from ...domain.note import CATEGORIES, KINDS, Note, repeat_keys
from ...language.words import searched_text
from .. import Order
from .columns import Arrays, Column
from .contents import Contents, batches, unpack
from .listing import ORDERS
from .vectors import wording_key

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Numbers = NDArray[Any]
# For a batch of notes: each column's values, and for a sparse column the place in the batch of each value's note.
Entries = tuple[int, dict[str, Numbers], dict[str, list[int]]]

# A value for every row. None is NaN, which passes no test.
_DENSE = {
    **dict.fromkeys(["exists", "archived", "pinned", "is_classified", "is_ascii"], "?"),
    **dict.fromkeys(["kind", "category"], "i1"),
    **dict.fromkeys(["source", "wording_key"], "i8"),
    **dict.fromkeys(["created", "last_stated", "last_reviewed", "score", "core", "stability"], "f8"),
}
# Values beside their rows, for what most notes lack and what a note has several of.
_SEVERAL = ("tags", "projects", "meta_pairs", "repeated_as", "repeat_keys")
_SPARSE = {
    **dict.fromkeys(["about", "last_day", "doubt_likelihood", "doubt_stated"], "f8"),
    **dict.fromkeys(["replaced_by", "doubted_by", *_SEVERAL], "i8"),
}
COLUMNS = _DENSE | _SPARSE
_DERIVED: dict[str, Callable[[Note], object]] = {
    "exists": lambda note: True,
    "is_ascii": lambda note: searched_text(note).isascii(),
    "wording_key": wording_key,
    "repeat_keys": repeat_keys,
}
_CODES = {name: code for code, name in enumerate(("", *KINDS, *CATEGORIES))}
_EPOCH_DAY = date(1970, 1, 1).toordinal()


def _code(text: str) -> int:
    if text in _CODES:
        return _CODES[text]
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)


_TO_NUMBER: dict[type, Callable[[Any], float]] = {str: _code, datetime: datetime.timestamp, date: date.toordinal}


def _numbers(values: Collection[Any]) -> list[Any]:
    convert = _TO_NUMBER.get(type(next(iter(values), None)))
    return list(map(convert, values) if convert else values)


class Table:
    """It answers as `listing.Listing` does."""

    def __init__(self, contents: Contents, cached: Arrays, stale: Sequence[int]) -> None:
        """`cached` is the `arrays` of an earlier table, which knew all rows as they are but for the `stale`."""
        self._contents = contents
        self.columns = {name: Column(dtype) for name, dtype in COLUMNS.items()}
        self._owners = {name: Column(np.int32) for name in _SPARSE}
        self._decays: tuple[AsOf, Numbers] | None = None  # one reply may ask for them several times
        for column, values in zip((*self.columns.values(), *self._owners.values()), cached, strict=False):
            column.extend(values)
        self.put(stale, self.entries(contents.packed[row] for row in stale))

    def __getitem__(self, name: str) -> Numbers:
        return self.columns[name].values

    def arrays(self) -> Arrays:
        return [column.values for column in (*self.columns.values(), *self._owners.values())]

    @staticmethod
    def entries(packed: Iterable[bytes]) -> Iterable[Entries]:
        """The slow part of a put, which needs no lock."""
        for batch in batches(packed, len):
            notes, columns, places = list(map(unpack, batch)), {}, {}
            for name, dtype in COLUMNS.items():
                values: list[Any] = list(map(_DERIVED.get(name) or attrgetter(name), notes))
                if name in _SPARSE:
                    each = values if name in _SEVERAL else [() if value is None else (value,) for value in values]
                    places[name] = [place for place, several in enumerate(each) for _ in several]
                    values = [value for several in each for value in several]
                if values:
                    columns[name] = np.array(_numbers(values), dtype)
            yield len(notes), columns, places

    def put(self, rows: Sequence[int], entries: Iterable[Entries]) -> None:
        known, rest = len(self["exists"]), np.array(rows, np.intp)
        for name in _DENSE:
            self.columns[name].pad(len(self._contents.packed), 0)
        self.delete(rest[rest < known])
        for count, columns, places in entries:
            batch, rest = rest[:count], rest[count:]
            for name, values in columns.items():
                if name in _DENSE:
                    self[name][batch] = values
                else:
                    self.columns[name].extend(values)
                    self._owners[name].extend(batch[places[name]])

    def delete(self, rows: Rows | list[int]) -> None:
        self._decays = None
        if len(rows):
            for name in ("exists", "source"):
                self[name][rows] = 0
            is_gone = self._mask(rows)
            for name, owners in self._owners.items():
                if (gone := is_gone[owners.values]).any():
                    owners.keep(~gone)
                    self.columns[name].keep(~gone)

    def matching(self, where: Filter) -> Mask:
        chosen = self["exists"].copy()
        for condition in where.conditions:
            chosen &= self._passing(condition)
        if where.band:
            chosen &= self._bands(where.band[1])[where.band[0]]
        return chosen

    def rows(self, where: Filter) -> list[int]:
        return list(np.flatnonzero(self.matching(where)).tolist())

    def projects(self) -> dict[str, int]:
        owners = self._owners["projects"].values
        is_live = ~self["archived"][owners]
        codes, firsts, counts = np.unique(self["projects"][is_live], return_index=True, return_counts=True)
        names = {_code(name): name for row in owners[is_live][firsts] for name in self._contents.at(row).projects}
        return {names[code]: count for code, count in zip(codes.tolist(), counts.tolist(), strict=True)}

    def repeating(self, keys: Collection[str]) -> list[int]:
        return list(np.flatnonzero(self._passing(Condition("repeat_keys", "among", keys))).tolist())

    def page(
        self, where: Filter, order: Order, as_of: AsOf, count: int, after: tuple[float, int] | None
    ) -> tuple[list[tuple[float, int]], int]:
        rows = np.flatnonzero(self.matching(where))
        total, (name, sign, direction) = len(rows), ORDERS[order]
        if not (count and total):
            return [], total
        values = self._decay(as_of) if name == "decay" else self._spread(name)
        values = -values if sign < 0 else values
        if after:
            own = values[rows]
            rows = rows[(own < after[0]) | (own == after[0]) & (direction * rows > direction * after[1])]
        first = _first(rows[::direction], [values], count)
        return list(zip(values[first].tolist(), first.tolist(), strict=True)), total

    def bands(self, where: Filter, as_of: AsOf, count: int) -> dict[Status, tuple[list[int], int]]:
        chosen, keys = self.matching(where), [self["score"], self._decay(as_of)]
        members = {band: np.flatnonzero(chosen & mask) for band, mask in self._bands(as_of).items()}
        return {band: (_first(rows, keys, count).tolist(), len(rows)) for band, rows in members.items()}

    def _passing(self, condition: Condition) -> Mask:
        name, test, wanted = condition
        if test == "not among":  # only ids are tested so
            return ~self._mask([row for id in wanted if (row := self._contents.rows.get(id)) is not None])
        if test == "has all":
            return reduce(and_, (self._passing(Condition(name, "is", one)) for one in wanted))
        if test == "none or has":
            return ~self._mask(self._owners[name].values) | self._passing(Condition(name, "is", wanted))
        if test in ("among", "has any"):
            passes = np.isin(self[name], np.array(_numbers(wanted), self[name].dtype), kind="sort")
        else:
            compare = {"is": np.equal, "at least": np.greater_equal, "at most": np.less_equal}[test]
            passes = compare(self[name], *_numbers([wanted]))
        return passes if name in _DENSE else self._mask(self._owners[name].values[passes])

    def _mask(self, rows: Numbers | list[int]) -> Mask:
        mask = np.zeros_like(self["exists"])
        mask[rows] = True
        return mask

    def _spread(self, name: str) -> Numbers:
        """A value for every row, with 0 for none."""
        if name in _DENSE:
            return np.fmax(self[name], 0) if name == "core" else self[name]
        values = np.zeros(len(self["exists"]))
        values[self._owners[name].values] = self[name]
        return values

    def _decay(self, as_of: AsOf) -> Numbers:
        """`curve.decay` of every row."""
        if (known := self._decays) is None or known[0] != as_of:
            now, stability = as_of.now.timestamp(), np.maximum(self["stability"], curve.LEAST_STABILITY)
            seconds = now - self["last_reviewed"]
            if as_of.is_adaptive:
                dated = self._owners["last_day"].values
                is_plan = self["kind"][dated] == _CODES["plan"]
                plans, is_short_lived = dated[is_plan], self["kind"] == _CODES["passing"]
                ended = (self["last_day"][is_plan] + 1 - _EPOCH_DAY) * curve.DAY - as_of.utc_offset.total_seconds()
                seconds[plans], is_short_lived[plans] = np.minimum(seconds[plans], now - ended), True
                stability *= np.where(is_short_lived, curve.PASSING_GAIN, float(curve.LASTING_GAIN))
            np.maximum(seconds, 0, out=seconds)
            seconds /= curve.DAY
            seconds /= stability
            seconds[self["pinned"]] = 0
            known = self._decays = as_of, seconds
        return known[1]

    def _bands(self, as_of: AsOf) -> dict[Status, Mask]:
        decay = self._decay(as_of)
        active, fading = decay <= -np.log(curve.ACTIVE_FROM), decay > -np.log(curve.DECAYING_FROM)
        return {"active": active, "decaying": ~(active | fading), "fading": fading}


def _first(rows: Rows, keys: Sequence[Numbers], count: int) -> Rows:
    """The first `count` by each key in turn, falling, and then in the order given. It sorts only those."""
    if not (keys and count):
        return rows[:count]
    if len(rows) <= count:
        return rows[np.lexsort([-key[rows] for key in reversed(keys)])]
    values = keys[0][rows]
    # The last of the first `count` is at least as high as that of a sample, which rules most rows out at little cost.
    sample = values[:: max(len(values) // (64 * count), 1)]
    floor = np.partition(sample, -count)[-count]
    above = _first(rows[np.flatnonzero(values > floor)], keys, count)
    if len(above) == count:
        return above
    return np.concatenate([above, _first(rows[np.flatnonzero(values == floor)], keys[1:], count - len(above))])
