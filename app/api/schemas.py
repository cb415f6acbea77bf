"""What callers may send. HTTP, the command and MCP all check their input here, and nothing here knows Flask."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load, pre_load, validate, validates_schema

from ..config import NOTEBOOK_NAME
from ..domain.curve import CURVES, STATUSES
from ..domain.errors import Invalid
from ..domain.filters import Filter, GivenFilter
from ..domain.note import (
    CATEGORIES,
    KINDS,
    MAX_METADATA,
    MAX_PROJECT,
    MAX_SOURCE,
    MAX_TAG,
    MAX_TAGS,
    MAX_TEXT,
    RANGES,
    checked_metadata,
    clean_tags,
    split_tags,
)
from ..domain.secrets import has_secret
from ..domain.times import YEARS, read_time_or_day, zone_named
from ..domain.unicode import UNSTORABLE

MAX_BODY = 256 * 2**10
MAX_IMPORT = 16 * 2**20
MAX_QUESTION = MAX_TEXT
MAX_MESSAGES = 200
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
        super().__init__(validate=validate.Range(*RANGES["score"], error="Must be from 0 to 1."), **options)


class Tags(fields.List[str]):
    """A list, "a, b", or a JSON list inside a string."""

    def __init__(self, **options: Any) -> None:
        too_many = validate.Length(max=MAX_TAGS, error="More than the limit of {max} tags.")
        super().__init__(Text(MAX_TAG, blank=True), validate=too_many, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        if isinstance(value, str):
            try:
                value = split_tags(value)
            except (ValueError, RecursionError):
                raise ValidationError('Starts like a JSON list but is not one. Send ["a", "b"] or a, b.') from None
        if not isinstance(value, list | tuple) or not all(isinstance(tag, str) for tag in value):
            raise ValidationError('Must be a list of strings, or a string such as "a, b".')
        return tuple(super()._deserialize(clean_tags(value)[: MAX_TAGS + 1], attr, data, **kwargs))


class Time(fields.String):
    """A bare date stays a date, to be read in the notebook's zone."""

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            return read_time_or_day(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Day(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        with suppress(ValueError):
            if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)) and (day := date.fromisoformat(value)).year in YEARS:
                return day
        raise ValidationError("Not a day. Write it as YYYY-MM-DD.")


