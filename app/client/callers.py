"""The same calls, on a notebook of this machine and on a server."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from .. import operations
from ..api import replies, schemas
from ..bootstrap import build_service
from ..config import DEFAULT_NOTEBOOK, read_settings
from ..domain.errors import Forbidden, NotFound, Unavailable
from ..domain.times import Clock, utc_now
from ..operations import Operation
from ..service import OpenMemory, import_export
from ..service.mentions import drop_waiting
from ..service.redaction import redact_waiting
from ..user import prompt_queue
from ..user.place import Place
from .transport import Server

if TYPE_CHECKING:
    from ..formats.folders import File

R = TypeVar("R")


@dataclass
class Local:
    name: str  # the notebook's
    memory: OpenMemory
    last_call: float = 0.0  # on the monotonic clock

    def call(self, operation: Operation[R], given: Mapping[str, Any]) -> R:
        self.last_call = time.monotonic()
        return operation.call(self.memory, given)

    def export(self, format: str, notebook: str | None = None, **fields: Any) -> Iterator[bytes]:
        return import_export.export(self.memory.service.open(notebook or self.name), format, **fields)

    def import_files(self, sources: Sequence["Path | File"], **options: Any) -> replies.Imported:
        return operations.with_warnings(self.memory, import_export.import_files(self.memory, sources, **options))

    def close(self) -> None:
        self.memory.service.close()


@dataclass
class Remote:
    name: str
    server: Server
    memory = None

    def call(self, operation: Operation[R], given: Mapping[str, Any]) -> R:
        checked = operation.checked(given)  # so that a mistake gets the same error, and wakes no host
        route = operation.route
        fields = {name: value for name, value in given.items() if name != "format"}
        if variable := operation.variable:
            del fields[variable]
            if checked[variable] in (".", "..") or "/" in checked[variable]:
                raise NotFound(f"Nothing has the {variable} {checked[variable]!a}.")
            route = route.replace(f"<{variable}>", quote(checked[variable]))
        if operation in (operations.FORGET, operations.FORGET_MANY, operations.FORGET_CONVERSATION):
            self._forget_waiting(checked)
        reply = self.server.call(route, fields, operation.gives)
        if operation is operations.DELETE_NOTEBOOK:
            prompt_queue.clear(checked["name"])
        return reply

    def _forget_waiting(self, fields: Mapping[str, Any]) -> None:
        """The server cannot reach what hooks have left waiting on this machine."""
        if not prompt_queue.waiting():
            return
        if fields.get("apply") and "mentioning" in fields:
            drop_waiting(fields["mentioning"])
        ids = [fields["id"]] if "id" in fields else fields.get("ids", [])
        for id in ids:
            with suppress(NotFound):
                note = self.call(operations.GET_NOTE, {"id": id}).note
                redact_waiting(filter(None, [note.text, note.original]))
                continue
            with suppress(NotFound, Forbidden):
                exchanges = self.call(operations.GET_CONVERSATION, {"id": id, "limit": 1}).exchanges
                prompt_queue.drop_conversations([id], exchanges)

    def export(self, format: str, notebook: str | None = None, **fields: Any) -> Iterator[bytes]:
        server = replace(self.server, notebook=notebook or self.server.notebook)
        with server.open(operations.EXPORT.route, {"format": format, **fields}) as response:
            with suppress(OSError, HTTPException):
                # In whole lines, so that no piece ends inside a character.
                yield from iter(lambda: response.read(2**16) + response.readline(), b"")
                if not response.length:
                    return
            raise Unavailable("The connection broke, so the export is not whole. Try again.")

    def import_files(self, sources: Sequence["Path | File"], **options: Any) -> replies.Imported:
        from . import uploads  # the formats are slow to import

        return uploads.import_files(self.server, sources, **options)

    def close(self) -> None:
        """No connection outlasts its call."""


Caller = Local | Remote


def open_caller(place: Place, notebook: str | None = None, clock: Clock = utc_now) -> Caller:
    name = place.notebook if notebook is None else schemas.notebook_name(notebook)
    if server := place.server:
        return Remote(name or DEFAULT_NOTEBOOK, Server(*server, name))
    memory = build_service(read_settings(place.env), clock).open(name or DEFAULT_NOTEBOOK)
    return Local(memory.name, memory)
