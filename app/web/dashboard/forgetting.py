"""Forgetting notes, exchanges, conversations, or all that mentions something. Each first shows what will go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from flask import Blueprint, abort, request
from werkzeug import Response

from ... import operations
from ...api.text import counted
from ...domain.filters import Filter
from ...service import overview
from .. import limits
from ..inputs import sent_form
from . import forms
from .auth import admit_writer, viewer
from .navigation import go, go_back, way_back
from .rendering import PAGE, render

bp = Blueprint("forgetting", __name__, url_prefix="/dashboard")
bp.before_request(admit_writer)


@bp.get("/forget")
def confirm_notes() -> Response:
    return _notes_page(forms.selection(request.args), way_back(request.args)) if "ids" in request.args else abort(404)


def _notes_page(ids: Sequence[str], back: str) -> Response:
    found = viewer.memory.notebook.get(ids)
    return render("forget", notes=[found[id] for id in dict.fromkeys(ids) if id in found], back=back)


@bp.get("/conversations/<id>/forget")
def confirm_conversation(id: str) -> Response:
    """`id` is a conversation's or an exchange's. The notes that came from the conversation may go with it."""
    page = operations.GET_CONVERSATION.call(viewer.memory, {"id": id, "limit": PAGE})
    where = Filter(archived=None, source=page.conversation.source)
    notes = viewer.memory.notebook.page(where, "newest", viewer.as_of, PAGE).notes
    return render("forget_conversation", id=id, page=page, notes=list(notes))


@bp.post("/forget")
def forget() -> Response:
    form = sent_form()
    ids, back, draft = forms.selection(form), way_back(form), forms.draft(form)
    if "sure" not in form:
        address = viewer.href("forgetting.confirm_notes", ids=",".join(ids), back=back)
        return go(address, draft=draft, page=partial(_notes_page, ids, back))
    if form["sure"] != "true":
        return go_back()
    kinds = overview.kinds_of(viewer.memory, ids)
    reply = operations.FORGET_MANY.run(viewer.memory, ids=list(kinds))
    if back.partition("?")[0] in (viewer.href("pages.note", id=id, notebook=None) for id in ids):
        back, draft = viewer.href("home.page"), {}  # the note's own page is gone with it
    gone = len(set(ids)) - len(kinds)
    skipped = f" Skipped {gone:,}, already forgotten." if gone else ""
    return go(back, f"Forgot {_listed(Counter(kinds.values()))}.{skipped}", reply.warnings, draft=draft)


@bp.get("/mentions")
def mentions() -> Response:
    return render("mentions", phrase="", found=None)


@bp.post("/mentions")
def forget_mentions() -> Response:
    """The phrase is only ever posted, so that it stays out of the browser's history and of a proxy's log."""
    form, back = sent_form(), viewer.href("forgetting.mentions")
    asked = {"mentioning": form.get("mentioning", "")}
    limits.queue(asked, is_read=False)
    found = operations.FORGET_MANY.call(viewer.memory, asked)
    seen = _listed({name.removesuffix("s"): count for name, count in (found.counts or {}).items()})
    if form.get("seen") == seen:
        return go(back, f"Forgot {seen}.", operations.FORGET_MANY.call(viewer.memory, asked | {"apply": True}).warnings)
    has_changed = "seen" in form
    shown = {"phrase": asked["mentioning"], "found": found, "seen": seen, "back": back, "has_changed": has_changed}
    return render("mentions", 409 if has_changed else 200, **shown)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count) or "nothing"
