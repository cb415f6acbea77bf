"""The forms that change notes. Each ends in a redirect, so that Back and reload do nothing twice."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from flask import Blueprint, request
from msgspec.structs import asdict
from werkzeug import Response

from ... import operations
from ...api import schemas
from ...api.text import counted
from ...domain.errors import Conflict, Invalid
from ...service import undoable
from ...service.undo import undo
from .. import access, import_export, limits
from . import cookies, forms, notices
from .auth import authenticate, authenticate_writer, require_form_key, way_back
from .pages import MOST_ADDRESS, confirm_page, note_page

bp = Blueprint("actions", __name__, url_prefix="/dashboard")

_DONE = {
    "review": "Reviewed",
    "keep": "Kept",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "archive": "Archived",
    "restore": "Restored",
}


@bp.post("/remember")
def remember() -> Response:
    viewer, form = authenticate_writer()
    reply = operations.REMEMBER.run(viewer.memory, **forms.new_note(forms.draft(form)))
    message = "Already known, so that note was refreshed." if reply.outcome == "repeated" else "Remembered."
    return notices.go(viewer.href("home.page"), message, reply.warnings, new=reply.note.id, saved=True)


@bp.post("/notes/<id>/edit")
def edit(id: str) -> Response:
    viewer, form = authenticate_writer()
    typed = forms.draft(form | {"editing": id})
    address = viewer.href("pages.note", id=id)
    try:
        reply = operations.EDIT.run(viewer.memory, id, partial(forms.refuse_clashes, typed), **forms.edits(typed))
    except (Invalid, Conflict) as problem:
        # Only the note's own page can show both versions, however long they are.
        notice = {"problem": str(problem), "status": problem.status, "draft": typed}
        return notices.go(address) if cookies.leave_notice(notice) else note_page(viewer, id, notice)
    message = "Saved." if typed else "Nothing was changed."
    return notices.go(address, message, reply.warnings, saved=True)


def change(verb: str) -> Response:
    viewer, form = authenticate_writer()
    outcome = undoable.change(viewer.memory, verb, _ids(form))
    message = f"{_DONE[verb]} {counted(outcome.done)}.{_gone(outcome.skipped)}"
    return notices.go_back(message, outcome.warnings, undo=outcome.steps)


for _verb in undoable.CHANGES:
    bp.add_url_rule(f"/{_verb}", _verb, change, methods=["POST"], defaults={"verb": _verb})


@bp.post("/tidy")
def archive_spent() -> Response:
    viewer, _ = authenticate_writer()
    outcome = undoable.archive_spent(viewer.memory)
    rest = f" {outcome.skipped:,} more are left for another go." if outcome.skipped else ""
    return notices.go_back(f"Archived {counted(outcome.done, 'spent note')}.{rest}", undo=outcome.steps)


@bp.post("/notes/<id>/settle")
def settle(id: str) -> Response:
    """Of two stored notes, this one holds. Undoing that leaves both live, and opens their doubt again."""
    viewer, form = authenticate_writer()
    steps = undoable.supersede(viewer.memory, old=_ids(form)[0], new=id)
    return notices.go_back("Replaced. The other note is archived.", undo=steps)


@bp.post("/notes/<id>/replace")
def replace(id: str) -> Response:
    """A note that was just typed replaces a similar one. Undoing that puts the old one back in its place."""
    viewer, form = authenticate_writer()
    old = _ids(form)[0]
    steps = undoable.supersede(viewer.memory, old=old, new=id)
    return notices.go_back("Replaced. The old note is archived.", replaced=old, new=id, undo=steps)


@bp.post("/notes/<id>/reinstate")
def reinstate(id: str) -> Response:
    viewer, _ = authenticate_writer()
    steps = undoable.reinstate(viewer.memory, id)
    return notices.go_back("The old note is back, and the one that replaced it is archived.", undo=steps)


@bp.post("/undo")
def undo_change() -> Response:
    viewer, form = authenticate_writer()
    skipped = undo(viewer.memory, str(form.get("undo")))
    return notices.go_back(f"Undone, except for {counted(skipped)} that changed since." if skipped else "Undone.")


@bp.post("/forget")
def forget() -> Response:
    viewer, form = authenticate_writer()
    ids, back, draft = _ids(form), way_back(form.get("back")), forms.draft(form)
    if "sure" not in form:
        address = viewer.href("pages.confirm", ids=",".join(ids), back=back)
        if len(address) < MOST_ADDRESS:
            return notices.go(address, draft=draft)
        return confirm_page(viewer, ids, back, draft)
    if form["sure"] != "true":
        return notices.go_back()
    reply = operations.FORGET_MANY.run(viewer.memory, list(viewer.memory.notebook.get(ids)))
    if back.partition("?")[0] in (viewer.href("pages.note", id=id, notebook=None) for id in ids):
        back, draft = viewer.href("home.page"), {}  # the note's own page is gone with it
    message = f"Forgot {counted(len(reply.forgotten))}.{_gone(len(set(ids)) - len(reply.forgotten))}"
    return notices.go(back, message, reply.warnings, draft=draft)


@bp.post("/settings")
def settings() -> Response:
    viewer, form = authenticate_writer()
    given: dict[str, str] = {name: str(form[name]).strip() for name in ("curve", "tz") if name in form}
    now = operations.CHANGE_SETTINGS.call(viewer.memory, given)
    draft = {name: value for name, value in forms.draft(form).items() if name not in given}
    message = f"Saved. Notes fade on the {now.curve} curve, and days are reckoned in {now.tz}."
    return notices.go(way_back(form.get("back")), message, draft=draft, saved="tz" in given)


@bp.post("/import")
def import_file() -> Response:
    """Its fields are in the URL, so that a form that is not ours is refused before its file is read."""
    viewer = authenticate()
    require_form_key(request.args.get("csrf"))
    fields = schemas.load(schemas.Import(), {"dry_run": request.args.get("dry_run")})
    if not fields["dry_run"]:
        access.require_writer(viewer.grant)
    try:
        reply = import_export.import_file(viewer.memory, **fields)
    except Invalid as problem:
        return notices.go(viewer.href("pages.move"), problem=str(problem), status=problem.status)
    report: dict[str, Any] = asdict(reply) | {"dry_run": fields["dry_run"], "unshown": 0}
    while not cookies.leave_notice({"report": report}) and report["warnings"]:  # as many as fit the cookie
        report |= {"warnings": report["warnings"][:-1], "unshown": report["unshown"] + 1}
    return notices.go(viewer.href("pages.move"))


def _ids(form: Mapping[str, Any]) -> list[str]:
    """A note's own button sends `id`, and leaves the selection alone."""
    if not (given := form.get("id") or form.get("ids")):
        raise Invalid("No note was selected. Tick at least one.")
    fields = schemas.load(schemas.Ids(), {"ids": given})
    limits.queue(fields, is_read=False)
    return list(fields["ids"])


def _gone(count: int) -> str:
    return f" {counted(count)} had been forgotten already." if count else ""
