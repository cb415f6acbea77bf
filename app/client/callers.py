"""The same calls, on a notebook of this machine and on a server."""

import io
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import HTTPException
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from .. import operations
from ..api import replies, schemas
from ..bootstrap import build_service
from ..config import DEFAULT_NOTEBOOK, read_settings
from ..domain.errors import NotFound, TooLarge, Unavailable
from ..domain.times import Clock, utc_now
from ..operations import Operation
from ..service import OpenMemory, import_export
from ..user import prompt_queue
from ..user.place import Place
from .transport import Server

R = TypeVar("R")
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Local:
    memory: OpenMemory

    def call(self, operation: Operation[R], given: Mapping[str, Any]) -> R:
        return operation.call(self.memory, given)

    def export(self, format: str, notebook: str | None = None) -> Iterator[bytes]:
        return import_export.export(self.memory.service.open(notebook or self.memory.name), format)

    def import_files(self, paths: Sequence[Path], dry_run: bool, report: Progress) -> replies.Imported:
        return import_export.import_files(self.memory, paths, dry_run=dry_run, report=report)

    def import_data(self, data: bytes, name: str, dry_run: bool) -> replies.Imported:
        return import_export.import_file(self.memory, data, name=name, dry_run=dry_run)

    def close(self) -> None:
        self.memory.service.close()


@dataclass(frozen=True)
class Remote:
    server: Server

    def call(self, operation: Operation[R], given: Mapping[str, Any]) -> R:
        checked = operation.checked(given)  # so that a mistake gets the same error, and wakes no host
        route, fields = operation.route, {name: value for name, value in given.items() if name != "format"}
        if variable := operation.variable:
            del fields[variable]
            if checked[variable] in (".", "..") or "/" in checked[variable]:
                raise NotFound(f"Nothing has the {variable} {checked[variable]!a}.")
            route = route.replace(f"<{variable}>", quote(checked[variable]))
        forgotten = []
        # The server cannot purge the prompts that wait on this machine.
        if operation in (operations.FORGET, operations.FORGET_MANY) and prompt_queue.waiting():
            for id in [checked["id"]] if "id" in checked else checked.get("ids", ()):
                with suppress(NotFound):  # it may be an exchange's
                    forgotten.append(self.call(operations.GET_NOTE, {"id": id}).note)
        reply = self.server.call(route, fields, operation.gives)
        prompt_queue.purge(note.original or note.text for note in forgotten)
        return reply

    def export(self, format: str, notebook: str | None = None) -> Iterator[bytes]:
        server = replace(self.server, notebook=notebook or self.server.notebook)
        with server.open(operations.EXPORT.route, {"format": format}) as response:
            with suppress(OSError, HTTPException):
                # In whole lines, so that no piece ends inside a character.
                yield from iter(lambda: response.read(2**16) + response.readline(), b"")
                if not response.length:
                    return
            raise Unavailable("The connection broke, so the export is not whole. Try again.")

    def import_files(self, paths: Sequence[Path], dry_run: bool, report: Progress) -> replies.Imported:
        """Several files go as one zip, so that they are still all or nothing."""
        if len(paths) > 1 or paths[0].is_dir():
            data, warnings = _zipped(paths)
            reply = self.import_data(data, "files.zip", dry_run)
            reply.warnings += warnings
            return reply
        if str(paths[0]) == "-":
            return self.import_data(sys.stdin.buffer.read(schemas.MAX_IMPORT + 1), "", dry_run)
        with paths[0].open("rb") as file:
            return self.import_data(file.read(schemas.MAX_IMPORT + 1), paths[0].name, dry_run)

    def import_data(self, data: bytes, name: str, dry_run: bool) -> replies.Imported:
        if len(data) > schemas.MAX_IMPORT:
            advice = "Import it into a notebook of this machine, export that, and import the export here."
            raise TooLarge(f"A server takes at most {schemas.MAX_IMPORT // 2**20} MiB at once. {advice}")
        fields = {"dry_run": dry_run, "name": name or None}
        return self.server.call(operations.IMPORT.route, fields, replies.Imported, data)

    def close(self) -> None:
        """No connection outlasts its call."""


Caller = Local | Remote


def open_caller(place: Place, notebook: str | None = None, clock: Clock = utc_now) -> Caller:
    name = place.notebook if notebook is None else schemas.notebook_name(notebook)
    if server := place.server:
        return Remote(Server(*server, name))
    return Local(build_service(read_settings(place.env), clock).open(name or DEFAULT_NOTEBOOK))


def _zipped(paths: Sequence[Path]) -> tuple[bytes, list[str]]:
    """The files that a local import would read, and the warnings about the others."""
    from ..formats import folders, report  # slow to import

    packed, linked, others = io.BytesIO(), report.Tally(folders.LINKED), report.Tally(folders.OTHER_KINDS)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            files = folders.in_folder(path, others, linked) if path.is_dir() else [folders.on_disk(path, path.name)]
            for file in files:
                name = f"{path.name}/{file.name}" if file.name in archive.NameToInfo else file.name
                if file.path and packed.tell() <= schemas.MAX_IMPORT:
                    archive.write(file.path, name)
    return packed.getvalue(), report.warnings_of("file", linked, others)
