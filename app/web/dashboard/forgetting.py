"""Forgetting notes, exchanges, conversations, or all that mentions something. Each first shows what will go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from flask import Response, abort, request

from ...api.text import counted
from ...domain.filters import Filter
from ...operations import FORGET_MANY, GET_CONVERSATION
from ...service import overview
from ..inputs import sent_form
from . import forms
from .auth import viewer, writers
from .navigation import go, go_back, way_back
from .rendering import PAGE, render


@writers.get("/dashboard/forget")
def confirm_notes() -> Response:
    if "ids" not in request.args:
        abort(404)
    return _notes_page(forms.selection(request.args), way_back(request.args))


def _notes_page(ids: Sequence[str], back: str) -> Response:
    found = viewer.memory.notebook.get(ids)
    return render("forget", notes=[found[id] for id in dict.fromkeys(ids) if id in found], back=back)


@writers.get("/dashboard/conversations/<id>/forget")
def confirm_conversation(id: str) -> Response:
    """`id` is a conversation's or an exchange's. The notes that came from the conversation may go with it."""
    page = viewer.call(GET_CONVERSATION, id=id, limit=PAGE)
    where = Filter(archived=None, source=page.conversation.source)
    notes = viewer.memory.notebook.page(where, "newest", viewer.as_of, PAGE).notes
    return render("forget_conversation", id=id, page=page, notes=list(notes))


@writers.post("/dashboard/forget")
def forget() -> Response:
    form = sent_form()
    ids, back, draft = forms.selection(form), way_back(form), forms.draft(form)
    if "sure" not in form:
        address = viewer.href("write.confirm_notes", ids=",".join(ids), back=back)
        return go(address, draft=draft, page=partial(_notes_page, ids, back))
    if form["sure"] != "true":
        return go_back()
    kinds = overview.kinds_of(viewer.memory, ids)
    reply = FORGET_MANY.run(viewer.memory, ids=list(kinds))
    if back.partition("?")[0] in (viewer.href("read.note", id=id, notebook=None) for id in ids):
        back, draft = viewer.href("read.home"), {}  # the note's own page is gone with it
    gone = len(set(ids)) - len(kinds)
    skipped = f" Skipped {gone:,}, already forgotten." if gone else ""
    return go(back, f"Forgot {_listed(Counter(kinds.values()))}.{skipped}", reply.warnings, draft=draft)


@writers.get("/dashboard/mentions")
def mentions() -> Response:
    return render("mentions", phrase="", found=None)


@writers.post("/dashboard/mentions")
def forget_mentions() -> Response:
    """The phrase is only ever posted, so that it stays out of the browser's history and of a proxy's log."""
    form, back = sent_form(), viewer.href("write.mentions")
    phrase = form.get("mentioning", "")
    found = viewer.call(FORGET_MANY, mentioning=phrase)
    seen = _listed({name.removesuffix("s"): count for name, count in (found.counts or {}).items()})
    if form.get("seen") == seen:
        return go(back, f"Forgot {seen}.", viewer.call(FORGET_MANY, mentioning=phrase, apply=True).warnings)
    has_changed = "seen" in form
    status = 409 if has_changed else 200
    return render("mentions", status, phrase=phrase, found=found, seen=seen, back=back, has_changed=has_changed)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count) or "nothing"
