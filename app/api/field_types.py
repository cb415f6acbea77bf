"""The kinds of value that a request's fields take, each with its checks."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from marshmallow import ValidationError, fields, validate

from ..domain import note
from ..domain.curve import DAY
from ..domain.times import YEARS, read_time_or_day, zone_named
from ..domain.unicode import UNSTORABLE
from ..language.messages import text_of
from ..language.secrets import MASK, has_secret

MAX_IDS = 1000
MAX_MESSAGES = 200


class Text(fields.String):
    def __init__(self, most: int, *, blank: bool = False, **options: Any) -> None:
        too_long = validate.Length(max=most, error="Longer than the limit of {max:,} characters.")
        super().__init__(validate=too_long, **options)
        self._blank = blank
        if not blank:
            self.metadata = {**self.metadata, "minLength": 1}

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> str:
        text = super()._deserialize(value, attr, data, **kwargs)
        if UNSTORABLE.search(text):
            raise ValidationError("Must be valid Unicode, with no NUL character.")
        if not (self._blank or text.strip()):
            raise ValidationError("Must not be empty.")
        return text


class Id(Text):
    """Ids get pasted with the brackets that they are shown in, and the memory-ebbinghaus skill's come as numbers."""

    def __init__(self, **options: Any) -> None:
        super().__init__(128, pre_load=lambda id: str(id).strip("[]") if type(id) in (int, str) else id, **options)


class Choice(fields.String):
    """One of a few words, in any letter case."""

    def __init__(self, *choices: str, **options: Any) -> None:
        super().__init__(pre_load=lambda word: str(word).strip().lower(), validate=validate.OneOf(choices), **options)
        self.choices = choices


class Whole(fields.Integer):
    def __init__(self, least: int, most: int, **options: Any) -> None:
        super().__init__(validate=validate.Range(least, most, error="Must be from {min:,} to {max:,}."), **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> int:
        if isinstance(value, float) and not value.is_integer():
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **kwargs)


class DaysOrForever(Whole):
    """Null, or the word "forever" where there is no null, as in a form or on a command line."""

    def __init__(self, most: int, **options: Any) -> None:
        super().__init__(1, most, allow_none=True, pre_load=self._null_for_forever, **options)

    def _null_for_forever(self, value: Any) -> Any:
        return None if str(value).replace(" ", "").lower() in ("forever", "null") else value


class Score(fields.Float):
    def __init__(self, **options: Any) -> None:
        super().__init__(validate=validate.Range(*note.RANGES["score"], error="Must be from 0 to 1."), **options)


class Tags(fields.List[str]):
    """A list, "a, b", or a JSON list inside a string. A masked secret is dropped by the use case, with a warning."""

    def __init__(self, *, masks_secrets: bool = False, **options: Any) -> None:
        too_many = validate.Length(max=note.MAX_TAGS, error="More than the limit of {max} tags.")
        super().__init__(Text(note.MAX_TAG, blank=True), validate=too_many, **options)
        self._masks_secrets = masks_secrets

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        if isinstance(value, str):
            try:
                value = note.split_tags(value)
            except (ValueError, RecursionError):
                raise ValidationError('Starts like a JSON list but is not one. Send ["a", "b"] or a, b.') from None
        if not isinstance(value, list | tuple) or not all(isinstance(tag, str) for tag in value):
            raise ValidationError('Must be a list of strings, or a string such as "a, b".')
        # Secrets are looked for before the tags become lower case, which would hide some.
        tags = note.clean_tags(MASK if self._masks_secrets and has_secret(tag) else tag for tag in value)
        return tuple(super()._deserialize(tags[: note.MAX_TAGS + 1], attr, data, **kwargs))


class Time(fields.String):
    """A bare date stays a date, to be read in the notebook's zone. With `end`, a year or a month is its last day."""

    def __init__(self, *, end: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self._end = end

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            return _time(value, end=self._end)
        except ValueError as error:
            raise ValidationError(str(error)) from None


def _time(value: Any, *, end: bool = False) -> date:
    read = read_time_or_day(value, end=end)
    if isinstance(read, datetime) and 0 < read.timestamp() < DAY and str(value).strip().isdigit():
        raise ValueError("As epoch seconds, this falls on 1 January 1970. Write a date, such as 2025-05-03.")
    return read


class Day(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        with suppress(ValueError):
            if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)) and (day := date.fromisoformat(value)).year in YEARS:
                return day
        raise ValidationError("Not a day. Write it as YYYY-MM-DD.")


