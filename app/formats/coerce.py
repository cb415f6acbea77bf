"""Loose values made into a valid note. Another spelling of the same value passes in silence; a change is reported."""

import json
import math
import re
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
    Note,
    are_days_valid,
    checked_metadata,
    clean_tags,
    split_tags,
)
from ..domain.times import moment_of, read_time, whole_second
from ..domain.unicode import UNSTORABLE
from ..language.secrets import has_secret
from .batch import Collector, id_from_content
from .dates import Ambiguous, read_date
from .fields import Fields, as_text, keyword, stripped
from .report import quoted

_SCORE_WORDS = {"critical": 1.0, "high": 0.8, "medium": 0.5, "normal": 0.5, "low": 0.2}
_GROUPED = re.compile(r"([1-9]\d{0,2}([,. '’_])(?:\d{2,3}\2)*\d{3})((?!\2)[.,]\d+)?")  # 1,000 or 1.234,5
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_TIMES = ("created", "last_stated", "last_reviewed")
_TYPES = {field.name: field.type for field in msgspec.structs.fields(Note)}
# The fields that are left out unless they are so. A number is corrected instead, and tags are judged one by one.
_WANTED = {
    **dict.fromkeys(("category", "original", "source"), "text"),
    **dict.fromkeys(("id", "replaced_by"), "safe in a URL"),
    **dict.fromkeys(("pinned", "archived"), "true or false"),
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
    notes: Collector,
    fields: Fields,
    *,
    default_score: float = DEFAULT_SCORE,
    is_raw: bool = False,
    dates_id: bool = True,
) -> str | None:
    """Add the note that has these fields, named as a Note's are, and give its id; or count it as skipped.

    A raw note is to get the built-in tags and score where it has none.
    """
    text = _storable(notes, "text", as_text(fields.get("text")) or "")
    if not text or text.isspace():
        notes.skip("it has no text", {name: value for name, value in fields.items() if value is not None} or None)
        return None
    text = text if notes.batch.is_export else text.strip()
    if len(text) > MAX_TEXT and not notes.keeps_long:
        notes.skip(TOO_LONG, text)
        return None
    times, id_of_day = _times(notes, fields), None
    if times and (day := _day_ahead(notes, times["created"])):
        # It keeps the id that it will have when the day has passed, so that a later import knows it.
        id_of_day = id_from_content(text, times["created"])
        fields = {**fields, "id": fields.get("id") or id_of_day, "about": fields.get("about") or day.isoformat()}
        times = {}
    given = _given(notes, fields)
    values: dict[str, Any] = {"id": "", "text": text, "score": default_score, **given}
    values.setdefault("stability", notes.context.stability)
    values.setdefault("kind", "plan" if "about" in given else "lasting")
    values.setdefault("inferred", tuple(name for name in ("kind", "about") if name not in given))
    values |= times or _undated(notes)
    id = notes.add(Note(**values), is_dated=bool(times), dates_id=dates_id)
    if id and id == id_of_day:
        notes.batch.derived.add(id)
    if id and is_raw:
        notes.batch.raw[id] = "score" not in given
    return id


def _times(notes: Collector, fields: Fields) -> dict[str, datetime]:
    """All three of a note's times, or none if the file gives none."""
    times = {name: time for name in _TIMES if name in fields and (time := time_field(notes, name, fields[name]))}
    if times:
        times.setdefault("created", min(times.values()))
        times.setdefault("last_stated", times["created"])
        times.setdefault("last_reviewed", times["last_stated"])
    return times


