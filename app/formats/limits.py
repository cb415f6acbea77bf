"""What one request may import, so that the server stays within its memory. The command has no limits."""

from collections import Counter
from typing import NamedTuple

from ..domain.errors import TooLarge

MIB = 2**20
MOST_RECORDS = 20_000  # in one request, and in one commit


class Limit(NamedTuple):
    most: int
    cause: str


ZIP_ENTRIES = Limit(2000, "The zip holds more than 2,000 files.")
ZIP_EXPANDED = Limit(64 * MIB, "The zip expands to more than 64 MiB.")
# Parsed, either amount takes about 30 MB at worst.
RECORD_SIZE = Limit(4 * MIB, "Line {}: this record is too large for one request.")
RECORD_VALUES = Limit(150_000, RECORD_SIZE.cause)
# What the notes may take as strings, as stored and as indexed. That is room for the largest body with an emoji in each
# note, which makes its string four times as large. But a small file can also make large notes, by opening each with
# one long name.
MEMORY = Limit(108 * MIB, "These notes need more memory than one request may take.")
PROMPTS = Limit(4_000_000, "The user's messages are over 4,000,000 characters, the limit for one request.")
_LINES_A_NOTE = 25


class Limits:
    """Shared by all the files of an import. Without `max_notes`, none applies."""

    def __init__(self, max_notes: int | None) -> None:
        self.apply = max_notes is not None
        most = max_notes or 0
        self.records = Limit(most, f"The file holds more than {most:,} notes, the limit for one request.")
        self.lines = Limit(max(most * _LINES_A_NOTE, 1000), "The file has too many lines for one request.")
        self._used: Counter[Limit] = Counter()

    def check(self, limit: Limit, amount: int, place: int = 0) -> None:
        if self.apply and amount > limit.most:
            raise TooLarge(f"{limit.cause.format(place)} Split the file, or use `ebbnote import`, which has no limit.")

    def use(self, limit: Limit, amount: int = 1) -> None:
        """Add to the total of the whole import, and check that."""
        if self.apply:
            self._used[limit] += amount
            self.check(limit, self._used[limit])


NO_LIMITS = Limits(None)
