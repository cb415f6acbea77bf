"""What callers may send. HTTP, the command and MCP all check their input here, and nothing here knows Flask."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load, pre_load, validate, validates_schema

from ..config import NOTEBOOK_NAME
from ..domain.curve import CURVES, DAY, MAX_CONVERSATION_DAYS, STATUSES
from ..domain.errors import Invalid
from ..domain.exchange import MAX_TITLE
from ..domain.filters import Filter, GivenFilter
from ..domain.note import CATEGORIES, KINDS, MAX_SOURCE, MAX_TEXT
from ..domain.unicode import UNSTORABLE
from .field_types import (
    Choice,
    Day,
    DaysOrForever,
    Id,
    IdList,
    Messages,
    Object,
    Pairs,
    Project,
    Score,
    Tags,
    Text,
    Time,
    TimedMessages,
    Whole,
    Zone,
)

MAX_BODY = 256 * 2**10
MAX_IMPORT = 16 * 2**20
MAX_QUESTION = MAX_TEXT
MAX_TOP_K = 100
MAX_EXCHANGES = 100
MAX_LIMIT = 500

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
            {"notebook": ["Use 1 to 64 letters, digits and ._@+-|:=~, starting with a letter or digit."]}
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
    tags = Tags(masks_secrets=True, metadata=_about("Key words; lower-cased.", ["postgres", "staging"]))
    score = Score(metadata=_about("Importance, 0 to 1.", 0.7))
    category = Choice(*CATEGORIES)
    source = Text(MAX_SOURCE, blank=True, metadata=_about("The conversation or document that it came from."))
    pinned = fields.Boolean(metadata=_about("A pinned note never fades."))
    kind = Choice(*KINDS, metadata=_about("Inferred if not given. A passing note is true for hours or days."))
    about = Day(metadata=_about("The day that a plan falls on, YYYY-MM-DD. Read from the text if not given."))
    ends = Day(metadata=_about("A plan's last day, if it spans several."))
    metadata = Object(metadata=_about("Your own JSON object, up to 2 KiB. Not searched."))


class Remember(Described):
    text = Text(MAX_TEXT, required=True, metadata=_about("What to remember.", "Staging Postgres listens on port 6543"))
    created = Time(metadata=_about("When it was said, if not now: ISO 8601, a date or epoch seconds."))
    project = Project(metadata=_about("The repository that it is about. Other projects do not see it."))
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
    until = Time(end=True, metadata=_about("Only notes created at or before this time or date."))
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
    exchanges = Whole(0, MAX_EXCHANGES, load_default=3, metadata=_about("The most exchanges to return."))
    budget = Whole(0, 10**9, metadata=_about("The most text to return, in tokens. Notes are never cut."))
    strict = fields.Boolean(load_default=False, metadata=_about("Only notes that would change the reply to a prompt."))
    passages = fields.Boolean(load_default=True, metadata=_about("Of a long note, show the part that matched."))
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
    project = Project(metadata=_about("Ignore the notes that are tagged for another project."))
    format = Choice("json", "text", load_default="json")


class Ids(Request):
    ids = IdList(required=True, metadata={"examples": [["k3v9x2ma"]]})


class Review(Request):
    once_in = Whole(
        0,
        DAY,
        post_load=lambda seconds: timedelta(seconds=seconds),
        metadata=_about("A review within this many seconds of the last one is not counted."),
    )


class ReviewMany(Ids, Review):
    pass


class Forget(Request):
    ids = IdList(metadata=_about("Of notes, exchanges or conversations.", ["k3v9x2ma"]))
    mentioning = Text(MAX_TITLE, metadata=_about("In place of `ids`: a word or phrase, as whole words in any case."))
    apply = fields.Boolean(load_default=False, metadata=_about("With `mentioning`: true erases; false only lists."))

    @validates_schema
    def _names_what_to_forget(self, data: dict[str, Any], **_: Any) -> None:
        if ("ids" in data) == ("mentioning" in data):
            raise ValidationError("Give either `ids` or `mentioning`.", "ids")


class KeepConversation(Request):
    messages = TimedMessages(
        required=True,
        metadata=_about(
            "All of it, or only its latest exchange. Each message may have a `created`.",
            [
                {"role": "user", "content": "Why do uploads fail?"},
                {"role": "assistant", "content": "The disk is full."},
            ],
        ),
    )
    source = Text(MAX_SOURCE, required=True, metadata=_about("Your own id for the conversation.", "chat-42"))
    project = Project(metadata=_about("The repository that it was held in."))
    created = Time(metadata=_about("When it was said, if not now."))
    title = Text(MAX_TITLE, blank=True)


class ListConversations(Request):
    project = Project(metadata=_about("Only this project's."))
    source = Text(MAX_SOURCE, metadata=_about("Only the one with this source."))
    since = Time(metadata=_about("Only those with an exchange at or after this time or date."))
    until = Time(end=True, metadata=_about("Only those with an exchange at or before this time or date."))
    limit = Whole(1, MAX_LIMIT, load_default=20)
    cursor = Text(500, metadata=_about("The `next` of the page before."))


class GetConversation(Request):
    around = Id(metadata=_about("The id of an exchange, which the page then has in its middle."))
    limit = Whole(1, MAX_LIMIT, load_default=20, metadata=_about("The most exchanges to return."))
    cursor = Text(500, metadata=_about("The `next` or `previous` of another page."))
    format = Choice("json", "text", load_default="json")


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
    conversation_days = DaysOrForever(
        MAX_CONVERSATION_DAYS, metadata=_about("Erase exchanges older than this. Null, or `forever`, keeps them.")
    )


class Tidy(Request):
    days = fields.Float(
        load_default=30, validate=validate.Range(0, 36_500), metadata=_about("Unreviewed for at least this long.", 30)
    )
    max_score = Score(load_default=0.5, metadata=_about("Scored at most this."))
    kind = Choice(*KINDS, metadata=_about("Only this kind. Without it, lasting notes are left alone."))
    apply = fields.Boolean(load_default=False, metadata=_about("True archives the notes; false only lists them."))
    now = Time(metadata=_about("The moment from which strengths are reckoned. Not with `apply`."))

    @validates_schema
    def _applies_only_to_the_present(self, data: dict[str, Any], **_: Any) -> None:
        if data["apply"] and "now" in data:
            raise ValidationError("Cannot be given with `apply`.", "now")


class Export(Request):
    format = Choice("json", "markdown", load_default="json")
    conversations = fields.Boolean(load_default=True, metadata=_about("False leaves them out of a JSON export."))


class Import(Request):
    dry_run = fields.Boolean(load_default=False, metadata=_about("Report what would be imported, and store nothing."))
    name = Text(MAX_SOURCE, blank=True, metadata=_about("The file's name, which gives notes their source and date."))
    project = Project(metadata=_about("For the notes and conversations that name no project of their own."))
    conversations = fields.Boolean(load_default=True, metadata=_about("False takes only notes from conversations."))
