"""What the service needs from a store. tests/store/test_store.py holds every store to it.

A read begun after a commit sees it, from any process. A notebook that does not exist reads as empty, and no read
creates it. Failures are Unavailable, Damaged or DiskFull.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from ..domain.curve import AsOf, NotebookSettings, Status
from ..domain.filters import Filter
from ..domain.lazy import Lazy
from ..domain.note import Note, repeat_keys
from .conversations import Conversations

if TYPE_CHECKING:  # numpy takes longer to import than most commands take to run
    from ..embedding.vectors import Passage
    from ..search.candidates import Candidate, Probe, Statistics

# weakest: by `decay` at the given time, falling, then in the order of writing.
# newest: by `created`, falling, then against the order of writing.
# score, core, doubt: by that value or likelihood, falling, with none as 0; then against the order of writing.
# soonest: by `about`, rising, then in the order of writing. Only for notes that have one.
Order = Literal["weakest", "newest", "score", "core", "doubt", "soonest"]

NEW_CURVE = NotebookSettings().curve
# Seconds that a spent token is remembered past its expiry, while another worker may be using what it just verified.
SPENT_MARGIN = 120


class PageEnd(NamedTuple):
    """Where a page ended. It stays good when that note is changed or forgotten."""

    value: float  # what the order sorts by
    position: int
    id: str


class Page(NamedTuple):
    notes: Lazy[Note]
    total: int  # all that match the filter, on every page
    next: PageEnd | None = None


class Count(NamedTuple):
    live: int
    archived: int


class Reader(Protocol):
    def settings(self) -> NotebookSettings | None:
        """None for a notebook that does not exist."""

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        """The notes among `ids` that exist. Any string may be asked for."""

    def scan(self, where: Filter) -> Iterator[Note]:
        """One consistent view, in the order of writing, without holding all of it in memory."""

    def repeats(self, keys: Collection[str]) -> list[Note]:
        """The live notes that have any of these `repeat_keys`, in the order of writing."""


class Transaction(Reader, Protocol):
    """Excludes the notebook's other writers. Do all reads first: they need not see the puts and deletes."""

    def put(self, note: Note, passages: Sequence[Passage] = ()) -> None:
        """Add a note at the end, or change it in place. A change of wording drops the old passages."""

    def put_settings(self, settings: NotebookSettings) -> None:
        """This makes the notebook, if need be."""

    def delete(self, id: str) -> None:
        """Erase a note, all that was derived from it, and its text in every file that the store wrote."""

    def record_archived(self, notes: Iterable[Note], now: datetime) -> list[str]:
        """Append to the Markdown archive at once, if the store keeps one, so that no crash can leave a note without
        its block. Return warnings."""
        return []


class Notebook(Reader, Protocol):
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> AbstractContextManager[Transaction]:
        """Commit durably when the block ends, all or nothing. An exception from the block commits nothing.

        The block is going to `get` these ids and look for `repeats` of these keys, so a store may read them at once.
        """

    def count(self) -> Count: ...

    def projects(self) -> set[str]:
        """Those that have a live note."""

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: PageEnd | None = None) -> Page: ...

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        """For all three bands, the first `limit` notes by falling score, then as in the order `weakest`."""

    def statistics(self, terms: Sequence[int]) -> Statistics: ...

    def candidates(self, probe: Probe) -> list[Candidate]:
        """Every note that the probe asks for, once, in any order."""

    def count_pending(self) -> int:
        """How many notes, archived ones included, have no passages from the store's model."""

    def pending(self, limit: int) -> list[Note]: ...

    def put_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        """Keep these, except for notes that were reworded or forgotten in the meantime."""

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        """Warnings that name the files in which text that was not theirs has these forgotten notes' words."""
        return []

    def warnings(self) -> list[str]:
        """What earlier calls found that the user should know, such as notes that vanished from the file."""
        return []


class Store(Protocol):
    """Made for one embedding model, or none. It ignores the passages of any other."""

    kind: Literal["file", "postgres"]

    def notebook(self, name: str) -> Notebook: ...

    def conversations(self, name: str) -> Conversations: ...

    def conversation_counts(self) -> dict[str, int]:
        """For each notebook that has any."""

    def notebooks(self) -> Mapping[str, int | None]:
        """The live notes in each notebook that holds any note, in the order of names. None if it cannot be read."""

    def delete(self, name: str) -> int:
        """Erase a whole notebook. Return how many notes it held, archived ones included."""

    def spend(self, id: str, expires: int, now: float) -> bool:
        """Whether this is the first use of a sign-in's code or token. It is remembered until `expires`, a Unix time."""

    def indexing_turn(self, patience: float) -> AbstractContextManager[bool]:
        """Wait up to this long for other processes to leave such a block. Yield whether they did."""

    def close(self) -> None: ...


def confirmed_repeats(notes: Iterable[Note], keys: Collection[str]) -> list[Note]:
    """Stores look repeats up by hash. Keep the notes that are live and really have one of these keys."""
    wanted = set(keys)
    return [note for note in notes if not note.archived and not wanted.isdisjoint(repeat_keys(note))]
