"""Cutting a long run of work into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: Callable[[T], int], most_items: int, most_size: int) -> Iterator[list[T]]:
    """A batch ends when it is full, or with the item that takes it past `most_size`."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) == most_items or total > most_size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
