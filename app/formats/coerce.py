"""Loose values made into a valid note. Another spelling of the same value passes in silence; a change is reported."""

import json
import math
import unicodedata
from datetime import date, datetime, timedelta
from typing import Any

import msgspec
from msgspec.structs import replace

from ..domain.errors import Invalid
from ..domain.note import (
    CATEGORIES,
    DEFAULT_SCORE,
    ID,
    MAX_METADATA,
    MAX_SOURCE,
    MAX_TAG,
    MAX_TAGS,
    MAX_TEXT,
    RANGES,
    Category,
    Doubt,
    Note,
    are_days_valid,
    checked_metadata,
    clean_tags,
    split_tags,
)
from ..domain.times import moment_of, read_time, whole_second
from ..domain.unicode import UNSTORABLE
from .batch import Collector, id_from_content, quoted
from .dates import Ambiguous, read_date
from .fields import Fields

_SCORE_WORDS = {"critical": 1.0, "high": 0.8, "medium": 0.5, "normal": 0.5, "low": 0.2}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_TIMES = ("created", "last_stated", "last_reviewed")
_TYPES = {field.name: field.type for field in msgspec.structs.fields(Note)}
_OPTIONAL = {
    "kind": "lasting, plan or passing",
    "about": "a day such as 2025-05-03",
    "ends": "a day on or after `about`",
    "metadata": f"a JSON object of up to {MAX_METADATA:,} bytes",
    "inferred": "a list of kind, about and tags",
    "core": "a number from 0 to 1",
    "doubt": "as Ebbnote writes one",
    "confirmed": "a time",
    "repeated_as": "a list of ids",
}
TOO_LONG = f"its text is longer than {MAX_TEXT:,} characters"


def add_note(
    notes: Collector, fields: Fields, *, default_score: float = DEFAULT_SCORE, is_raw: bool = False
) -> str | None:
    """Add the note that has these fields, named as a Note's are, and give its id; or count it as skipped.

    A raw note is to get the built-in tags and score where it has none.
    """
    text = _string(notes, "text", fields.get("text"))
    if not notes.is_ours:
        text = text.strip()
    if not text or text.isspace():
        notes.skip("it has no text", {name: value for name, value in fields.items() if value is not None} or None)
        return None
    if len(text) > MAX_TEXT and not notes.keeps_long:
        notes.skip(TOO_LONG, text)
        return None
    times = {name: time for name in _TIMES if (time := time_field(notes, name, fields.get(name)))}
    created = times.get("created") or min(times.values(), default=None)
    if created and not (notes.is_ours or notes.in_place) and (day := _day_ahead(notes, created)):
        # It keeps the id that it will have when the day has passed, so that a later import knows it.
        notes.batch.derived.add(id_of_day := id_from_content(text, created))
        fields = {**fields, "id": fields.get("id") or id_of_day, "about": fields.get("about") or day.isoformat()}
        times, created = {}, None
    category, category_tags = _category(notes, fields.get("category"))
    stated_ms = int(_number(notes, "stated_ms", fields.get("stated_ms"), 0))
    created = created or whole_second(notes.now)
    last_stated = times.get("last_stated", created)
    note = Note(
        id=_id(notes, "id", fields.get("id")),
        text=text,
        original=_original(notes, fields.get("original")),
        tags=kept_tags(notes, [*tag_list(notes, fields.get("tags")), *category_tags]),
        score=_number(notes, "score", fields.get("score"), default_score),
        category=category,
        source=_source(notes, fields.get("source")),
        created=created,
        last_stated=last_stated,
        last_reviewed=times.get("last_reviewed", last_stated),
        review_count=int(_number(notes, "review_count", fields.get("review_count"), 0)),
        stability=_number(notes, "stability", fields.get("stability"), notes.stability),
        pinned=_flag(notes, "pinned", fields.get("pinned")),
        archived=_flag(notes, "archived", fields.get("archived")),
        replaced_by=_id(notes, "replaced_by", fields.get("replaced_by")) or None,
        stated_ms=stated_ms if times else notes.now.microsecond // 1000,
    )
    id = notes.add(_with_optional(notes, note, fields), is_dated=bool(times))
    if id and is_raw:
        notes.batch.raw[id] = _is_blank(fields.get("score"))
    return id


