"""What callers may send. HTTP, the command and MCP all check their input here, and nothing here knows Flask."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from marshmallow import Schema, ValidationError, fields, post_load, pre_load, validate

from ..config import NOTEBOOK_NAME
from ..domain.errors import Invalid
from ..domain.filters import Filter
from ..domain.note import CATEGORIES, MAX_SOURCE, MAX_TAG, MAX_TAGS, MAX_TEXT, STATUSES, clean_tags
from ..domain.times import read_time
from ..domain.unicode import UNSTORABLE

MAX_BODY = 256 * 2**10
MAX_QUESTION = 2000
MAX_TOP_K = 100
MAX_LIMIT = 500
MAX_IDS = 1000

_ERRORS_SHOWN = 10


def load(schema: Schema, data: Mapping[str, Any]) -> dict[str, Any]:
    """The checked fields, ready to pass to the service. Raises Invalid."""
    try:
        return dict(schema.load(data))
    except ValidationError as error:
        causes = list(error.messages_dict.items())[:_ERRORS_SHOWN]
        raise Invalid.of_fields({quotable(name): _sentences(cause) for name, cause in causes}) from None


def notebook_name(name: str) -> str:
    if not NOTEBOOK_NAME.fullmatch(name):
        raise Invalid.of_fields(
            {"notebook": ["Use 1 to 64 letters, digits and ._@+-, starting with a letter or digit."]}
        )
    return name


def quotable(name: object) -> str:
    """A caller's field name, fit to repeat in an error."""
    return UNSTORABLE.sub("?", str(name)[:64])


