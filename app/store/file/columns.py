"""Arrays that grow at the end. The table and the indexes keep all that they know in these, so a cache can save them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Numbers = NDArray[Any]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


class Column:
    """`values` is what was added. The spare room behind it costs no memory until it is written."""

    def __init__(self, values: Numbers) -> None:
        self.values = self._room = values

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, more: Numbers | list[int]) -> None:
        self.pad(len(self.values) + len(more), more)

    def pad(self, length: int, value: ArrayLike) -> None:
        if length > (start := len(self.values)):
            if length > len(self._room):
                self._room = np.empty(length + length // 2, self._room.dtype)
                self._room[:start] = self.values
            self._room[start:length] = value
            self.values = self._room[:length]

    def keep(self, part: Mask | slice) -> None:
        kept = self.values[part]
        self.values = self._room[: len(kept)]
        self.values[:] = kept


class Columns(dict[str, Column]):
    def named(self, name: str, dtype: DTypeLike) -> Column:
        """It is empty, unless it came from the cache."""
        if name not in self:
            self[name] = Column(np.empty(0, dtype))
        return self[name]