def _day_ahead(notes: Collector, created: datetime) -> date | None:
    """A date in the future is the day of a plan. But a clock, or a daily file's zone, may be some hours ahead."""
    local = created.astimezone(notes.zone)
    is_exact = local.time() == local.time().min and local.date() != notes.batch.day
    return local.date() if created > notes.now + timedelta(days=0 if is_exact else 1) else None


def _with_optional(notes: Collector, note: Note, fields: Fields) -> Note:
    """Add the fields that have no nearest valid value, so that a bad one is left out."""
    given: dict[str, Any] = {}
    for name in _OPTIONAL:
        if not _is_blank(value := fields.get(name)):
            try:
                given[name] = _optional(notes, name, value, given.get("about"))
            except (ValueError, RecursionError, msgspec.ValidationError):
                notes.warn(name, f"the {name} {quoted(value)} is not {_OPTIONAL[name]}, and was left out.")
    if given.get("about") and "kind" not in given:
        note = replace(note, kind="plan")
    inferred = tuple(name for name in note.inferred if name not in given)
    return replace(note, **{"inferred": inferred} | given) if given else note


def _optional(notes: Collector, name: str, value: object, about: date | None) -> object:
    if name == "metadata":
        return checked_metadata(json.loads(value) if isinstance(value, str) and len(value) < MAX_TEXT else value)
    if name in ("about", "ends", "confirmed"):
        read = read_date(value, notes.day_first)
        if name == "confirmed":
            return moment_of(read, notes.zone)
        day = read.astimezone(notes.zone).date() if isinstance(read, datetime) else read
        if not are_days_valid(about if name == "ends" else day, day):
            raise ValueError
        return day
    if isinstance(value, str):
        value = _keyword(value).replace(",", " ").split() if name == "inferred" else _keyword(value)
    typed = msgspec.convert(value, _TYPES[name], strict=False)
    if name == "repeated_as" and not all(map(ID.fullmatch, typed)):
        raise ValueError
    if isinstance(typed, Doubt):
        if not ID.fullmatch(typed.by):
            raise ValueError
        return replace(typed, stated=typed.stated and read_time(typed.stated.isoformat()))
    return typed