class Zone(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            # In a URL the "+" of Etc/GMT+5 arrives as a space.
            return zone_named(super()._deserialize(value, attr, data, **kwargs).replace(" ", "+"))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Object(fields.Dict):
    """A JSON object, or one inside a string, as a form or the command sends it."""

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        try:
            return checked_metadata(json.loads(value) if isinstance(value, str) else value)
        except (ValueError, RecursionError):
            raise ValidationError(f"Must be a JSON object of at most {MAX_METADATA:,} bytes, with no NUL.") from None


class Pairs(fields.List[str]):
    def __init__(self, **options: Any) -> None:
        super().__init__(Text(MAX_METADATA), validate=validate.Length(max=MAX_TAGS), **options)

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
    """As it is in a tag."""

    def __init__(self, **options: Any) -> None:
        super().__init__(MAX_PROJECT, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> str:
        return clean_tags([super()._deserialize(value, attr, data, **kwargs)])[0]


class Messages(fields.List[Any]):
    def __init__(self, **options: Any) -> None:
        super().__init__(fields.Dict(), **options)

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any) -> Any:
        if isinstance(value, list) and len(value) > MAX_MESSAGES:
            raise ValidationError(f"More than the limit of {MAX_MESSAGES} messages. Send the conversation in parts.")
        return [self._message(n, one or {}) for n, one in enumerate(super()._deserialize(value, attr, data, **kwargs))]

    def _message(self, place: int, message: dict[str, Any]) -> tuple[str, str]:
        """A call of a tool has no content, and a part such as an image has no text."""
        role, content = message.get("role"), message.get("content") or []
        parts = content if isinstance(content, list) else [content]
        texts = [part.get("text", "") if isinstance(part, dict) and parts is content else part for part in parts]
        if not isinstance(role, str) or not all(isinstance(text, str) for text in texts):
            raise ValidationError(
                {place: ["Needs a `role`, and a `content` that is a string or a list of text parts."]}
            )
        return role.lower(), UNSTORABLE.sub("", "\n".join(filter(None, texts)))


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
    kind = Choice(*KINDS, metadata=_about("Inferred if not given. A passing note is true for hours or days."))
    about = Day(metadata=_about("The day that a plan falls on, YYYY-MM-DD. Read from the text if not given."))
    ends = Day(metadata=_about("A plan's last day, if it spans several."))
    metadata = Object(metadata=_about("Your own JSON object, up to 2 KiB. Not searched."))

    @post_load
    def _no_secret_is_a_tag(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        return data | ({"tags": tuple(tag for tag in data["tags"] if not has_secret(tag))} if "tags" in data else {})


class Remember(Described):
    text = Text(MAX_TEXT, required=True, metadata=_about("What to remember.", "Staging Postgres listens on port 6543"))
    created = Time(metadata=_about("When it was said, if not now: ISO 8601, a date or epoch seconds."))
    replaces = Id(metadata=_about("The id of a note that this one makes outdated."))
    distill = fields.Boolean(load_default=True, metadata=_about("False stores the text as it is, with no tags added."))


class Edit(Described):
    text = Text(MAX_TEXT, metadata=_about("The corrected note.", "Staging Postgres listens on port 6544"))
    about = Day(allow_none=True, metadata=_about("The day that a plan falls on, YYYY-MM-DD. Null removes it."))
    ends = Day(allow_none=True, metadata=_about("A plan's last day, if it spans several."))
    original = fields.Raw(
        allow_none=True,
        validate=validate.Equal(None, error="Can only be null, which removes it."),
        metadata=_about("Null removes the original text."),
    )


class Reckoned(Request):
    now = Time(metadata=_about("The moment from which days and strengths are reckoned."))
    tz = Zone(metadata=_about("The IANA time zone of days, if not the notebook's.", "Europe/Lisbon"))


class Filtered(Reckoned):
    """Loads the filters as one `where`."""

    tag = Tags(metadata=_about("Only notes with all of these tags."))
    category = Choice(*CATEGORIES)
    kind = Choice(*KINDS)
    pinned = fields.Boolean(metadata=_about("Only pinned notes, or only the others."))
    source = Text(MAX_SOURCE, blank=True, metadata=_about("Only notes from this source."))
    meta = Pairs(metadata=_about("Only notes whose metadata has each key:value."))
    project = Project(metadata=_about("Hide the notes that are tagged for another project."))
    since = Time(metadata=_about("Only notes created at or after this time or date."))
    until = Time(metadata=_about("Only notes created at or before this time or date."))
    archived = Choice("false", "true", "any", load_default="false")

    @post_load
    def _gather(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        where = Filter(
            tags=data.pop("tag", ()),
            kinds=frozenset([data.pop("kind")]) if "kind" in data else None,
            exclude=frozenset(data.pop("exclude", ())) or None,
            archived={"false": False, "true": True, "any": None}[data.pop("archived")],
            **{name: data.pop(name) for name in ("category", "pinned", "source", "meta", "project") if name in data},
        )
        data["where"] = GivenFilter(where, data.pop("since", None), data.pop("until", None))
        return data


class AskByGet(Filtered):
    q = Text(MAX_QUESTION, required=True, metadata=_about("A question or a prompt.", "Which port does staging use?"))
    top_k = Whole(1, MAX_TOP_K, load_default=3, metadata=_about("The most notes to return."))
    budget = Whole(0, 10**9, metadata=_about("The most text to return, in tokens. Notes are never cut."))
    strict = fields.Boolean(load_default=False, metadata=_about("Only notes that would change the reply to a prompt."))
    passages = fields.Boolean(load_default=False, metadata=_about("Of a long note, show the part that matched."))
    exclude = IdList(metadata=_about("Ids to leave out."))  # type: ignore[assignment]
    format = Choice("json", "text", load_default="json")


class Ask(AskByGet):
    review = fields.Boolean(load_default=False, metadata=_about("Count the first note as reviewed, once a day."))


class Brief(Filtered):
    budget = Whole(0, 10**9, load_default=800, metadata=_about("The most text to return, in tokens."))
    format = Choice("json", "text", load_default="json")


class ListNotes(Filtered):
    sort = Choice("weakest", "newest", "score", load_default="weakest")
    status = Choice(*STATUSES)
    limit = Whole(1, MAX_LIMIT, load_default=50)
    cursor = Text(500, metadata=_about("The `next` of the page before."))


class Heartbeat(Reckoned):
    limit = Whole(0, MAX_LIMIT, load_default=5, metadata=_about("The most entries in each list."))
    min_score = Score(metadata=_about("Ignore notes scored under this."))
    format = Choice("json", "text", load_default="json")


class Ids(Request):
    ids = IdList(required=True, metadata={"examples": [["k3v9x2ma"]]})


class Replace(Request):
    old = Id(required=True, metadata=_about("The outdated note's id.", "k3v9x2ma"))
    new = Id(required=True, metadata=_about("The id of the note that takes its place.", "p7d2c4nb"))


class Capture(Request):
    messages = Messages(
        required=True, metadata=_about("The conversation.", [{"role": "user", "content": "I am vegan."}])
    )
    created = Time(metadata=_about("When it was said, if not now."))
    source = Text(MAX_SOURCE, blank=True, metadata=_about("The conversation's id."))
    project = Project(metadata=_about("Notes about the work are tagged project:NAME."))
    dry_run = fields.Boolean(load_default=False, metadata=_about("Report what would be kept, and store nothing."))
    distill = fields.Boolean(load_default=True, metadata=_about("False keeps the conversation from the LLM."))


class ChangeSettings(Request):
    curve = Choice(*CURVES, metadata=_about("How notes fade.", "adaptive"))
    tz = Zone(metadata=_about("The notebook's IANA time zone.", "Europe/Lisbon"))


class Tidy(Request):
    days = fields.Float(
        load_default=30, validate=validate.Range(0, 36_500), metadata=_about("Unreviewed for at least this long.", 30)
    )
    max_score = Score(load_default=0.5, metadata=_about("Scored at most this."))
    apply = fields.Boolean(load_default=False, metadata=_about("True archives the notes; false only lists them."))
    now = Time(metadata=_about("The moment from which strengths are reckoned. Not with `apply`."))

    @validates_schema
    def _applies_only_to_the_present(self, data: dict[str, Any], **_: Any) -> None:
        if data["apply"] and "now" in data:
            raise ValidationError("Cannot be given with `apply`.", "now")


class Export(Request):
    format = Choice("json", "markdown", load_default="json")


class Import(Request):
    dry_run = fields.Boolean(load_default=False, metadata=_about("Report what would be imported, and store nothing."))
    name = Text(MAX_SOURCE, blank=True, metadata=_about("The file's name, which gives notes their source and date."))
