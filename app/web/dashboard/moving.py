"""Importing a file, and exporting the notebook."""

from flask import Response, request
from msgspec.structs import asdict

from ...api import schemas
from ...domain.errors import Invalid
from .. import access, routes
from . import forms
from .auth import readers, require_form_key, viewer
from .navigation import go, go_with_error
from .rendering import render


@readers.get("/dashboard/move")
def move() -> Response:
    back = viewer.href("read.move")
    return render("move", back=back, most_bytes=schemas.MAX_IMPORT, most_notes=routes.MAX_IMPORT_NOTES)


@readers.post("/dashboard/import")
def import_file() -> Response:
    """Its fields are in the URL, so that a form that is not ours is refused before its file is read."""
    require_form_key(request.args.get("csrf"))
    fields = schemas.load(schemas.Import(), forms.chosen("dry_run", "conversations"))
    if not fields["dry_run"]:
        access.require_writer(viewer.grant)
    try:
        report = routes.import_file(viewer.memory, **fields)
    except Invalid as error:
        return go_with_error(viewer.href("read.move"), error, page=move)
    return go(viewer.href("read.move"), page=move, report=asdict(report) | fields)


@readers.get("/dashboard/export")
def export() -> Response:
    # A link on another site may open a page, but must not put the notebook in the downloads folder.
    access.refuse_foreign_pages()
    return routes.export(viewer.memory, **schemas.load(schemas.Export(), forms.chosen("format")))
