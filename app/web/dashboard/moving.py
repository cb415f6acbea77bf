"""Importing a file, and exporting the notebook."""

from flask import Blueprint, request
from msgspec.structs import asdict
from werkzeug import Response

from ...api import schemas
from ...domain.errors import Invalid
from .. import access, import_export
from . import forms
from .auth import admit_reader, require_form_key, viewer
from .navigation import go, go_with_error
from .rendering import render

bp = Blueprint("moving", __name__, url_prefix="/dashboard")
bp.before_request(admit_reader)


@bp.get("/move")
def page() -> Response:
    most = {"most_bytes": import_export.MAX_IMPORT, "most_notes": import_export.MAX_IMPORT_NOTES}
    return render("move", back=viewer.href("moving.page"), **most)


@bp.post("/import")
def import_file() -> Response:
    """Its fields are in the URL, so that a form that is not ours is refused before its file is read."""
    require_form_key(request.args.get("csrf"))
    fields = schemas.load(schemas.Import(), forms.chosen("dry_run", "conversations"))
    if not fields["dry_run"]:
        access.require_writer(viewer.grant)
    try:
        report = import_export.import_file(viewer.memory, **fields)
    except Invalid as error:
        return go_with_error(viewer.href("moving.page"), error, page=page)
    return go(viewer.href("moving.page"), page=page, report=asdict(report) | fields)


@bp.get("/export")
def export() -> Response:
    # A link on another site may open a page, but must not put the notebook in the downloads folder.
    access.refuse_foreign_pages()
    return import_export.export(viewer.memory, **schemas.load(schemas.Export(), forms.chosen("format")))
