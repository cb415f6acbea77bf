"""Arrays that grow at the end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Arrays = list[NDArray[Any]]


class Column:
    """`values` is what was added. The spare room behind it costs no memory until it is written."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._room: NDArray[Any] = np.empty(0, dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, more: NDArray[Any] | list[int]) -> None:
        self.pad(len(self.values) + len(more), more)

    def pad(self, length: int, value: ArrayLike) -> None:
        if length > (start := len(self.values)):
            if length > len(self._room):
                self._room = np.empty(length + length // 2, self._room.dtype)
                self._room[:start] = self.values
            self._room[start:length] = value
            self.values = self._room[:length]

    def keep(self, mask: NDArray[np.bool_]) -> None:
        kept = self.values[mask]
        self.values = self._room[: len(kept)]
        self.values[:] = kept
