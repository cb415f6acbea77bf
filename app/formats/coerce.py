"""Loose values made into a valid note. Another spelling of the same value passes in silence; a change is reported."""

import json
import math
import re
from datetime import date, datetime, time, timedelta
from typing import Any

import msgspec
from msgspec.structs import replace

from ..domain import note as valid
from ..domain.note import DEFAULT_SCORE, MAX_SOURCE, MAX_TAG, MAX_TAGS, MAX_TEXT, RANGES, Note
from ..domain.times import moment_of, read_time, whole_second
from ..domain.unicode import without_unstorable
from ..language.secrets import has_secret
from .batch import Entry
from .dates import Ambiguous, read_date
from .fields import LooseFields, as_list, as_text, keyword, stripped
from .reading import FileReading, id_from_content
from .report import quoted

TOO_LONG = f"its text is longer than {MAX_TEXT:,} characters"

_SCORE_WORDS = {"critical": 1.0, "high": 0.8, "medium": 0.5, "normal": 0.5, "low": 0.2}
_GROUPED = re.compile(r"([1-9]\d{0,2}([,. '’_])(?:\d{2,3}\2)*\d{3})((?!\2)[.,]\d+)?")  # 1,000 or 1.234,5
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
    "metadata": f"a JSON object of up to {valid.MAX_METADATA:,} bytes",
    "inferred": "a list of kind, about and tags",
    "core": "a number from 0 to 1",
    "doubt": "as Ebbnote writes one",
    "confirmed": "a time",
    "repeated_as": "a list of ids",
}


def add_note(reading: FileReading, fields: LooseFields, *, dates_id: bool = True, bare: str = "") -> Entry | None:
    """Add the note that has these fields, named as a Note's are, or count it as skipped.

    `bare` is its text without any prohibition from its file's name, a comment or a column.
    """
    text = _storable(reading, "text", as_text(fields.get("text")) or "")
    if not text.strip():
        filled = {name: value for name, value in fields.items() if value is not None}
        reading.skip("it has no text", filled or None)
        return None
    text = text if reading.batch.is_export else text.strip()
    if len(text) > MAX_TEXT and not reading.keeps_long:
        reading.skip(TOO_LONG, text)
        return None
    times = _times(reading, fields)
    # A plan's id is made with its day too, so that it is the same when that day has passed.
    id_time = times.get("created") if dates_id else None
    if times and (day := _day_ahead(reading, times["created"])):
        fields = {**fields, "about": fields.get("about") or day.isoformat()}
        times = {}
    given = _given(reading, fields)
    values: dict[str, Any] = {"id": "", "text": text, "stability": reading.context.stability, **given}
    values.setdefault("kind", "plan" if "about" in given else "lasting")
    values.setdefault("inferred", tuple(name for name in ("kind", "about") if name not in given))
    if reading.batch.format == "tutorial":
        values.setdefault("score", 1.0)
    note = Note(**(values | (times or _times_of_undated(reading))))
    entry = Entry(note, is_dated=bool(times), has_score="score" in given)
    if bare and bare.strip() != text:
        entry.unprohibited = note.id or id_from_content(bare.strip(), id_time), bare.strip()
    return reading.add(entry, id_time)


def _times(reading: FileReading, fields: LooseFields) -> dict[str, Any]:
    """All three of a note's times, or none if the file gives none."""
    read = {name: time_field(reading, name, fields[name]) for name in _TIMES if name in fields}
    times = {name: moment for name, moment in read.items() if moment}
    if times:
        times.setdefault("created", min(times.values()))
        times.setdefault("last_stated", times["created"])
        times.setdefault("last_reviewed", times["last_stated"])
    return times


