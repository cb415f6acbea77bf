"""The two routes that move a file: /export and /import."""

from typing import TYPE_CHECKING, Any

from flask import Response, request

from ..api import schemas
from ..api.replies import Imported
from ..domain.errors import Invalid
from ..service import OpenMemory, import_export
from . import bodies, inputs

if TYPE_CHECKING:
    from ..formats.folders import File

MAX_IMPORT = schemas.MAX_IMPORT
MAX_IMPORT_NOTES = 20_000


def export(memory: OpenMemory, format: str, conversations: bool = True) -> Response:
    mimetype, suffix = ("application/json", "json") if format == "json" else ("text/markdown", "md")
    response = Response(import_export.export(memory, format, conversations), mimetype=mimetype)
    response.headers.set("Content-Disposition", "attachment", filename=f"ebbnote-{memory.name}.{suffix}")
    return response


def import_file(memory: OpenMemory, name: str = "", **options: Any) -> Imported:
    return import_export.import_files(memory, [_uploaded(name)], max_notes=MAX_IMPORT_NOTES, **options)


def _uploaded(name: str) -> "File":
    from ..formats.folders import from_stream

    if request.mimetype != "multipart/form-data":
        return from_stream(bodies.receive(MAX_IMPORT), name)
    parts = [part for _, part in inputs.form_parts(MAX_IMPORT)]
    if len(parts) != 1:
        raise Invalid("Send one file and no other field. `dry_run`, `name` and the other fields go in the URL.")
    return from_stream(parts[0].stream, name or parts[0].filename or "")