def _sentences(cause: Any) -> list[str]:
    """A list field reports by place. Callers get plain sentences."""
    if isinstance(cause, dict):
        return [f"Item {place + 1}: {' '.join(said)}" for place, said in list(cause.items())[:_ERRORS_SHOWN]]
    return list(cause)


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
    """Ids are strings, but those that came from the memory-ebbinghaus skill look like numbers, and get sent as such."""

    def __init__(self, **options: Any) -> None:
        super().__init__(128, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> str:
        return super()._deserialize(str(value) if type(value) is int else value, attr, data, **kwargs)


class Choice(fields.String):
    """One of a few words, in any letter case."""

    def __init__(self, *choices: str, **options: Any) -> None:
        super().__init__(validate=validate.OneOf(choices), **options)
        self.choices = choices

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> str:
        word = str(value) if isinstance(value, bool) else super()._deserialize(value, attr, data, **kwargs)
        return word.strip().lower()


class Whole(fields.Integer):
    def __init__(self, least: int, most: int, **options: Any) -> None:
        super().__init__(validate=validate.Range(least, most, error="Must be from {min:,} to {max:,}."), **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> int:
        if isinstance(value, float) and not value.is_integer():
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **kwargs)


class Score(fields.Float):
    def __init__(self, **options: Any) -> None:
        super().__init__(validate=validate.Range(0, 1, error="Must be from 0 to 1."), **options)


class Tags(fields.List[str]):
    """A list, "a, b", or a JSON list inside a string."""

    def __init__(self, **options: Any) -> None:
        too_many = validate.Length(max=MAX_TAGS, error="More than the limit of {max} tags.")
        super().__init__(Text(MAX_TAG, blank=True), validate=too_many, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        if isinstance(value, str):
            try:
                value = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
            except (ValueError, RecursionError):
                raise ValidationError('Starts like a JSON list but is not one. Send ["a", "b"] or a, b.') from None
        if not isinstance(value, list | tuple) or not all(isinstance(tag, str) for tag in value):
            raise ValidationError('Must be a list of strings, or a string such as "a, b".')
        return tuple(super()._deserialize(clean_tags(value)[: MAX_TAGS + 1], attr, data, **kwargs))


class Time(fields.String):
    """Checked here, and read once the time zone is known."""

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            read_time(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None
        return value


class Zone(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            # In a URL the "+" of Etc/GMT+5 arrives as a space.
            return ZoneInfo(super()._deserialize(value, attr, data, **kwargs).replace(" ", "+"))
        except (ValueError, KeyError, OSError, TypeError, ImportError, RecursionError):
            raise ValidationError("Not a known time zone. Use an IANA name such as Europe/Lisbon.") from None


def _about(description: str, example: Any = None) -> dict[str, Any]:
    return {"description": description} | ({} if example is None else {"examples": [example]})


class Request(Schema):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.error_messages["unknown"] = f"Unknown field. This takes {', '.join(sorted(self.fields)) or 'none'}."

    @pre_load
    def _null_means_unset(self, data: Mapping[str, Any], **_: Any) -> dict[str, Any]:
        """Many clients, and most language models, send null for a field that they have nothing to say about."""
        unset = {name for name, field in self.fields.items() if not field.allow_none}
        return {name: value for name, value in data.items() if value is not None or name not in unset}


class Nothing(Request):
    pass


class Described(Request):
    tags = Tags(metadata=_about("Key words; lower-cased.", ["postgres", "staging"]))
    score = Score(metadata=_about("Importance, 0 to 1.", 0.7))
    category = Choice(*CATEGORIES)
    source = Text(MAX_SOURCE, blank=True, metadata=_about("The conversation or document that it came from."))
    pinned = fields.Boolean(metadata=_about("A pinned note never fades."))


class Remember(Described):
    text = Text(MAX_TEXT, required=True, metadata=_about("What to remember.", "Staging Postgres listens on port 6543"))
    created = Time(metadata=_about("When it was said, if not now: ISO 8601, a date or epoch seconds."))
    replaces = Id(metadata=_about("The id of a note that this one makes outdated."))
    distill = fields.Boolean(load_default=True, metadata=_about("False stores the text as it is, with no tags added."))

    @post_load
    def _read_created(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        return data | ({"created": read_time(data["created"])} if "created" in data else {})


class Edit(Described):
    text = Text(MAX_TEXT, metadata=_about("The corrected note.", "Staging Postgres listens on port 6544"))
    original = fields.Raw(
        allow_none=True,
        validate=validate.Equal(None, error="Can only be null, which removes it."),
        metadata=_about("Null removes the original text.") | {"type": "null"},
    )


class Filtered(Request):
    """Loads the filters as one `where`."""

    tag = Tags(metadata=_about("Only notes with all of these tags."))
    category = Choice(*CATEGORIES)
    since = Time(metadata=_about("Only notes created at or after this time or date."))
    until = Time(metadata=_about("Only notes created at or before this time or date."))
    archived = Choice("false", "true", "any", load_default="false")
    tz = Zone(metadata=_about('The IANA time zone of bare dates and of words like "yesterday".', "Europe/Lisbon"))

    @post_load
    def _gather(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        zone = data.get("tz", UTC)
        data["where"] = Filter(
            tags=data.pop("tag", ()),
            category=data.pop("category", None),
            since=_bound(data, "since", zone),
            until=_bound(data, "until", zone),
            archived={"false": False, "true": True, "any": None}[data.pop("archived", "false")],
        )
        return data


def _bound(data: dict[str, Any], name: str, zone: tzinfo) -> datetime | None:
    try:
        return read_time(data.pop(name), zone=zone, end_of_day=name == "until") if name in data else None
    except ValueError as error:
        raise ValidationError(str(error), name) from None


class Ask(Filtered):
    q = Text(MAX_QUESTION, required=True, metadata=_about("The question.", "Which port does staging use?"))
    top_k = Whole(1, MAX_TOP_K, load_default=3, metadata=_about("The most notes to return."))
    budget = Whole(0, 10**9, metadata=_about("The most text to return, in tokens. Notes are never cut."))
    format = Choice("json", "text", load_default="json")


class ListNotes(Filtered):
    sort = Choice("weakest", "newest", load_default="weakest")
    status = Choice(*STATUSES)
    limit = Whole(1, MAX_LIMIT, load_default=50)
    cursor = Text(500, metadata=_about("The `next` of the page before."))

    @post_load
    def _zone_is_spent(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {name: value for name, value in data.items() if name != "tz"}


class Heartbeat(Request):
    limit = Whole(0, MAX_LIMIT, load_default=5, metadata=_about("The most notes to list from each band."))
    min_score = Score(metadata=_about("Ignore notes scored under this."))
    format = Choice("json", "text", load_default="json")


class Ids(Request):
    ids = fields.List(Id(), required=True, metadata={"maxItems": MAX_IDS, "examples": [["k3v9x2ma"]]})

    @pre_load
    def _count_first(self, data: Mapping[str, Any], **_: Any) -> Mapping[str, Any]:
        ids = data.get("ids")
        if isinstance(ids, str):
            ids = [id.strip() for id in ids.split(",")]
        if isinstance(ids, list) and len(ids) > MAX_IDS:
            raise ValidationError(f"More than the limit of {MAX_IDS:,} ids.", "ids")
        return data if ids is None else {**data, "ids": ids}


class Tidy(Request):
    days = fields.Float(
        load_default=30, validate=validate.Range(0, 36_500), metadata=_about("Unreviewed for at least this long.", 30)
    )
    max_score = Score(load_default=0.5, metadata=_about("Scored at most this."))
    apply = fields.Boolean(load_default=False, metadata=_about("True archives the notes; false only lists them."))


class Export(Request):
    format = Choice("json", "markdown", load_default="json")


class Import(Request):
    dry_run = fields.Boolean(load_default=False, metadata=_about("Report what would be imported, and store nothing."))
