"""Which notes a read is about. A store turns `Filter.conditions` into its own terms, and adds no rule."""

from collections.abc import Callable
from datetime import date, datetime, tzinfo
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import Struct
from msgspec.structs import fields, replace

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


class Condition(NamedTuple):
    attribute: str
    test: Test
    wanted: Any


class Filter(Struct, frozen=True, kw_only=True, dict=True):
    """Every condition that is set must hold. Bounds are inclusive. The default is every live note.

    A field's annotation names the attribute of a note that it tests, and the test.
    """

    archived: Annotated[bool | None, "archived", "is"] = False
    tags: Annotated[tuple[str, ...], "tags", "has all"] = ()
    category: Annotated[Category | None, "category", "is"] = None
    kinds: Annotated[frozenset[Kind] | None, "kind", "among"] = None
    pinned: Annotated[bool | None, "pinned", "is"] = None
    source: Annotated[str | None, "source", "is"] = None
    meta: Annotated[tuple[str, ...], "meta_pairs", "has all"] = ()  # each as "key:value"
    project: Annotated[str | None, "projects", "none or has"] = None
    exclude: Annotated[frozenset[str] | None, "id", "not among"] = None
    since: Annotated[datetime | None, "created", "at least"] = None
    until: Annotated[datetime | None, "created", "at most"] = None
    begins_by: Annotated[date | None, "about", "at most"] = None
    ends_from: Annotated[date | None, "last_day", "at least"] = None
    min_score: Annotated[float | None, "score", "at least"] = None
    max_score: Annotated[float | None, "score", "at most"] = None
    min_core: Annotated[float | None, "core", "at least"] = None
    is_classified: Annotated[bool | None, "is_classified", "is"] = None
    stated_since: Annotated[datetime | None, "last_stated", "at least"] = None
    reviewed_until: Annotated[datetime | None, "last_reviewed", "at most"] = None
    replaced_by: Annotated[frozenset[str] | None, "replaced_by", "among"] = None
    doubted_by: Annotated[frozenset[str] | None, "doubted_by", "among"] = None
    repeated_as: Annotated[frozenset[str] | None, "repeated_as", "has any"] = None
    min_doubt: Annotated[float | None, "doubt_likelihood", "at least"] = None
    doubted_since: Annotated[datetime | None, "doubt_stated", "at least"] = None
    band: tuple[Status, AsOf] | None = None  # the status that a note has then. It is not among the `conditions`.

    @cached_property
    def conditions(self) -> list[Condition]:
        every = (Condition(attribute, test, getattr(self, name)) for name, (attribute, test) in _MEANINGS.items())
        return [condition for condition in every if condition.wanted not in (None, ())]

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


_MEANINGS = {field.name: get_args(field.type)[1:] for field in fields(Filter) if field.name != "band"}
EVERY_NOTE = Filter(archived=None)
UNCLASSIFIED = Filter(archived=None, is_classified=False)
