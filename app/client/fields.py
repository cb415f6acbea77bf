"""The routes' optional fields, as the types of keyword arguments. A test holds them to the request schemas."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

from ..domain.curve import Curve, Status
from ..domain.note import Category, Kind

Time = date | str | float | None


class Described(TypedDict, total=False):
    tags: Sequence[str] | None
    score: float | None
    category: Category | None
    source: str | None
    pinned: bool | None
    kind: Kind | None
    about: date | str | None
    ends: date | str | None
    metadata: Mapping[str, Any] | None


class Remember(Described, total=False):
    created: Time
    project: str | None
    replaces: str | None
    distill: bool


class Edit(Described, total=False):
    text: str
    original: None


class Capture(TypedDict, total=False):
    created: Time
    source: str | None
    project: str | None
    dry_run: bool
    distill: bool


class Reckoned(TypedDict, total=False):
    now: Time
    tz: str | None


class Filtered(Reckoned, total=False):
    tag: Sequence[str] | None
    category: Category | None
    kind: Kind | None
    pinned: bool | None
    source: str | None
    meta: Sequence[str] | None
    project: str | None
    since: Time
    until: Time
    archived: bool | Literal["false", "true", "any"]


class Brief(Filtered, total=False):
    budget: int | None


class Ask(Brief, total=False):
    top_k: int
    strict: bool
    passages: bool
    exclude: Sequence[str] | None
    review: bool


class ListNotes(Filtered, total=False):
    sort: Literal["weakest", "newest", "score"]
    status: Status | None
    limit: int
    cursor: str | None


class Heartbeat(Reckoned, total=False):
    limit: int
    min_score: float | None


class ChangeSettings(TypedDict, total=False):
    curve: Curve | None
    tz: str | None
    conversation_days: int | None


class Tidy(TypedDict, total=False):
    days: float
    max_score: float
    apply: bool
    now: Time
