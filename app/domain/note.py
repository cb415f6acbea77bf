"""A note, what makes one valid, and how it changes."""

import hashlib
import json
import math
import re
import secrets
import string
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from .times import YEARS, whole_second
from .unicode import normalized

Category = Literal["project", "tech", "person", "event", "general"]
Kind = Literal["lasting", "plan", "passing"]
Inferred = Literal["kind", "about", "tags"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
KINDS: tuple[Kind, ...] = get_args(Kind)

DEFAULT_SCORE = 0.5
REVIEW_GAIN = 1.5
MAX_STABILITY = 36_500.0
MAX_REVIEW_COUNT = 2**31 - 1

MAX_TEXT = 20_000
MAX_SOURCE = 500
MAX_TAGS = 32
MAX_TAG = 64
MAX_METADATA = 2048  # bytes of JSON
CAPTURED, PROJECT = "captured", "project:"  # a tag, and the start of one
MAX_PROJECT = MAX_TAG - len(PROJECT)
NO_PROJECT = "(none)"  # as a filter, it keeps only what has no project
# The least and the most of each number in a note. Decoding a note checks them.
RANGES: dict[str, tuple[float, float]] = {
    "score": (0, 1),
    "review_count": (0, MAX_REVIEW_COUNT),
    "stability": (math.ulp(0), MAX_STABILITY),
    "stated_ms": (0, 999),
}

# Safe as one segment of a URL, which "." and ".." are not.
ID = re.compile(r"(?!\.\.?$)[A-Za-z0-9._~-]{1,128}")
_ALPHABET = string.ascii_lowercase + string.digits
_MOST_SOURCES = 50  # the most that a note keeps in `repeated_as`


def _range(field: str) -> Meta:
    return Meta(ge=RANGES[field][0], le=RANGES[field][1])


class Doubt(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """A newer note probably makes the one that has this untrue, or only restates it."""

    by: str
    likelihood: Annotated[float, Meta(ge=0, le=1)]
    stated: datetime | None = None  # when the newer note was stated. None if it came by an import.


class Note(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, gc=False):
    """The fields, in this order, are a line of the notebook file."""

    id: str
    text: str
    original: str | None = None
    tags: tuple[str, ...] = ()
    score: Annotated[float, _range("score")] = DEFAULT_SCORE
    category: Category = "general"
    source: str = ""
    created: datetime
    last_stated: datetime
    last_reviewed: datetime
    review_count: Annotated[int, _range("review_count")] = 0
    stability: Annotated[float, _range("stability")] = 1.0
    pinned: bool = False
    archived: bool = False
    replaced_by: str | None = None
    # Times are whole seconds, yet an agent can state a fact and correct it within one. This keeps their order.
    stated_ms: Annotated[int, _range("stated_ms")] = 0
    # The defaults from here on are what a line of format 1 means.
    kind: Kind = "lasting"
    about: date | None = None
    ends: date | None = None
    metadata: dict[str, Any] = {}
    inferred: tuple[Inferred, ...] = ("kind", "about")  # the fields that no caller gave. `ends` goes with `about`.
    core: Annotated[float, Meta(ge=0, le=1)] | None = None  # how surely it belongs in a briefing; None until classified
    doubt: Doubt | None = None
    confirmed: datetime | None = None  # when the user last said that it holds. Earlier notes cannot doubt it.
    repeated_as: tuple[str, ...] = ()  # the ids that it would have had from the other sources that said it

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.text,) if self.original is None else (self.text, self.original)

    @property
    def stated_at(self) -> tuple[datetime, int]:
        return self.last_stated, self.stated_ms

    @property
    def last_day(self) -> date | None:
        return self.ends or self.about

    @property
    def is_classified(self) -> bool:
        return self.core is not None

    @property
    def projects(self) -> list[str]:
        return [tag.removeprefix(PROJECT) for tag in self.tags if tag.startswith(PROJECT)]

    @property
    def meta_pairs(self) -> list[str]:
        """As the `meta` filter names them. A value that is not a string is written as JSON."""
        return [f"{key}:{value if isinstance(value, str) else to_json(value)}" for key, value in self.metadata.items()]

    @property
    def doubted_by(self) -> str | None:
        return self.doubt.by if self.doubt else None

    @property
    def doubt_likelihood(self) -> float | None:
        return self.doubt.likelihood if self.doubt else None

    @property
    def doubt_stated(self) -> datetime | None:
        return self.doubt.stated if self.doubt else None


def to_json(value: object) -> str:
    """Raises ValueError, TypeError or RecursionError for what JSON cannot hold."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def checked_metadata(value: object) -> dict[str, Any]:
    """The value as it will be stored. Raises ValueError or RecursionError unless a note can hold it."""
    try:
        written = to_json(value).encode()
    except TypeError:
        raise ValueError from None
    is_too_deep = re.search(rb"[\]}]{64}", written)  # a reader's stack could run out
    if not isinstance(value, dict) or len(written) > MAX_METADATA or is_too_deep or has_nul(written):
        raise ValueError
    return dict(json.loads(written))


def has_nul(written: bytes) -> bool:
    return b"\\u0000" in written and b"\\u0000" in written.replace(b"\\\\", b"")


def is_valid(note: Note) -> bool:
    """Whether a decoded note keeps the rules that its fields' types do not express. A start asks this of every note."""
    return (
        note.created.tzinfo is note.last_stated.tzinfo is note.last_reviewed.tzinfo is UTC
        and note.created.microsecond == note.last_stated.microsecond == note.last_reviewed.microsecond == 0
        and bool(ID.fullmatch(note.id) and note.text.strip())
        and len(set(filter(_is_clean, note.tags))) == len(note.tags)
        and (note.last_day is None or are_days_valid(note.about, note.ends))
        and (note.confirmed is None or note.confirmed.tzinfo is UTC)
        and (note.doubt_stated is None or note.doubt_stated.tzinfo is UTC)
    )


def are_days_valid(about: date | None, ends: date | None) -> bool:
    return about is not None and about.year in YEARS and about <= (ends or about) and (ends or about).year in YEARS


def new_id() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(8))


