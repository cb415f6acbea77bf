"""A note and the rules of its life. Nothing here reads a clock or a disk: time is an argument."""

import json
import math
import re
import secrets
import string
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from .times import whole_second
from .unicode import normalized

Category = Literal["project", "tech", "person", "event", "general"]
Status = Literal["active", "decaying", "fading"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
STATUSES: tuple[Status, ...] = get_args(Status)

DEFAULT_SCORE = 0.5
ACTIVE_FROM = 0.7
DECAYING_FROM = 0.3
REVIEW_GAIN = 1.5
MAX_STABILITY = 36_500.0
LEAST_STABILITY = 1e-200  # dividing by less could overflow
MAX_REVIEW_COUNT = 2**31 - 1
DAY = 86_400

MAX_TEXT = 20_000
MAX_SOURCE = 500
MAX_TAGS = 32
MAX_TAG = 64
# The least and the most of each number in a note. Decoding a note checks them.
RANGES: dict[str, tuple[float, float]] = {
    "score": (0, 1),
    "review_count": (0, MAX_REVIEW_COUNT),
    "stability": (math.ulp(0), MAX_STABILITY),
    "stated_ms": (0, 999),
}

# Safe as one segment of a URL, which "." and ".." are not.
ID = re.compile(r"(?!\.\.?$)[A-Za-z0-9._~-]{1,128}")


def _range(field: str) -> Meta:
    return Meta(ge=RANGES[field][0], le=RANGES[field][1])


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

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.text,) if self.original is None else (self.text, self.original)


def is_valid(note: Note) -> bool:
    """Whether a decoded note keeps the rules that its fields' types do not express. A start asks this of every note."""
    return (
        note.created.tzinfo is note.last_stated.tzinfo is note.last_reviewed.tzinfo is UTC
        and note.created.microsecond == note.last_stated.microsecond == note.last_reviewed.microsecond == 0
        and bool(ID.fullmatch(note.id) and note.text.strip())
        and len(set(filter(_is_clean, note.tags))) == len(note.tags)
    )


def new_id() -> str:
    return "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(8))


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


def decay(note: Note, now: datetime) -> float:
    """The curve's exponent. It still tells old notes apart when their strengths have rounded to zero."""
    if note.pinned:
        return 0.0
    # A machine that wakes from suspension may believe for a while that it is earlier than the last review.
    return max(0.0, (now - note.last_reviewed).total_seconds()) / DAY / max(note.stability, LEAST_STABILITY)


def strength(note: Note, now: datetime) -> float:
    return math.exp(-decay(note, now))


def status(note: Note, now: datetime) -> Status:
    value = strength(note, now)
    return "active" if value >= ACTIVE_FROM else "decaying" if value >= DECAYING_FROM else "fading"


def reviewed(note: Note, now: datetime) -> Note:
    return replace(
        note,
        last_reviewed=whole_second(now),
        review_count=min(note.review_count + 1, MAX_REVIEW_COUNT),
        stability=min(note.stability * REVIEW_GAIN, MAX_STABILITY),
    )


def stated(note: Note, at: datetime) -> Note:
    """Move `last_stated` forward to `at`, and never back."""
    second, ms = max((whole_second(at), at.microsecond // 1000), (note.last_stated, note.stated_ms))
    return replace(note, last_stated=second, stated_ms=ms)


def repeated(note: Note, at: datetime) -> Note:
    """Count as a review once a day at most, or an agent that posts back what it recalls would make junk immortal."""
    second = whole_second(at)
    if second.date() > note.last_reviewed.date():
        note = reviewed(note, second)
    return stated(replace(note, last_reviewed=max(second, note.last_reviewed)), at)


def repeat_key(text: str) -> str:
    """What two texts share when they differ only in spacing, Unicode form, the first letter's case or a full stop."""
    key = " ".join(normalized("NFC", text).split())
    if key.endswith((".", "。")) and not key.endswith(".."):
        key = key[:-1].rstrip()
    return key[:1].lower() + key[1:]


def repeat_keys(note: Note) -> set[str]:
    return {repeat_key(wording) for wording in note.wordings}


def same_occasion(note: Note, category: Category | None, at: datetime) -> bool:
    """Whether equal words, told at `at`, repeat this note. "Went for a run" on another day is another run."""
    return "event" not in (note.category, category) or note.created.date() == whole_second(at).date()
