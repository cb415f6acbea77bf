"""`ebbnote.Memory`. docs/python.md describes it."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date, tzinfo
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, overload

from .. import operations
from ..api import replies, schemas
from ..domain.curve import NotebookSettings
from ..domain.errors import BadSetting, Invalid, TooLarge
from ..operations import Operation
from ..user import place
from .callers import open_caller
from .forking import LibraryCaller

R = TypeVar("R")


class Memory:
    """One notebook: in the file at `path`, on the server at `url`, or with neither where the command would find it.

    Each method is the route of that name. It takes the route's fields as keyword arguments, and raises a subclass of
    `ebbnote.Error`. Threads may share one Memory.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        notebook: str | None = None,
    ) -> None:
        found = place.for_command() if path is None and url is None else _place_at(path, url)
        if token:
            found = place.Place(found.env | {"EBBNOTE_TOKEN": token}, found.notebook)
        self._caller = LibraryCaller(partial(open_caller, found, notebook))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._caller.close()

    def remember(self, text: str, **fields: Any) -> replies.Remembered:
        return self._call(operations.REMEMBER, text=text, **fields)

    def capture(self, messages: Sequence[Mapping[str, Any]], **fields: Any) -> replies.Captured:
        return self._call(operations.CAPTURE, messages=messages, **fields)

    @overload
    def ask(self, q: str, *, format: Literal["json"] = ..., **fields: Any) -> replies.AskReply: ...
    @overload
    def ask(self, q: str, *, format: Literal["text"], **fields: Any) -> str: ...
    def ask(self, q: str, **fields: Any) -> object:
        return self._formatted(operations.ASK_BY_POST, q=q, **fields)

    @overload
    def briefing(self, *, format: Literal["json"] = ..., **fields: Any) -> replies.Briefing: ...
    @overload
    def briefing(self, *, format: Literal["text"], **fields: Any) -> str: ...
    def briefing(self, **fields: Any) -> object:
        return self._formatted(operations.BRIEFING, **fields)

    @overload
    def heartbeat(self, *, format: Literal["json"] = ..., **fields: Any) -> replies.Pulse: ...
    @overload
    def heartbeat(self, *, format: Literal["text"], **fields: Any) -> str: ...
    def heartbeat(self, **fields: Any) -> object:
        return self._formatted(operations.HEARTBEAT, **fields)

    def notes(self, **fields: Any) -> replies.NotePage:
        return self._call(operations.LIST_NOTES, **fields)

    def note(self, id: str) -> replies.NoteWithHistory:
        return self._call(operations.GET_NOTE, id=id)

    def edit(self, id: str, **fields: Any) -> replies.OneNote:
        return self._call(operations.EDIT, id=id, **fields)

    def replace(self, old: str, new: str) -> replies.Replaced:
        return self._call(operations.REPLACE, old=old, new=new)

    @overload
    def review(self, id: str, **fields: Any) -> replies.OneNote: ...
    @overload
    def review(self, *, ids: Sequence[str], **fields: Any) -> replies.ManyNotes: ...
    def review(self, id: str | None = None, **fields: Any) -> object:
        return self._one_or_many(operations.REVIEW, operations.REVIEW_MANY, id, fields)

    @overload
    def archive(self, id: str) -> replies.OneNote: ...
    @overload
    def archive(self, *, ids: Sequence[str]) -> replies.ManyNotes: ...
    def archive(self, id: str | None = None, **fields: Any) -> object:
        return self._one_or_many(operations.ARCHIVE, operations.ARCHIVE_MANY, id, fields)

    @overload
    def restore(self, id: str) -> replies.OneNote: ...
    @overload
    def restore(self, *, ids: Sequence[str]) -> replies.ManyNotes: ...
    def restore(self, id: str | None = None, **fields: Any) -> object:
        return self._one_or_many(operations.RESTORE, operations.RESTORE_MANY, id, fields)

    def forget(self, id: str | None = None, **fields: Any) -> replies.Forgotten:
        return self._one_or_many(operations.FORGET, operations.FORGET_MANY, id, fields)

    def keep_conversation(
        self, messages: Sequence[Mapping[str, Any]], *, source: str, **fields: Any
    ) -> replies.KeptConversation:
        return self._call(operations.KEEP_CONVERSATION, messages=messages, source=source, **fields)

    def conversations(self, **fields: Any) -> replies.ConversationPage:
        return self._call(operations.LIST_CONVERSATIONS, **fields)

    @overload
    def conversation(self, id: str, *, format: Literal["json"] = ..., **fields: Any) -> replies.ExchangePage: ...
    @overload
    def conversation(self, id: str, *, format: Literal["text"], **fields: Any) -> str: ...
    def conversation(self, id: str, **fields: Any) -> object:
        return self._formatted(operations.GET_CONVERSATION, id=id, **fields)

    def forget_conversation(self, id: str) -> replies.Forgotten:
        return self._call(operations.FORGET_CONVERSATION, id=id)

    def tidy(self, **fields: Any) -> replies.Tidied:
        return self._call(operations.TIDY, **fields)

    def settings(self, **fields: Any) -> NotebookSettings:
        return self._call(operations.CHANGE_SETTINGS if fields else operations.GET_SETTINGS, **fields)

    def stats(self) -> replies.Stats:
        return self._call(operations.STATS)

    def notebooks(self) -> replies.Notebooks:
        return self._call(operations.LIST_NOTEBOOKS)

    def delete_notebook(self, name: str) -> replies.Deleted:
        return self._call(operations.DELETE_NOTEBOOK, name=schemas.notebook_name(name))

    def export(self, format: Literal["json", "markdown"] = "json", **fields: Any) -> str:
        return b"".join(self._caller.get().export(**operations.EXPORT.checked({"format": format, **fields}))).decode()

    def import_(self, data: str | bytes | Path, **fields: Any) -> replies.Imported:
        """`data` is a file's content, or the Path of a file or a folder."""
        from ..formats.folders import in_memory  # slow to import

        options = operations.IMPORT.checked(fields)
        name = options.pop("name", "")
        content = data.encode(errors="replace") if isinstance(data, str) else data
        try:
            source = in_memory(content, name) if isinstance(content, bytes) else content
            return self._caller.get().import_files([source], **options)
        except OSError as error:
            raise Invalid(f"Cannot read {error.filename or data!s}: {error.strerror}.") from None

    def _one_or_many(self, one: Operation[R], many: Operation[Any], id: str | None, fields: dict[str, Any]) -> R:
        return self._call(many, **fields) if id is None else self._call(one, id=id, **fields)

    def _formatted(self, operation: Operation[Any], **given: Any) -> object:
        reply = self._call(operation, **given)
        return operation.text(reply) if given.get("format") == "text" else reply

    def _call(self, operation: Operation[R], **given: Any) -> R:
        """The arguments go through JSON, so that a file and a server are given the same values."""
        try:
            body = json.dumps(given, ensure_ascii=False, separators=(",", ":"), default=_as_json)
        except (TypeError, ValueError, RecursionError) as error:
            raise Invalid(f"An argument cannot be written as JSON: {error}") from None
        if len(body.encode(errors="replace")) > schemas.MAX_BODY:
            raise TooLarge(f"The arguments are over the limit of {schemas.MAX_BODY // 1024} KiB. Send them in parts.")
        return self._caller.get().call(operation, json.loads(body))


def _place_at(path: str | os.PathLike[str] | None, url: str | None) -> place.Place:
    """The environment gives every setting but the place and the token."""
    env = {name: value for name, value in os.environ.items() if name not in (*place.VARIABLES, "EBBNOTE_TOKEN")}
    named = place.Place(env | {"EBBNOTE_PATH": os.fspath(path or ""), "EBBNOTE_SERVER": url or ""})
    if not named.address or None not in (path, url):
        raise BadSetting("Give a Memory either a path or a url, and not an empty one.")
    return named


def _as_json(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, tzinfo):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"{type(value).__name__} is not a JSON value.")