def _times_of_undated(reading: FileReading) -> dict[str, Any]:
    stated = reading.undated_at or reading.context.now
    times = dict.fromkeys(("created", "last_stated"), whole_second(stated))
    return {**times, "last_reviewed": whole_second(reading.context.now), "stated_ms": stated.microsecond // 1000}


def time_field(reading: FileReading, name: str, value: object) -> datetime | None:
    if _is_blank(value):
        return None
    try:
        return moment_of(read_date(value, reading.day_first), reading.zone)
    except Ambiguous:
        cause = "the date {} could have the day or the month first"
        # An import can be run again. A notebook must stay open, and its copy keeps the date.
        if not reading.context.in_place:
            raise reading.refusal(f"{cause.format(quoted(value))}. Write it as YYYY-MM-DD.") from None
        reading.warn(f"{cause}, and was left out.", value)
    except ValueError:
        reading.warn(f"{{}} is not a date, so {name} was taken from the note's other times, or is now.", value)
    return None


def _day_ahead(reading: FileReading, created: datetime) -> date | None:
    """A date in the future is the day of a plan. But a clock, or a daily file's zone, may be some hours ahead."""
    if reading.is_own or created <= reading.context.now:
        return None
    local = created.astimezone(reading.zone)
    is_typed_day = local.time() == time.min and local.date() != reading.day
    return local.date() if is_typed_day or created > reading.context.now + timedelta(days=1) else None


def _given(reading: FileReading, fields: LooseFields) -> dict[str, Any]:
    """The valid value of each field that the file gives, but for the text and the times."""
    numbers = (name for name in RANGES if name in fields and not _is_blank(fields[name]))
    given: dict[str, Any] = {name: _number(reading, name, fields[name]) for name in numbers}
    for name, wanted in _WANTED.items():
        value = fields.get(name)
        if value is None or (wanted != "text" and _is_blank(value)):
            continue
        try:
            given[name] = _field(reading, name, value, about=given.get("about"))
        except (ValueError, RecursionError, msgspec.ValidationError):
            result = "so the note got a new one" if name == "id" else "and was left out"
            reading.warn(f"the {name} {{}} is not {wanted}, {result}.", value)
    tags = tag_list(reading, fields.get("tags"))
    category = given.pop("category", "")
    if (word := keyword(category)) in valid.CATEGORIES:
        given["category"] = word
    elif word:
        reading.warn("the category {} is unknown, so it became a tag.", category)
        tags.append(category)
    return given | {"tags": kept_tags(reading, tags)}


def _field(reading: FileReading, name: str, value: object, about: date | None) -> object:
    """The value as a note holds it. Raises unless it is as `_WANTED` says."""
    match name:
        case "category" | "original" | "source":
            return _text_field(reading, name, value)
        case "id" | "replaced_by":
            return _id(stripped(value))
        case "metadata":
            is_quoted = isinstance(value, str) and len(value) < MAX_TEXT
            return valid.checked_metadata(json.loads(str(value)) if is_quoted else value)
        case "confirmed":
            return moment_of(read_date(value, reading.day_first), reading.zone)
        case "about" | "ends":
            day = read_date(value, reading.day_first)
            if isinstance(day, datetime):
                day = day.astimezone(reading.zone).date()
            if not valid.are_days_valid(about if name == "ends" else day, day):
                raise ValueError
            return day
        case "doubt":
            doubt = msgspec.convert(value, valid.Doubt, strict=False)
            stated = read_time(doubt.stated.isoformat()) if doubt.stated else None
            return replace(doubt, by=_id(doubt.by), stated=stated)
        case "repeated_as":
            return tuple(map(_id, msgspec.convert(value, list[str])))
    if isinstance(value, str):
        value = {"yes": True, "no": False}.get(keyword(value), keyword(value))
    return msgspec.convert(value, _TYPES[name], strict=False)


def _id(text: str) -> str:
    if not valid.ID.fullmatch(text):
        raise ValueError
    return text


def _text_field(reading: FileReading, name: str, value: object) -> str | None:
    if (text := as_text(value)) is None:
        raise ValueError
    text = _storable(reading, name, text)
    if name == "source" and len(text) > MAX_SOURCE and not reading.keeps_long:
        reading.warn(f"the source was shortened to {MAX_SOURCE} characters.")
        return text[:MAX_SOURCE]
    if name == "original" and len(text) > MAX_TEXT and not reading.keeps_long:
        reading.warn(f"the original is longer than {MAX_TEXT:,} characters, and was left out.")
        return None
    return text


def _storable(reading: FileReading, name: str, text: str) -> str:
    kept = without_unstorable(text)
    if kept != text:
        reading.warn(f"a NUL or half of a character was removed from the {name}.")
    return kept


def tag_list(reading: FileReading, value: object) -> list[str]:
    """Tags come as a list, as "a, b", or as a JSON list inside a string."""
    if isinstance(value, str) and (reading.keeps_long or len(value) <= MAX_TEXT):
        try:
            value = valid.split_tags(value)
        except (ValueError, RecursionError):
            value = [tag.strip(" '\"") for tag in str(value).strip(" []").split(",")]
    tags = []
    for tag in as_list(value):
        if (text := as_text(tag)) is not None:
            tags.append(_storable(reading, "tag", text))
        elif tag is not None:
            reading.warn("the tag {} is not text, and was left out.", tag)
    return tags


def kept_tags(reading: FileReading, given: list[str]) -> tuple[str, ...]:
    """Cleaned, and within the limits. Ebbnote's own files keep even a secret, since they must open whole."""
    if not given:
        return ()
    if not reading.is_own and any(map(has_secret, given)):
        reading.warn("a tag that looks like a secret was left out.")
        given = [tag for tag in given if not has_secret(tag)]
    if reading.keeps_long:
        return valid.clean_tags(given)
    # The first cut keeps the cleaning quick. It leaves room for the spaces and repeats that cleaning removes.
    near = [tag for tag in given[: 8 * MAX_TAGS] if len(tag) <= 4 * MAX_TAG]
    tags = valid.clean_tags(near)
    kept = tuple(tag for tag in tags if len(tag) <= MAX_TAG)[:MAX_TAGS]
    if len(near) < len(given) or len(kept) < len(tags):
        reading.warn(f"some tags were left out: a note has at most {MAX_TAGS}, of {MAX_TAG} characters.")
    return kept


def _number(reading: FileReading, name: str, value: object) -> float:
    """The nearest valid value."""
    least, most = RANGES[name]
    text = _plain_number(reading, name, keyword(value)) if isinstance(value, str) else str(value)[:100]
    try:
        given = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        given = math.nan
    if name == "stability" and (math.isnan(given) or given < least):
        number = reading.context.stability
    elif math.isnan(given):
        number = _SCORE_WORDS.get(text, DEFAULT_SCORE) if name == "score" else 0
    else:
        number = float(min(max(given, least), most))
    if name in ("review_count", "stated_ms"):
        number = int(number)
    if number != given:
        wanted = "a number from 0 to 1" if name == "score" else "a number in range"
        reading.warn(f"the {name} {{}} is not {wanted}, so it became {number:.10g}.", value)
    return number


def _plain_number(reading: FileReading, name: str, text: str) -> str:
    """Without its thousands separators, and with a point before its decimals."""
    grouped = _GROUPED.fullmatch(text)
    if name == "score" or not grouped:
        return text.replace(",", ".")
    whole, mark, decimals = grouped.groups("")
    may_be_decimal = mark in ",." and whole.count(mark) == 1 and not decimals
    if name == "stability" and may_be_decimal:
        if mark == ",":
            reading.warn("the comma in the stability {} could mark thousands. It was read as a point.", text)
        return text.replace(",", ".")
    return whole.replace(mark, "") + decimals.replace(",", ".")


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
