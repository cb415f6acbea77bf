"""Forgetting notes, exchanges, conversations, or all that mentions something. Each first shows what will go."""

from collections import Counter
from collections.abc import Mapping, Sequence

from flask import Blueprint, abort, request
from werkzeug import Response

from ... import operations
from ...api.text import counted
from ...domain.errors import Invalid
from ...domain.filters import Filter
from ...service import overview
from .. import limits
from . import cookies, forms, notices, wording
from .auth import Viewer, authenticate, authenticate_writer, way_back
from .pages import MOST_ADDRESS, PAGE
from .rendering import render

bp = Blueprint("forgetting", __name__, url_prefix="/dashboard")


@bp.get("/forget")
def confirm_notes() -> Response:
    viewer, ids = authenticate(to_write=True), forms.selection({"ids": request.args.get("ids") or abort(404)})
    return _notes_page(viewer, ids, way_back(request.args.get("back")), cookies.take_notice().get("draft", {}))


def _notes_page(viewer: Viewer, ids: Sequence[str], back: str, draft: Mapping[str, str]) -> Response:
    found = viewer.memory.notebook.get(ids)
    return render("forget", notes=[found[id] for id in dict.fromkeys(ids) if id in found], back=back, draft=draft)


@bp.get("/conversations/<id>/forget")
def confirm_conversation(id: str) -> Response:
    """`id` is a conversation's or an exchange's. The notes that came from the conversation may go with it."""
    viewer = authenticate(to_write=True)
    page = operations.GET_CONVERSATION.run(viewer.memory, id, limit=PAGE)
    where = Filter(archived=None, source=page.conversation.source)
    notes = viewer.memory.notebook.page(where, "newest", viewer.as_of, PAGE).notes
    return render("forget_conversation", id=id, page=page, notes=list(notes))


@bp.post("/forget")
def forget() -> Response:
    viewer, form = authenticate_writer()
    ids, back, draft = forms.selection(form), way_back(form.get("back")), forms.draft(form)
    if "sure" not in form:
        address = viewer.href("forgetting.confirm_notes", ids=",".join(ids), back=back)
        if len(address) < MOST_ADDRESS:
            return notices.go(address, draft=draft)
        return _notes_page(viewer, ids, back, draft)
    if form["sure"] != "true":
        return notices.go_back()
    kinds = overview.kinds_of(viewer.memory, ids)
    reply = operations.FORGET_MANY.run(viewer.memory, ids=list(kinds))
    if back.partition("?")[0] in (viewer.href("pages.note", id=id, notebook=None) for id in ids):
        back, draft = viewer.href("home.page"), {}  # the note's own page is gone with it
    gone = len(set(ids)) - len(kinds)
    skipped = f" Skipped {gone:,}, already forgotten." if gone else ""
    return notices.go(back, f"Forgot {_listed(Counter(kinds.values()))}.{skipped}", reply.warnings, draft=draft)


@bp.get("/mentions")
def mentions() -> Response:
    authenticate(to_write=True)
    return render("mentions", notice=cookies.take_notice(), phrase="", found=None)


@bp.post("/mentions")
def forget_mentions() -> Response:
    """The phrase is only ever posted, so that it stays out of the browser's history and of a proxy's log."""
    viewer, form = authenticate_writer()
    phrase, back = str(form.get("mentioning", "")), viewer.href("forgetting.mentions")
    limits.queue({"mentioning": phrase}, is_read=False)
    try:
        found = operations.FORGET_MANY.call(viewer.memory, {"mentioning": phrase})
    except Invalid as error:
        return notices.go(back, problem=wording.problem(error), status=error.status)
    seen = _listed({name.removesuffix("s"): count for name, count in (found.counts or {}).items()})
    if form.get("seen") == seen:
        reply = operations.FORGET_MANY.call(viewer.memory, {"mentioning": phrase, "apply": True})
        return notices.go(back, f"Forgot {seen}.", reply.warnings)
    notice = {"problem": "The list has changed since you saw it, so nothing was forgotten.", "status": 409}
    return render("mentions", notice=notice if "seen" in form else {}, phrase=phrase, found=found, seen=seen, back=back)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count) or "nothing"
