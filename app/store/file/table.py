"""What filters and orders ask of each note, in numeric columns, so that no note need be decoded to answer them."""

import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ...domain import curve
from ...domain.curve import AsOf, Status
from ...domain.filters import Condition, Filter
from ...domain.note import CATEGORIES, KINDS, Note, repeat_keys
from ...language.words import searched_text
from .. import Order
from .columns import Columns, Mask, Numbers, Rows
from .contents import Contents, batches, unpack
from .listing import ORDERS
from .vectors import text_key, wording_key

# A value for every row. None is NaN, which passes no test.
_DENSE = {
    **dict.fromkeys(["exists", "archived", "pinned", "is_classified", "is_ascii"], "bool"),
    **dict.fromkeys(["kind", "category"], "int8"),
    **dict.fromkeys(["source", "wording_key", "searched_key"], "int64"),
    **dict.fromkeys(["created", "last_stated", "last_reviewed", "score", "core", "stability"], "float64"),
}
# Values beside the rows that own them, for what most notes lack and what a note has several of.
_SEVERAL = ("tags", "projects", "meta_pairs", "repeated_as", "repeat_keys")
_SPARSE = {
    **dict.fromkeys(["about", "last_day", "doubt_likelihood", "doubt_stated"], "float64"),
    **dict.fromkeys(["replaced_by", "doubted_by", *_SEVERAL], "int64"),
}
COLUMNS = _DENSE | _SPARSE
# The columns that are no attribute of a note.
_DERIVED: dict[str, Callable[[Note], object]] = {
    "exists": lambda note: True,
    "is_ascii": lambda note: searched_text(note).isascii(),
    "searched_key": lambda note: text_key(searched_text(note)),
    "wording_key": wording_key,
    "repeat_keys": repeat_keys,
}
_CODES = {name: code for code, name in enumerate(("", *KINDS, *CATEGORIES))}
_TO_NUMBER: dict[type, Callable[[Any], float]] = {
    str: lambda text: _CODES[text] if text in _CODES else text_key(text),
    datetime: datetime.timestamp,
    date: date.toordinal,
}
_COMPARISONS = {"is": np.equal, "at least": np.greater_equal, "at most": np.less_equal}
_EPOCH_DAY = date(1970, 1, 1).toordinal()


class Entries(NamedTuple):
    """What a batch of notes puts in the table."""

    checksums: list[int]
    values: dict[str, Numbers]
    owners: dict[str, list[int]]  # for each value of a sparse column, its note's place in the batch

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> "Entries":
        notes = list(map(unpack, packed))
        entries = cls(list(map(zlib.crc32, packed)), {}, {})
        for name, dtype in COLUMNS.items():
            values: list[Any] = list(map(_DERIVED.get(name, attrgetter(name)), notes))
            if name in _SEVERAL:
                entries.owners[name] = [place for place, several in enumerate(values) for _ in several]
                values = [value for several in values for value in several]
            elif name in _SPARSE:
                entries.owners[name] = [place for place, value in enumerate(values) if value is not None]
                values = [value for value in values if value is not None]
            if values:
                entries.values[name] = np.array(_numbers(values), dtype)
        return entries


