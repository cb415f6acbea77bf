"""Each operation, declared once. The routes, OpenAPI, MCP, the commands and the Python class read this table."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from marshmallow import Schema

from .api import conversations as conversation_text
from .api import replies, schemas, text
from .api.field_types import Id
from .domain.curve import NotebookSettings
from .domain.errors import EbbnoteError
from .service import (
    OpenMemory,
    archive,
    capture,
    conversations,
    edit,
    forget,
    heartbeat,
    import_export,
    keeping,
    listing,
    mentions,
    notebooks,
    recent,
    remember,
    review,
    settings,
    tidy,
)

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Operation(Generic[R]):
    name: str
    route: str  # the method and the path
    summary: str
    run: Callable[..., R]  # the use case. It takes an OpenMemory, the path's variable and the checked fields.
    gives: type[R]
    takes: type[schemas.Request] = schemas.Nothing
    lines: Callable[[R], list[str]] | None = None  # the text form, less the warnings
    writes: bool | str = False  # or a field that decides: "apply" if it is true, "not dry_run" if it is false
    owner_only: bool = False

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
        if isinstance(self.writes, bool):
            return self.writes
        return bool(fields.get(self.writes.removeprefix("not "))) != self.writes.startswith("not ")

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
    from .service.exchanges import ask  # loads numpy, which most commands can do without

    return ask(memory, **fields)


def _for_one(
    many: Operation[replies.ManyNotes], verb: str, takes: type[schemas.Request] = schemas.Nothing
) -> Operation[replies.OneNote]:
    """The same operation for a single note, whose id is in the path."""

    def run(memory: OpenMemory, id: str, **fields: Any) -> replies.OneNote:
        reply = many.run(memory, [id], **fields)
        return replies.OneNote(reply.notes[0], reply.warnings)

    name, lines = many.name.removesuffix("_many"), partial(text.changed, verb)
    return Operation(name, f"{many.route}/<id>", many.summary, run, replies.OneNote, takes, lines, writes=True)


REMEMBER = Operation(
    "remember",
    "POST /remember",
    "Store a note, or strengthen the one that it repeats.",
    remember.remember,
    takes=schemas.Remember,
    gives=replies.Remembered,
    lines=text.remembered,
    writes=True,
)
ASK = Operation(
    "ask",
    "GET /ask",
    "Find the notes and the exchanges that answer a question, best first.",
    _ask,
    takes=schemas.AskByGet,
    gives=replies.AskReply,
    lines=conversation_text.answer,
)
ASK_BY_POST = replace(ASK, name="ask_by_post", route="POST /ask", takes=schemas.Ask, writes="review")
CAPTURE = Operation(
    "capture",
    "POST /capture",
    "Store what the user said in a conversation that will matter later.",
    capture.capture,
    takes=schemas.Capture,
    gives=replies.Captured,
    lines=text.captured,
    writes="not dry_run",
)
BRIEFING = Operation(
    "briefing",
    "GET /briefing",
    "Give what an agent should know before the first word.",
    recent.briefing,
    takes=schemas.Brief,
    gives=replies.Briefing,
    lines=conversation_text.briefing,
)
FORGET = Operation(
    "forget",
    "DELETE /forget/<id>",
    "Erase a note or an exchange for good.",
    lambda memory, id: forget.forget(memory, [id]),
    gives=replies.Forgotten,
    lines=text.forgotten,
    writes=True,
)
HEARTBEAT = Operation(
    "heartbeat",
    "GET /heartbeat",
    "Say which notes need attention.",
    heartbeat.heartbeat,
    takes=schemas.Heartbeat,
    gives=replies.Pulse,
    lines=text.pulse,
)
STATS = Operation(
    "stats", "GET /stats", "Count the notes, and name the store and the model.", notebooks.stats, replies.Stats
)
LIST_NOTES = Operation(
    "list_notes",
    "GET /notes",
    "List notes, a page at a time.",
    listing.list_notes,
    takes=schemas.ListNotes,
    gives=replies.NotePage,
    lines=text.page,
)
GET_NOTE = Operation(
    "get_note", "GET /notes/<id>", "Get a note, and those that it replaced.", listing.get_note, replies.NoteWithHistory
)
EDIT = Operation(
    "edit",
    "PATCH /notes/<id>",
    "Correct or pin a note.",
    edit.edit,
    takes=schemas.Edit,
    gives=replies.OneNote,
    lines=partial(text.changed, "Saved"),
    writes=True,
)
REPLACE = Operation(
    "replace",
    "POST /replace",
    "Archive an outdated note, in favour of one that is already stored.",
    archive.replace_note,
    takes=schemas.Replace,
    gives=replies.Replaced,
    lines=text.replaced,
    writes=True,
)
REVIEW_MANY = Operation(
    "review_many",
    "POST /review",
    "Bring notes back to full strength, and slow their fading.",
    review.review,
    takes=schemas.ReviewMany,
    gives=replies.ManyNotes,
    writes=True,
)
ARCHIVE_MANY = Operation(
    "archive_many",
    "POST /archive",
    "Put notes out of sight, and keep them.",
    archive.archive,
    takes=schemas.Ids,
    gives=replies.ManyNotes,
    writes=True,
)
RESTORE_MANY = Operation(
    "restore_many",
    "POST /restore",
    "Bring back archived or replaced notes.",
    archive.restore,
    takes=schemas.Ids,
    gives=replies.ManyNotes,
    writes=True,
)
REVIEW = _for_one(REVIEW_MANY, "Reviewed", schemas.Review)
ARCHIVE = _for_one(ARCHIVE_MANY, "Archived")
RESTORE = _for_one(RESTORE_MANY, "Restored")
FORGET_MANY = Operation(
    "forget_many",
    "POST /forget",
    "Erase notes and exchanges for good: by their ids, all or none, or all that mention something.",
    mentions.forget_ids_or_mentions,
    takes=schemas.Forget,
    gives=replies.Forgotten,
    lines=conversation_text.forgotten,
    writes=True,
)
TIDY = Operation(
    "tidy",
    "POST /tidy",
    "List the unimportant plans and passing notes that faded long ago, and with `apply` archive them.",
    tidy.tidy,
    takes=schemas.Tidy,
    gives=replies.Tidied,
    writes="apply",
)
KEEP_CONVERSATION = Operation(
    "keep_conversation",
    "POST /conversations",
    "Keep what was said in a conversation.",
    keeping.keep,
    takes=schemas.KeepConversation,
    gives=replies.KeptConversation,
    lines=conversation_text.kept,
    writes=True,
)
LIST_CONVERSATIONS = Operation(
    "list_conversations",
    "GET /conversations",
    "List conversations, the latest first.",
    conversations.list_conversations,
    takes=schemas.ListConversations,
    gives=replies.ConversationPage,
    lines=conversation_text.conversation_page,
)
GET_CONVERSATION = Operation(
    "get_conversation",
    "GET /conversations/<id>",
    "Read a conversation, a page at a time.",
    conversations.get_conversation,
    takes=schemas.GetConversation,
    gives=replies.ExchangePage,
    lines=conversation_text.exchange_page,
)
FORGET_CONVERSATION = Operation(
    "forget_conversation",
    "DELETE /conversations/<id>",
    "Erase a conversation for good.",
    forget.forget_conversation,
    gives=replies.Forgotten,
    lines=text.forgotten,
    writes=True,
)
GET_SETTINGS = Operation(
    "get_settings", "GET /settings", "Get the notebook's settings.", settings.get_settings, NotebookSettings
)
CHANGE_SETTINGS = Operation(
    "change_settings",
    "PATCH /settings",
    "Set the notebook's curve, its zone, or how long conversations are kept.",
    settings.change_settings,
    takes=schemas.ChangeSettings,
    gives=NotebookSettings,
    writes=True,
)
EXPORT: Operation[Any] = Operation(
    "export",
    "GET /export",
    "Download the whole notebook, archived notes too.",
    import_export.export,
    takes=schemas.Export,
    gives=Iterator,
)
IMPORT = Operation(
    "import_file",
    "POST /import",
    "Add the notes in a file: an export, or a file from another memory tool.",
    import_export.import_file,
    takes=schemas.Import,
    gives=replies.Imported,
    writes="not dry_run",
)
LIST_NOTEBOOKS = Operation(
    "list_notebooks",
    "GET /notebooks",
    "List the notebooks. Owner only.",
    notebooks.list_notebooks,
    gives=replies.Notebooks,
    owner_only=True,
)
DELETE_NOTEBOOK = Operation(
    "delete_notebook",
    "DELETE /notebooks/<name>",
    "Erase a whole notebook for good. Owner only.",
    notebooks.delete_notebook,
    gives=replies.Deleted,
    writes=True,
    owner_only=True,
)

_FOR_MANY: list[Operation[Any]] = [REVIEW_MANY, ARCHIVE_MANY, RESTORE_MANY, FORGET_MANY]
# Each group is a blueprint, and a section of the API reference.
GROUPS: dict[str, list[Operation[Any]]] = {
    "memory": [REMEMBER, ASK, ASK_BY_POST, CAPTURE, BRIEFING, REVIEW, FORGET, HEARTBEAT, STATS],
    "notes": [LIST_NOTES, GET_NOTE, EDIT, REPLACE, ARCHIVE, RESTORE, *_FOR_MANY, TIDY],
    "conversations": [KEEP_CONVERSATION, LIST_CONVERSATIONS, GET_CONVERSATION, FORGET_CONVERSATION],
    "notebooks": [GET_SETTINGS, CHANGE_SETTINGS, EXPORT, IMPORT, LIST_NOTEBOOKS, DELETE_NOTEBOOK],
}