def _undated(notes: Collector) -> dict[str, object]:
    now, stated = notes.context.now, notes.undated_at or notes.context.now
    times = dict.fromkeys(("created", "last_stated"), whole_second(stated))
    return {**times, "last_reviewed": whole_second(now), "stated_ms": stated.microsecond // 1000}


def time_field(notes: Collector, name: str, value: object) -> datetime | None:
    if _is_blank(value):
        return None
    try:
        return moment_of(read_date(value, notes.day_first), notes.zone)
    except Ambiguous:
        cause = f"the date {quoted(value)} could have the day or the month first"
        # An import can be run again. A notebook must stay open, and its copy keeps the date.
        if not notes.context.in_place:
            raise Invalid(f"{notes.place.capitalize()}: {cause}. Write it as YYYY-MM-DD.") from None
        notes.warn("ambiguous date", f"{cause}, and was left out.")
    except ValueError:
        result = f"{name} was taken from the note's other times, or is now"
        notes.warn("date", f"{quoted(value)} is not a date, so {result}.")
    return None


def _day_ahead(notes: Collector, created: datetime) -> date | None:
    """A date in the future is the day of a plan. But a clock, or a daily file's zone, may be some hours ahead."""
    if notes.is_own:
        return None
    local = created.astimezone(notes.zone)
    is_exact = local.time() == local.time().min and local.date() != notes.day
    return local.date() if created > notes.context.now + timedelta(days=0 if is_exact else 1) else None


def _given(notes: Collector, fields: Fields) -> dict[str, Any]:
    """The valid value of each field that the file gives, but for the text and the times."""
    numbers = (name for name in RANGES if name in fields and not _is_blank(fields[name]))
    given: dict[str, Any] = {name: _number(notes, name, fields[name]) for name in numbers}
    for name, wanted in _WANTED.items():
        value = fields.get(name)
        if value is None or (wanted != "text" and _is_blank(value)):
            continue
        try:
            given[name] = _text_field(notes, name, value) if wanted == "text" else _read(notes, name, value, given)
        except (ValueError, RecursionError, msgspec.ValidationError):
            result = "so the note got a new one" if name == "id" else "and was left out"
            notes.warn(name, f"the {name} {quoted(value)} is not {wanted}, {result}.")
    tags, category = tag_list(notes, fields.get("tags")), given.pop("category", "")
    if (word := keyword(category)) in CATEGORIES:
        given["category"] = word
    elif word:
        notes.warn("unknown category", f"the category {quoted(category)} is unknown, so it became a tag.")
        tags.append(category)
    return given | {"tags": kept_tags(notes, tags)}


def _read(notes: Collector, name: str, value: object, given: dict[str, Any]) -> object:
    """The value as a note holds it. Raises unless it is as `_WANTED` says."""
    match name:
        case "id" | "replaced_by":
            return _id(stripped(value))
        case "pinned" | "archived":
            text = str(value) if isinstance(value, bool) else as_text(value)
            if text is None or keyword(text) not in _FLAGS:
                raise ValueError
            return _FLAGS[keyword(text)]
        case "metadata":
            return checked_metadata(json.loads(value) if isinstance(value, str) and len(value) < MAX_TEXT else value)
        case "confirmed":
            return moment_of(read_date(value, notes.day_first), notes.zone)
        case "about" | "ends":
            read = read_date(value, notes.day_first)
            day = read.astimezone(notes.zone).date() if isinstance(read, datetime) else read
            if not are_days_valid(given.get("about") if name == "ends" else day, day):
                raise ValueError
            return day
    if isinstance(value, str):
        value = keyword(value).replace(",", " ").split() if name == "inferred" else keyword(value)
    typed = msgspec.convert(value, _TYPES[name], strict=False)
    if name == "doubt":
        return replace(typed, by=_id(typed.by), stated=typed.stated and read_time(typed.stated.isoformat()))
    return tuple(map(_id, typed)) if name == "repeated_as" else typed


def _id(text: str) -> str:
    if not ID.fullmatch(text):
        raise ValueError
    return text


def _text_field(notes: Collector, name: str, value: object) -> str | None:
    if (text := as_text(value)) is None:
        raise ValueError
    text = _storable(notes, name, text)
    if name == "source" and len(text) > MAX_SOURCE and not notes.keeps_long:
        notes.warn("long source", f"the source was shortened to {MAX_SOURCE} characters.")
        return text[:MAX_SOURCE]
    if name == "original" and len(text) > MAX_TEXT and not notes.keeps_long:
        notes.warn("long original", f"the original is longer than {MAX_TEXT:,} characters, and was left out.")
        return None
    return text


def _storable(notes: Collector, name: str, text: str) -> str:
    if ("\0" in text or not text.isascii()) and UNSTORABLE.search(text):
        notes.warn("characters", f"a NUL or half of a character was removed from the {name}.")
        return UNSTORABLE.sub("", text)
    return text


def tag_list(notes: Collector, value: object) -> list[str]:
    """Tags come as a list, as "a, b", or as a JSON list inside a string."""
    if isinstance(value, str) and (notes.keeps_long or len(value) <= MAX_TEXT):
        try:
            value = split_tags(value)
        except (ValueError, RecursionError):
            value = [tag.strip(" '\"") for tag in str(value).strip(" []").split(",")]
    tags = []
    for tag in value if isinstance(value, list) else [value]:
        if (text := as_text(tag)) is not None:
            tags.append(_storable(notes, "tag", text))
        elif tag is not None:
            notes.warn("tag", f"the tag {quoted(tag)} is not text, and was left out.")
    return tags


def kept_tags(notes: Collector, given: list[str]) -> tuple[str, ...]:
    """Cleaned, and within the limits. Ebbnote's own files keep even a secret, since they must open whole."""
    if not given:
        return ()
    if not notes.is_own and any(map(has_secret, given)):
        notes.warn("secret tag", "a tag that looks like a secret was left out.")
        given = [tag for tag in given if not has_secret(tag)]
    if notes.keeps_long:
        return clean_tags(given)
    # The first cut keeps the cleaning quick. It leaves room for the spaces and repeats that cleaning removes.
    near = [tag for tag in given[: 8 * MAX_TAGS] if len(tag) <= 4 * MAX_TAG]
    tags = clean_tags(near)
    kept = tuple(tag for tag in tags if len(tag) <= MAX_TAG)[:MAX_TAGS]
    if len(near) < len(given) or len(kept) < len(tags):
        notes.warn("many tags", f"some tags were left out: a note has at most {MAX_TAGS}, of {MAX_TAG} characters.")
    return kept


def _number(notes: Collector, name: str, value: object) -> float:
    """The nearest valid value."""
    least, most = RANGES[name]
    text = _plain_number(notes, name, keyword(value)) if isinstance(value, str) else str(value)[:100]
    try:
        given = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        given = math.nan
    if name == "stability" and (math.isnan(given) or given < least):
        number = notes.context.stability
    elif math.isnan(given):
        number = _SCORE_WORDS.get(text, DEFAULT_SCORE) if name == "score" else 0
    else:
        number = float(min(max(given, least), most))
    if name in ("review_count", "stated_ms"):
        number = int(number)
    if number != given:
        wanted = "a number from 0 to 1" if name == "score" else "a number in range"
        notes.warn(f"{name} {number}", f"the {name} {quoted(value)} is not {wanted}, so it became {number:.10g}.")
    return number


def _plain_number(notes: Collector, name: str, text: str) -> str:
    """Without its thousands separators, and with a point before its decimals."""
    if name == "score" or not (grouped := _GROUPED.fullmatch(text)):
        return text.replace(",", ".")
    whole, mark, decimals = grouped.groups("")
    if name == "stability" and mark in ",." and whole.count(mark) == 1 and not decimals:
        if mark == ",":
            notes.warn("comma", f"the comma in the {name} {quoted(text)} could mark thousands. It was read as a point.")
        return text.replace(",", ".")
    return whole.replace(mark, "") + decimals.replace(",", ".")


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
