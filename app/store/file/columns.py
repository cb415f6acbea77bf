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

    def extend(self, more: ArrayLike) -> None:
        added = np.asarray(more, self._room.dtype)
        start, end = len(self), len(self) + len(added)
        if end > len(self._room):
            self._room = np.empty(end + end // 2, self._room.dtype)
            self._room[:start] = self.values
        self._room[start:end] = added
        self.values = self._room[:end]

    def keep(self, mask: NDArray[np.bool_]) -> None:
        kept = self.values[mask]
        self.values = self._room[: len(kept)]
        self.values[:] = kept

    def pad(self, length: int, value: int) -> None:
        if length > len(self):
            self.extend(np.full(length - len(self), value))
