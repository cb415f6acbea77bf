"""Notes that are decoded only while they are read. Decoded, those of one large call may take 100 MB."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Lazy(Sequence[T]):
    def __init__(self, stored: list[Any], read: Callable[[Any], T]) -> None:
        self._stored, self._read = stored, read

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, place: Any) -> Any:
        return self._read(self._stored[place])

    def __iter__(self) -> Iterator[T]:
        return map(self._read, self._stored)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def map(self, change: Callable[[T], U]) -> "Lazy[U]":
        return Lazy(self._stored, lambda one: change(self._read(one)))

    def filter(self, is_wanted: Callable[[T], bool]) -> "Lazy[T]":
        return Lazy([one for one in self._stored if is_wanted(self._read(one))], self._read)