def as_text(value: object) -> str | None:
    """A string, or a number that lost its quotes."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return str(int(value) if value.is_integer() else value)
    return str(value) if type(value) is int else None


def tag_list(notes: Collector, value: object) -> list[str]:
    """Tags come as a list, as "a, b", or as a JSON list inside a string."""
    if isinstance(value, str) and not notes.keeps_long and len(value) > MAX_TEXT:
        value = [value]
    elif isinstance(value, str):
        try:
            value = split_tags(value)
        except (ValueError, RecursionError):
            value = [tag.strip(" '\"") for tag in str(value).strip(" []").split(",")]
    tags = value if isinstance(value, list) else [value]
    return [_string(notes, "tag", tag) for tag in tags if tag is not None]


def _string(notes: Collector, name: str, value: object) -> str:
    if value is None:
        return ""
    text = as_text(value)
    if text is None:
        if name != "text":  # that skips the record, which is reported
            notes.warn(name, f"the {name} {quoted(value)} is not text, and was left out.")
        return ""
    if ("\0" in text or not text.isascii()) and UNSTORABLE.search(text):
        notes.warn("characters", f"a NUL or half of a character was removed from the {name}.")
        return UNSTORABLE.sub("", text)
    return text


def _original(notes: Collector, value: object) -> str | None:
    original = _string(notes, "original", value)
    if len(original) > MAX_TEXT and not notes.keeps_long:
        notes.warn("long original", f"the original is longer than {MAX_TEXT:,} characters, and was left out.")
        return None
    return original if original or value == "" else None


def _source(notes: Collector, value: object) -> str:
    source = _string(notes, "source", value)
    if len(source) > MAX_SOURCE and not notes.keeps_long:
        notes.warn("long source", f"the source was shortened to {MAX_SOURCE} characters.")
        return source[:MAX_SOURCE]
    return source


def kept_tags(notes: Collector, given: list[str]) -> tuple[str, ...]:
    """Cleaned, and within the limits."""
    if notes.keeps_long or not given:
        return clean_tags(given)
    # The first cut keeps the cleaning quick. It leaves room for the spaces and repeats that cleaning removes.
    near = [tag for tag in given[: 8 * MAX_TAGS] if len(tag) <= 4 * MAX_TAG]
    tags = clean_tags(near)
    kept = tuple(tag for tag in tags if len(tag) <= MAX_TAG)[:MAX_TAGS]
    if len(near) < len(given) or len(kept) < len(tags):
        notes.warn("many tags", f"some tags were left out: a note has at most {MAX_TAGS}, of {MAX_TAG} characters.")
    return kept


def _category(notes: Collector, value: object) -> tuple[Category, list[str]]:
    given = _string(notes, "category", value)
    word = _keyword(given) or "general"
    for category in CATEGORIES:
        if word == category:
            return category, []
    notes.warn("unknown category", f"the category {quoted(given)} is unknown, so it became a tag.")
    return "general", [given]


def _keyword(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:100]).strip().removesuffix(".").lower()


def _id(notes: Collector, name: str, value: object) -> str:
    id = (as_text(value) or "").strip()
    if _is_blank(value) or ID.fullmatch(id):
        return id
    result = "so the note got a new one" if name == "id" else "and was left out"
    notes.warn(name, f"the {name} {quoted(value)} is not safe in a URL, {result}.")
    return ""


def time_field(notes: Collector, name: str, value: object) -> datetime | None:
    if _is_blank(value):
        return None
    try:
        return moment_of(read_date(value, notes.day_first), notes.zone)
    except Ambiguous:
        cause = f"the date {quoted(value)} could have the day or the month first"
        # An import can be run again. A notebook must stay open, and its copy keeps the date.
        if not notes.in_place:
            raise Invalid(f"{notes.place.capitalize()}: {cause}. Write it as YYYY-MM-DD.") from None
        notes.warn("ambiguous date", f"{cause}, and was left out.")
    except ValueError:
        notes.warn(
            "date", f"{quoted(value)} is not a date, so {name} was taken from the note's other times, or is now."
        )
    return None


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _number(notes: Collector, name: str, value: object, default: float) -> float:
    if _is_blank(value):
        return default
    least, most = RANGES[name]
    given = _as_float(value)
    if name == "score" and math.isnan(given):
        number = _SCORE_WORDS.get(_keyword(str(value)), DEFAULT_SCORE)
    elif math.isnan(given) or (name == "stability" and given < least):
        number = default
    else:
        number = float(min(max(given, least), most))
    if name in ("review_count", "stated_ms"):
        number = int(number)
    if number != given:
        wanted = "a number from 0 to 1" if name == "score" else "a number in range"
        notes.warn(f"{name} {number}", f"the {name} {quoted(value)} is not {wanted}, so it became {number:.10g}.")
    return number


def _as_float(value: object) -> float:
    text = str(value).strip().replace(",", ".")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def _flag(notes: Collector, name: str, value: object) -> bool:
    if value is None or isinstance(value, bool):
        return bool(value)
    text = as_text(value)
    flag = None if text is None else _FLAGS.get(_keyword(text))
    if flag is None:
        notes.warn(name, f"{name} is {quoted(value)}, which is neither true nor false, so it became false.")
    return bool(flag)