class Zone(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            return zone_named(super()._deserialize(value, attr, data, **kwargs))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Object(fields.Dict):
    """A JSON object, or one inside a string, as a form or the command sends it."""

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        with suppress(ValueError, RecursionError):
            return note.checked_metadata(json.loads(value) if isinstance(value, str) else value)
        raise ValidationError(f"Must be a JSON object of at most {note.MAX_METADATA:,} bytes, with no NUL.")


class Pairs(fields.List[str]):
    def __init__(self, **options: Any) -> None:
        super().__init__(Text(note.MAX_METADATA), validate=validate.Length(max=note.MAX_TAGS), **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        pairs = super()._deserialize([value] if isinstance(value, str) else value, attr, data, **kwargs)
        if not all(":" in (pair or "") for pair in pairs):
            raise ValidationError("Write each as key:value.")
        return tuple(pairs)


class IdList(fields.List[str]):
    """A list, or "a, b"."""

    def __init__(self, metadata: dict[str, Any], **options: Any) -> None:
        super().__init__(Id(), metadata=metadata | {"maxItems": MAX_IDS}, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        ids = [id.strip() for id in value.split(",")] if isinstance(value, str) else value
        if isinstance(ids, list) and len(ids) > MAX_IDS:
            raise ValidationError(f"More than the limit of {MAX_IDS:,} ids.")
        return super()._deserialize([] if value == "" and not self.required else ids, attr, data, **kwargs)


class Project(Text):
    """A project's name, spelt as it is in a tag."""

    def __init__(self, **options: Any) -> None:
        super().__init__(note.MAX_PROJECT, post_load=lambda name: note.clean_tags([name])[0], **options)


class Messages(fields.List[Any]):
    def __init__(self, **options: Any) -> None:
        super().__init__(fields.Dict(), **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        if isinstance(value, list) and len(value) > MAX_MESSAGES:
            raise ValidationError(f"More than the limit of {MAX_MESSAGES} messages. Send the conversation in parts.")
        messages = []
        for number, message in enumerate(super()._deserialize(value, attr, data, **kwargs), 1):
            try:
                messages.append(self._read(message or {}))
            except ValueError as error:
                raise ValidationError(f"Item {number}: {error}") from None
        return messages

    def _read(self, message: dict[str, Any]) -> tuple[Any, ...]:
        role, content = message.get("role"), message.get("content") or []  # a call of a tool has no content
        if not (isinstance(role, str) and _is_content(content)):
            raise ValueError("Needs a `role`, and a `content` that is a string or a list of text parts.")
        return role.lower(), text_of(content)


class TimedMessages(Messages):
    """Each with its `created`, or None. What an assistant says as it calls a tool is not its reply."""

    def _read(self, message: dict[str, Any]) -> tuple[Any, ...]:
        role, text = super()._read(message)
        created = None if message.get("created") is None else _time(message["created"])
        if role == "user" and not text and _has_attachment(message):
            text = "[attachment]"  # or its reply would be taken for that of the prompt before
        return role, "" if _calls_a_tool(message) else text, created


def _is_content(content: object) -> bool:
    if not isinstance(content, list):
        return isinstance(content, str)
    texts = (part.get("text") or "" if isinstance(part, dict) else part for part in content)
    return all(isinstance(text, str) for text in texts)


def _has_attachment(message: dict[str, Any]) -> bool:
    kinds = [str(part.get("type")) for part in message.get("content") or () if isinstance(part, dict)]
    return any(word in kind for kind in kinds for word in ("image", "file", "document", "audio"))


def _calls_a_tool(message: dict[str, Any]) -> bool:
    parts = message["content"] if isinstance(message.get("content"), list) else []
    last = parts[-1] if parts and isinstance(parts[-1], dict) else {}
    return bool(message.get("tool_calls")) or last.get("type") == "tool_use"