def derived_id(seed: str) -> str:
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in hashlib.blake2b(seed.encode(), digest_size=8).digest())


def new_note(text: str, at: datetime, stability: float) -> Note:
    second = whole_second(at)
    return Note(
        id=new_id(),
        text=text,
        created=second,
        last_stated=second,
        last_reviewed=second,
        stability=stability,
        stated_ms=at.microsecond // 1000,
    )


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Lower case, no blanks and no repeats, in the order given."""
    spaced = (" ".join(tag.lower().split()) for tag in tags)
    # Not `normalized`, which may add a character each time. Composing cannot bring a longer tag within the limit.
    cleaned = (unicodedata.normalize("NFC", tag) if len(tag) <= 4 * MAX_TAG else tag for tag in spaced)
    return tuple(dict.fromkeys(tag for tag in cleaned if tag))


@lru_cache(maxsize=4096)
def _is_clean(tag: str) -> bool:
    return clean_tags([tag]) == (tag,)


def split_tags(text: str) -> list[object]:
    """Tags written as "a, b", or as a JSON list. Raises ValueError or RecursionError if that list is broken."""
    return list(json.loads(text) if text.lstrip().startswith("[") else text.split(","))


def reviewed(note: Note, now: datetime, once_in: timedelta = timedelta(0)) -> Note:
    if note.review_count and abs(now - note.last_reviewed) < once_in:
        return note
    return replace(
        note,
        last_reviewed=whole_second(now),
        review_count=min(note.review_count + 1, MAX_REVIEW_COUNT),
        stability=min(note.stability * REVIEW_GAIN, MAX_STABILITY),
    )


def settled(note: Note, now: datetime) -> Note:
    """The note with its doubt closed: it holds, and so does the note that put it in doubt."""
    return replace(note, doubt=None, confirmed=whole_second(max(now, note.doubt_stated or now))) if note.doubt else note


def archived(note: Note) -> Note:
    return replace(note, archived=True, doubt=None)


def restored(note: Note, now: datetime) -> Note:
    """A replaced note then holds beside its successor, so no later comparison may put it in doubt again."""
    confirmed = whole_second(now) if note.replaced_by else note.confirmed
    return replace(note, archived=False, replaced_by=None, confirmed=confirmed)


def stated(note: Note, at: datetime) -> Note:
    """Move `last_stated` forward to `at`, and never back."""
    second, ms = max((whole_second(at), at.microsecond // 1000), note.stated_at)
    return replace(note, last_stated=second, stated_ms=ms)


def repeated(note: Note, at: datetime) -> Note:
    """Count as a review once a day at most, or an agent that posts back what it recalls would make junk immortal."""
    second = whole_second(at)
    if second.date() > note.last_reviewed.date():
        note = reviewed(note, second)
    return stated(replace(note, last_reviewed=max(second, note.last_reviewed)), at)


def as_given(note: Note, field: Inferred) -> Note:
    """The field keeps its present value, and is not inferred again."""
    return replace(note, inferred=tuple(name for name in note.inferred if name != field))


def in_project(note: Note, project: str | None) -> Note:
    """The project's tag goes first, so that it is never the one that the limit on tags drops."""
    if project is None or project in note.projects:
        return note
    return replace(note, tags=(PROJECT + project, *note.tags)[:MAX_TAGS])


def also_said_as(note: Note, id: str) -> Note:
    if id in (note.id, *note.repeated_as):
        return note
    return replace(note, repeated_as=(*note.repeated_as, id)[-_MOST_SOURCES:])


def repeat_key(text: str) -> str:
    """What two texts share when they differ only in spacing, Unicode form, the first letter's case or a full stop."""
    key = " ".join(normalized("NFC", text).split())
    if key.endswith((".", "。")) and not key.endswith(".."):
        key = key[:-1].rstrip()
    return key[:1].lower() + key[1:]


def repeat_keys(note: Note) -> set[str]:
    return {repeat_key(wording) for wording in note.wordings}


def same_occasion(note: Note, category: Category | None, at: datetime, about: date | None, zone: tzinfo) -> bool:
    """Whether equal words, told at `at` and for the day `about`, repeat this note.

    "Went for a run" on another day is another run, and "Dentist tomorrow" another appointment.
    """
    if about and note.about and about != note.about:
        return False
    return (
        "event" not in (note.category, category) or note.created.astimezone(zone).date() == at.astimezone(zone).date()
    )