class Table:
    """It answers as `listing.Listing` does."""

    def __init__(self, contents: Contents, columns: Columns) -> None:
        """`columns` are empty, or those of an earlier table. The notes that have changed since are put again."""
        self._contents, self.columns = contents, columns
        for name, dtype in COLUMNS.items():
            columns.named(name, dtype)
        self._owners = {name: columns.named(f"{name} owners", np.int32) for name in _SPARSE}
        self._checksums = columns.named("checksums", np.uint32)
        self._decays: tuple[AsOf, Numbers] | None = None  # one reply may ask for them several times
        packed, known = contents.packed, self._checksums.values.data
        stale = [row for row in contents.rows.values() if row >= len(known) or zlib.crc32(packed[row]) != known[row]]
        self.put(stale, self.entries(packed[row] for row in stale))

    def __getitem__(self, name: str) -> Numbers:
        return self.columns[name].values

    @staticmethod
    def entries(packed: Iterable[bytes]) -> Iterable[Entries]:
        """The slow part of a put, which needs no lock."""
        return map(Entries.of, batches(packed, len))

    def put(self, rows: Sequence[int], entries: Iterable[Entries]) -> None:
        self.delete([row for row in rows if row < len(self._checksums)])
        for name in (*_DENSE, "checksums"):
            self.columns[name].pad(len(self._contents.packed), 0)
        rest = np.array(rows, np.intp)
        for checksums, columns, owners in entries:
            batch, rest = rest[: len(checksums)], rest[len(checksums) :]
            self._checksums.values[batch] = checksums
            for name, values in columns.items():
                if name in _DENSE:
                    self[name][batch] = values
                else:
                    self.columns[name].extend(values)
                    self._owners[name].extend(batch[owners[name]])

    def delete(self, rows: list[int]) -> None:
        self._decays = None
        if rows:
            for name in ("exists", "source"):
                self[name][rows] = 0
            is_deleted = self._mask(rows)
            for name, owners in self._owners.items():
                if (is_gone := is_deleted[owners.values]).any():
                    owners.keep(~is_gone)
                    self.columns[name].keep(~is_gone)

    def matching(self, where: Filter) -> Mask:
        chosen = self["exists"].copy()
        for condition in where.conditions:
            chosen &= self._passing(condition)
        if where.band:
            band, as_of = where.band
            chosen &= self._bands(as_of)[band]
        return chosen

    def rows(self, where: Filter) -> list[int]:
        return list(np.flatnonzero(self.matching(where)).tolist())

    def projects(self) -> set[str]:
        owners = self._owners["projects"].values
        is_live = ~self["archived"][owners]
        _, firsts = np.unique(self["projects"][is_live], return_index=True)
        return {name for row in owners[is_live][firsts] for name in self._contents.at(row).projects}

    def repeating(self, keys: Collection[str]) -> list[int]:
        return list(np.flatnonzero(self._passing(Condition("repeat_keys", "among", keys))).tolist())

    def page(
        self, where: Filter, order: Order, as_of: AsOf, count: int, after: tuple[float, int] | None
    ) -> tuple[list[tuple[float, int]], int]:
        rows = np.flatnonzero(self.matching(where))
        total = len(rows)
        if not (count and total):
            return [], total
        name, sign, direction = ORDERS[order]
        values = sign * self._sorted_by(name, as_of)
        if after:
            last_value, last_row = after
            is_later_tie = (values[rows] == last_value) & (direction * rows > direction * last_row)
            rows = rows[(values[rows] < last_value) | is_later_tie]
        first = _first(rows[::direction], [values], count)
        return list(zip(values[first].tolist(), first.tolist(), strict=True)), total

    def bands(self, where: Filter, as_of: AsOf, count: int) -> dict[Status, tuple[list[int], int]]:
        chosen = self.matching(where)
        keys = [self["score"], self._decay(as_of)]
        members = {band: np.flatnonzero(chosen & mask) for band, mask in self._bands(as_of).items()}
        return {band: (_first(rows, keys, count).tolist(), len(rows)) for band, rows in members.items()}

    def _passing(self, condition: Condition) -> Mask:
        name, test, wanted = condition
        if test == "not among":  # only ids are tested so
            rows = self._contents.rows
            return ~self._mask([rows[id] for id in wanted if id in rows])
        if test == "has all":
            return np.asarray(np.all([self._passing(Condition(name, "is", one)) for one in wanted], axis=0))
        if test == "none or has":
            return ~self._mask(self._owners[name].values) | self._passing(Condition(name, "is", wanted))
        if test in ("among", "has any"):
            passes = np.isin(self[name], np.array(_numbers(wanted), self[name].dtype), kind="sort")
        else:
            passes = _COMPARISONS[test](self[name], *_numbers([wanted]))
        return passes if name in _DENSE else self._mask(self._owners[name].values[passes])

    def _mask(self, rows: Numbers | list[int]) -> Mask:
        mask = np.zeros_like(self["exists"])
        mask[rows] = True
        return mask

    def _sorted_by(self, name: str, as_of: AsOf) -> Numbers:
        """A value for every row, with 0 for none."""
        if name == "decay":
            return self._decay(as_of)
        if name in _DENSE:
            return np.fmax(self[name], 0) if name == "core" else self[name]
        values = np.zeros(len(self["exists"]))
        values[self._owners[name].values] = self[name]
        return values

    def _decay(self, as_of: AsOf) -> Numbers:
        """`curve.decay` of every row."""
        if (known := self._decays) and known[0] == as_of:
            return known[1]
        now = as_of.now.timestamp()
        seconds = now - self["last_reviewed"]
        stability = np.maximum(self["stability"], curve.LEAST_STABILITY)
        if as_of.is_adaptive:
            dated = self._owners["last_day"].values
            is_plan = self["kind"][dated] == _CODES["plan"]
            plans = dated[is_plan]
            ended = (self["last_day"][is_plan] + 1 - _EPOCH_DAY) * curve.DAY - as_of.utc_offset.total_seconds()
            seconds[plans] = np.minimum(seconds[plans], now - ended)
            is_short_lived = (self["kind"] == _CODES["passing"]) | self._mask(plans)
            stability *= np.where(is_short_lived, curve.PASSING_GAIN, float(curve.LASTING_GAIN))
        decay = np.maximum(seconds, 0, out=seconds)  # in place, since new arrays of this size are slow to make
        decay /= curve.DAY
        decay /= stability
        decay[self["pinned"]] = 0
        self._decays = as_of, decay
        return np.asarray(decay)

    def _bands(self, as_of: AsOf) -> dict[Status, Mask]:
        decay = self._decay(as_of)
        is_active = decay <= -np.log(curve.ACTIVE_FROM)
        is_fading = decay > -np.log(curve.DECAYING_FROM)
        return {"active": is_active, "decaying": ~(is_active | is_fading), "fading": is_fading}


def _numbers(values: Collection[Any]) -> list[Any]:
    """They are all of one type."""
    convert = _TO_NUMBER.get(type(next(iter(values), None)))
    return list(map(convert, values) if convert else values)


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
    tied = _first(rows[np.flatnonzero(values == floor)], keys[1:], count - len(above))
    return np.concatenate([above, tied])
