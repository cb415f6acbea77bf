"""The two routes that move a file: /export and /import."""

from typing import Any

from flask import Response, request

from ..api.replies import Imported
from ..api.schemas import MAX_IMPORT
from ..domain.errors import Invalid
from ..service import OpenMemory, import_export
from . import bodies, inputs

MAX_IMPORT_NOTES = 20_000


def export(memory: OpenMemory, format: str, conversations: bool) -> Response:
    mimetype, suffix = ("application/json", "json") if format == "json" else ("text/markdown", "md")
    response = Response(import_export.export(memory, format, conversations), mimetype=mimetype)
    response.headers.set("Content-Disposition", "attachment", filename=f"ebbnote-{memory.name}.{suffix}")
    return response


def import_file(memory: OpenMemory, name: str = "", **options: Any) -> Imported:
    from ..formats.folders import from_stream

    if request.mimetype == "multipart/form-data":
        parts = [part for _, part in inputs.form_parts(MAX_IMPORT)]
        if len(parts) != 1:
            raise Invalid("Send one file and no other field. `dry_run`, `name` and the other fields go in the URL.")
        file = from_stream(parts[0].stream, name or parts[0].filename or "")
    else:
        file = from_stream(bodies.receive(MAX_IMPORT), name)
    return import_export.import_files(memory, [file], max_notes=MAX_IMPORT_NOTES, **options)
