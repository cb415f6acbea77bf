"""Which notes a read is about."""

from datetime import datetime

from msgspec import Struct

from .note import Category, Note, Status, status


class Filter(Struct, frozen=True, kw_only=True):
    """Every condition that is set must hold. Bounds are inclusive. The default is every live note."""

    archived: bool | None = False
    tags: tuple[str, ...] = ()
    category: Category | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_score: float | None = None
    max_score: float | None = None
    reviewed_until: datetime | None = None
    replaced_by: frozenset[str] | None = None
    band: tuple[Status, datetime] | None = None  # the status that a note has at that time

    def matches(self, note: Note) -> bool:
        return (
            (self.archived is None or note.archived == self.archived)
            and (not self.tags or all(tag in note.tags for tag in self.tags))
            and (self.category is None or note.category == self.category)
            and (self.since is None or note.created >= self.since)
            and (self.until is None or note.created <= self.until)
            and (self.min_score is None or note.score >= self.min_score)
            and (self.max_score is None or note.score <= self.max_score)
            and (self.reviewed_until is None or note.last_reviewed <= self.reviewed_until)
            and (self.replaced_by is None or note.replaced_by in self.replaced_by)
            and (self.band is None or status(note, self.band[1]) == self.band[0])
        )


EVERY_NOTE = Filter(archived=None)
