"""Which notes a read is about. A store turns `Filter.conditions` into its own terms, and adds no rule."""

from collections.abc import Callable
from datetime import date, datetime, tzinfo
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from .curve import AsOf, Status, status
from .note import Category, Kind, Note
from .times import moment_of

Test = Literal["is", "at least", "at most", "among", "not among", "has all", "has any", "none or has"]

# Each takes the note's value and the filter's. A note's None passes no test.
_TESTS: dict[Test, Callable[[Any, Any], bool]] = {
    "is": lambda value, wanted: value == wanted,
    "at least": lambda value, wanted: value >= wanted,
    "at most": lambda value, wanted: value <= wanted,
    "among": lambda value, wanted: value in wanted,
    "not among": lambda value, wanted: value not in wanted,
    "has all": lambda values, wanted: all(one in values for one in wanted),
    "has any": lambda values, wanted: not wanted.isdisjoint(values),
    "none or has": lambda values, wanted: not values or wanted in values,
}
# For each field of a filter, the attribute of a note that it tests, and how.
_MEANINGS: dict[str, tuple[str, Test]] = {
    "archived": ("archived", "is"),
    "tags": ("tags", "has all"),
    "category": ("category", "is"),
    "kinds": ("kind", "among"),
    "pinned": ("pinned", "is"),
    "source": ("source", "is"),
    "meta": ("meta_pairs", "has all"),
    "project": ("projects", "none or has"),
    "exclude": ("id", "not among"),
    "since": ("created", "at least"),
    "until": ("created", "at most"),
    "begins_by": ("about", "at most"),
    "begins_from": ("about", "at least"),
    "ends_from": ("last_day", "at least"),
    "min_score": ("score", "at least"),
    "max_score": ("score", "at most"),
    "min_core": ("core", "at least"),
    "is_classified": ("is_classified", "is"),
    "stated_since": ("last_stated", "at least"),
    "reviewed_until": ("last_reviewed", "at most"),
    "replaced_by": ("replaced_by", "among"),
    "doubted_by": ("doubted_by", "among"),
    "repeated_as": ("repeated_as", "has any"),
    "min_doubt": ("doubt_likelihood", "at least"),
    "doubted_since": ("doubt_stated", "at least"),
}


class Condition(NamedTuple):
    attribute: str
    test: Test
    wanted: Any


class Filter(Struct, frozen=True, kw_only=True, dict=True):
    """Every condition that is set must hold. Bounds are inclusive. The default is every live note."""

    archived: bool | None = False
    tags: tuple[str, ...] = ()
    category: Category | None = None
    kinds: frozenset[Kind] | None = None
    pinned: bool | None = None
    source: str | None = None
    meta: tuple[str, ...] = ()  # each as "key:value"
    project: str | None = None
    exclude: frozenset[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    begins_by: date | None = None
    begins_from: date | None = None
    ends_from: date | None = None
    min_score: float | None = None
    max_score: float | None = None
    min_core: float | None = None
    is_classified: bool | None = None
    stated_since: datetime | None = None
    reviewed_until: datetime | None = None
    replaced_by: frozenset[str] | None = None
    doubted_by: frozenset[str] | None = None
    repeated_as: frozenset[str] | None = None
    min_doubt: float | None = None
    doubted_since: datetime | None = None
    band: tuple[Status, AsOf] | None = None  # the status that a note has then. It is not among the `conditions`.

    @cached_property
    def conditions(self) -> list[Condition]:
        given = {name: getattr(self, name) for name in _MEANINGS}
        return [Condition(*_MEANINGS[name], wanted) for name, wanted in given.items() if wanted not in (None, ())]

    def matches(self, note: Note) -> bool:
        for attribute, test, wanted in self.conditions:
            if (value := getattr(note, attribute)) is None or not _TESTS[test](value, wanted):
                return False
        return self.band is None or status(note, self.band[1]) == self.band[0]

    def of_kinds(self, *kinds: Kind) -> "Filter":
        return replace(self, kinds=frozenset(kind for kind in kinds if self.kinds is None or kind in self.kinds))

    def plans(self, first: date, last: date) -> "Filter":
        """The plans that fall on any of these days."""
        return replace(self.of_kinds("plan"), ends_from=first, begins_by=last)


class GivenFilter(NamedTuple):
    """A caller's filters. A bound may be a bare date, which stands for that whole day in the notebook's zone."""

    where: Filter = Filter()
    since: date | None = None
    until: date | None = None

    def in_zone(self, zone: tzinfo) -> Filter:
        since, until = self.since and moment_of(self.since, zone), self.until and moment_of(self.until, zone, end=True)
        return replace(self.where, since=since, until=until)


EVERY_NOTE = Filter(archived=None)
UNCLASSIFIED = Filter(archived=None, is_classified=False)
