"""The pages that list conversations, read one, and make a note from an exchange."""

from itertools import groupby

from flask import Response, request

from ...operations import ASK, GET_CONVERSATION, LIST_CONVERSATIONS
from ...service.conversations import projects
from . import forms
from .auth import readers, viewer, writers
from .rendering import PAGE, render


@readers.get("/dashboard/conversations")
def conversations() -> Response:
    chosen = forms.chosen("project", "since", "until", "cursor")
    page = viewer.call(LIST_CONVERSATIONS, limit=PAGE, **chosen)
    days = groupby(page.conversations, lambda one: viewer.as_of.day_of(one.last))
    return render("conversations", page=page, days=days, projects=projects(viewer.memory), chosen=chosen)


@readers.get("/dashboard/conversations/<id>")
def conversation(id: str) -> Response:
    """`id` is a conversation's, or that of the exchange to open it at. `q` is the search that found that exchange."""
    question = request.args.get("q", "").strip()
    page = viewer.call(GET_CONVERSATION, id=id, **forms.chosen("cursor"))
    found = None
    if question:  # searched again for the passage, which in an address would stay in the browser's history
        reply = viewer.call(ASK, q=question, source=page.conversation.source, top_k=1, exchanges=10)
        found = next((exchange for exchange in reply.exchanges if exchange.id == id), None)
    return render("conversation", page=page, opened=id, question=question, found=found)


@writers.get("/dashboard/exchanges/<id>/note")
def new_note(id: str) -> Response:
    page = viewer.call(GET_CONVERSATION, id=id, limit=1)
    return render("new_note", exchange=page.exchanges[0], from_reply=request.args.get("from") == "reply")
