"""Each operation, declared once. The routes, OpenAPI, MCP, the commands and the Python class read this table."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, Generic, TypeVar, cast, get_type_hints

from marshmallow import Schema

from .api import conversations as conversation_text
from .api import replies, schemas, text
from .api.field_types import Id
from .domain.errors import EbbnoteError
from .service import OpenMemory, archive, conversations, import_export, listing, notebooks, settings
from .service.briefing import briefing
from .service.capture import capture
from .service.edit import edit
from .service.forget import forget, forget_conversation
from .service.heartbeat import heartbeat
from .service.keeping import keep
from .service.mentions import forget_ids_or_mentions
from .service.remember import remember
from .service.review import review
from .service.tidy import tidy

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Operation(Generic[R]):
    name: str
    route: str  # the method and the path
    run: Callable[..., R]  # the use case. It takes an OpenMemory, the path's variable and the checked fields.
    takes: type[schemas.Request] = schemas.Nothing
    lines: Callable[[R], list[str]] | None = None  # the text form, less the warnings
    writes: bool | Callable[[Mapping[str, Any]], bool] = False  # always, never, or as the fields decide
    owner_only: bool = False

    @property
    def summary(self) -> str:
        """The first line of the use case's docstring."""
        return (self.run.__doc__ or "").partition("\n")[0]

    @cached_property
    def gives(self) -> type[R]:
        return cast(type[R], get_type_hints(self.run)["return"])

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def variable(self) -> str | None:
        return next(iter(re.findall("<(.*)>", self.path)), None)

    @cached_property
    def arguments(self) -> Schema:
        """The fields with the path's variable among them, for callers that have no URL."""
        variable = {self.variable: Id(required=True)} if self.variable else {}
        return self.takes.from_dict(dict(variable))()

    def is_writing(self, fields: Mapping[str, Any]) -> bool:
        return self.writes(fields) if callable(self.writes) else self.writes

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        fields = schemas.load(self.arguments, given)
        if self.lines:
            fields.pop("format", None)  # the use case gives a reply, whatever form it is then shown in
        return fields

    def call(self, memory: OpenMemory, given: Mapping[str, Any]) -> R:
        reply = self.run(memory, **self.checked(given))
        if isinstance(reply, replies.ManyNotes | replies.NotePage):  # only a route decodes them one at a time
            reply.notes = list(reply.notes)
        return with_warnings(memory, reply)

    def text(self, reply: R) -> str:
        assert self.lines
        return "\n".join([*self.lines(reply), *text.warning_lines(getattr(reply, "warnings", ()))])


def with_warnings(memory: OpenMemory, reply: R) -> R:
    """Add what the store has to say about the notebook, where a reply has a place for that."""
    if hasattr(reply, "warnings"):
        with suppress(EbbnoteError):  # the operation is done, and an error now would say that it is not
            reply.warnings += memory.notebook.warnings()
    return replies.with_codes(reply)


def _ask(memory: OpenMemory, **fields: Any) -> replies.AskReply:
    """Find the notes and the exchanges that answer a question, best first."""
    from .service.ask import ask  # loads numpy, which most commands can do without

    return ask(memory, **fields)


def _forget_one(memory: OpenMemory, id: str) -> replies.Forgotten:
    """Erase a note or an exchange for good."""
    return forget(memory, [id])


def _for_one(
    many: Operation[replies.ManyNotes], verb: str, takes: type[schemas.Request] = schemas.Nothing
) -> Operation[replies.OneNote]:
    """The same operation for a single note, whose id is in the path."""

    def run(memory: OpenMemory, id: str, **fields: Any) -> replies.OneNote:
        reply = many.run(memory, [id], **fields)
        return replies.OneNote(reply.notes[0], reply.warnings)

    run.__doc__ = many.summary
    name = many.name.removesuffix("_many")
    return Operation(name, f"{many.route}/<id>", run, takes, partial(text.changed, verb), writes=True)


def _unless_dry_run(fields: Mapping[str, Any]) -> bool:
    return not fields.get("dry_run")


