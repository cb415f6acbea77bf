"""The forms that change notes. Each ends in a redirect, so that reloading a page does nothing twice."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, request
from werkzeug import Response

from ... import operations
from ...api import schemas
from ...api.text import counted
from ...domain.errors import Conflict, Invalid
from ...service import listing
from .. import access, import_export
from . import editing, notices, pages
from .auth import Visit, admit, admit_writer, local_path, require_form_key
from .rendering import render

bp = Blueprint("actions", __name__, url_prefix="/dashboard")

_NEW_NOTE = ("text", "tags", "score", "category", "source", "pinned")


@bp.post("/remember")
def remember() -> Response:
    visit, form = admit_writer()
    # A field left blank is the distiller's to fill.
    given = {name: editing.as_typed(form[name]) for name in _NEW_NOTE if form.get(name)}
    try:
        reply = operations.REMEMBER.run(visit.memory, **schemas.load(schemas.Remember(), given))
    except Invalid as problem:
        return pages.home_page(visit, given, problem)
    message = "Already known, so that note was refreshed." if reply.outcome == "repeated" else "Remembered."
    similar = [note.id for note in reply.similar]
    return notices.go(visit.href("pages.home"), message, reply.warnings, new=[reply.note.id], similar=similar)


@bp.post("/notes/<id>/replace")
def replace(id: str) -> Response:
    visit, form = admit_writer()
    (new,) = listing.look_up(visit.memory, [id])
    if new.archived:  # telling it again would make a copy
        raise Conflict("The new note has been archived since, so it replaces nothing. Restore it first.")
    old = _ids(form)[0]
    # Told again as of its own time, the new note stays as it is.
    created = new.created
    reply = operations.REMEMBER.run(visit.memory, text=new.text, created=created, replaces=old, distill=False)
    return notices.go(_back(visit, form), "Replaced. The old note is archived.", reply.warnings, undo=[old])


@bp.post("/notes/<id>/edit")
def edit(id: str) -> Response:
    visit, form = admit_writer()
    try:
        fields = schemas.load(schemas.Edit(), editing.changed(form))
    except Invalid as problem:
        return pages.note_page(visit, id, form, problem)
    if form.get("drop_original"):
        fields["original"] = None
    reply = operations.EDIT.run(visit.memory, id, **fields)
    message = "Saved." if fields else "Nothing was changed."
    return notices.go(visit.href("pages.note", id=id), message, reply.warnings)


@bp.post("/notes/<id>/pin")
def pin(id: str) -> Response:
    visit, form = admit_writer()
    note = operations.EDIT.run(visit.memory, id, **schemas.load(schemas.Edit(), {"pinned": form.get("pinned")})).note
    return notices.go(_back(visit, form), "Pinned. It will not fade." if note.pinned else "Unpinned.")


@bp.post("/notes/<id>/restore")
def restore(id: str) -> Response:
    visit, form = admit_writer()
    operations.RESTORE.run(visit.memory, id)
    return notices.go(_back(visit, form), "Restored.")


@bp.post("/review")
def review() -> Response:
    visit, form = admit_writer()
    notes = operations.REVIEW_MANY.run(visit.memory, _ids(form)).notes
    return notices.go(_back(visit, form), f"Reviewed {counted(len(notes), 'note')}.")


@bp.post("/archive")
def archive() -> Response:
    visit, form = admit_writer()
    reply = operations.ARCHIVE_MANY.run(visit.memory, _ids(form))
    ids = [note.id for note in reply.notes]
    message, undo = f"Archived {counted(len(ids), 'note')}.", ids if len(ids) == 1 else []
    return notices.go(_back(visit, form), message, reply.warnings, undo=undo)


@bp.post("/forget")
def forget() -> Response:
    visit, form = admit_writer()
    ids, back = _ids(form), _back(visit, form)
    if not form.get("sure"):
        return render("forget", notes=listing.look_up(visit.memory, ids), back=back)
    reply = operations.FORGET_MANY.run(visit.memory, ids)
    after = visit.href("pages.home") if back.startswith("/dashboard/notes/") else back
    return notices.go(after, f"Forgot {counted(len(reply.forgotten), 'note')}.", reply.warnings)


@bp.post("/import")
def import_file() -> Response:
    """Its fields are in the URL, so that a form that is not ours is refused before its file is read."""
    visit = admit()
    require_form_key(request.args.get("csrf"))
    fields = schemas.load(schemas.Import(), {"dry_run": request.args.get("dry_run")})
    if not fields["dry_run"]:
        access.require_writer(visit.grant)
    try:
        # No redirect: the warnings would not fit a cookie, and importing again adds nothing.
        return pages.move_page(report=import_export.import_file(visit.memory, **fields), **fields)
    except Invalid as problem:
        return pages.move_page(problem=problem)


def _ids(form: Mapping[str, Any]) -> list[str]:
    if not form.get("ids"):
        raise Invalid("No note was selected. Go back and tick at least one.")
    return list(schemas.load(schemas.Ids(), {"ids": form["ids"]})["ids"])


def _back(visit: Visit, form: Mapping[str, Any]) -> str:
    return local_path(form.get("back"), visit.href("pages.home"))