REMEMBER = Operation("remember", "POST /remember", remember, schemas.Remember, text.remembered, writes=True)
ASK = Operation("ask", "GET /ask", _ask, schemas.AskByGet, conversation_text.answer)
ASK_BY_POST = Operation("ask_by_post", "POST /ask", _ask, schemas.Ask, ASK.lines, writes=itemgetter("review"))
CAPTURE = Operation("capture", "POST /capture", capture, schemas.Capture, text.captured, writes=_unless_dry_run)
BRIEFING = Operation("briefing", "GET /briefing", briefing, schemas.Brief, conversation_text.briefing)
HEARTBEAT = Operation("heartbeat", "GET /heartbeat", heartbeat, schemas.Heartbeat, text.pulse)
STATS = Operation("stats", "GET /stats", notebooks.stats)

LIST_NOTES = Operation("list_notes", "GET /notes", listing.list_notes, schemas.ListNotes, text.page)
GET_NOTE = Operation("get_note", "GET /notes/<id>", listing.get_note)
EDIT = Operation("edit", "PATCH /notes/<id>", edit, schemas.Edit, text.saved, writes=True)
REPLACE = Operation("replace", "POST /replace", archive.replace_note, schemas.Replace, text.replaced, writes=True)
REVIEW_MANY = Operation("review_many", "POST /review", review, schemas.ReviewMany, writes=True)
ARCHIVE_MANY = Operation("archive_many", "POST /archive", archive.archive, schemas.Ids, writes=True)
RESTORE_MANY = Operation("restore_many", "POST /restore", archive.restore, schemas.Ids, writes=True)
FORGET_MANY = Operation(
    "forget_many", "POST /forget", forget_ids_or_mentions, schemas.Forget, conversation_text.forgotten, writes=True
)
REVIEW = _for_one(REVIEW_MANY, "Reviewed", schemas.Review)
ARCHIVE = _for_one(ARCHIVE_MANY, "Archived")
RESTORE = _for_one(RESTORE_MANY, "Restored")
FORGET = Operation("forget", "DELETE /forget/<id>", _forget_one, lines=FORGET_MANY.lines, writes=True)
TIDY = Operation("tidy", "POST /tidy", tidy, schemas.Tidy, writes=itemgetter("apply"))

KEEP_CONVERSATION = Operation(
    "keep_conversation", "POST /conversations", keep, schemas.KeepConversation, conversation_text.kept, writes=True
)
LIST_CONVERSATIONS = Operation(
    "list_conversations",
    "GET /conversations",
    conversations.list_conversations,
    schemas.ListConversations,
    conversation_text.conversation_page,
)
GET_CONVERSATION = Operation(
    "get_conversation",
    "GET /conversations/<id>",
    conversations.get_conversation,
    schemas.GetConversation,
    conversation_text.exchange_page,
)
FORGET_CONVERSATION = Operation(
    "forget_conversation", "DELETE /conversations/<id>", forget_conversation, lines=FORGET_MANY.lines, writes=True
)

GET_SETTINGS = Operation("get_settings", "GET /settings", settings.get_settings)
CHANGE_SETTINGS = Operation(
    "change_settings", "PATCH /settings", settings.change_settings, schemas.ChangeSettings, writes=True
)
EXPORT: Operation[Any] = Operation("export", "GET /export", import_export.export, schemas.Export)
IMPORT = Operation("import_file", "POST /import", import_export.import_file, schemas.Import, writes=_unless_dry_run)
LIST_NOTEBOOKS = Operation("list_notebooks", "GET /notebooks", notebooks.list_notebooks, owner_only=True)
DELETE_NOTEBOOK = Operation(
    "delete_notebook", "DELETE /notebooks/<name>", notebooks.delete_notebook, writes=True, owner_only=True
)

_FOR_MANY: list[Operation[Any]] = [REVIEW_MANY, ARCHIVE_MANY, RESTORE_MANY, FORGET_MANY]
# Each group is a blueprint, and a section of the API reference.
GROUPS: dict[str, list[Operation[Any]]] = {
    "memory": [REMEMBER, ASK, ASK_BY_POST, CAPTURE, BRIEFING, REVIEW, FORGET, HEARTBEAT, STATS],
    "notes": [LIST_NOTES, GET_NOTE, EDIT, REPLACE, ARCHIVE, RESTORE, *_FOR_MANY, TIDY],
    "conversations": [KEEP_CONVERSATION, LIST_CONVERSATIONS, GET_CONVERSATION, FORGET_CONVERSATION],
    "notebooks": [GET_SETTINGS, CHANGE_SETTINGS, EXPORT, IMPORT, LIST_NOTEBOOKS, DELETE_NOTEBOOK],
}
