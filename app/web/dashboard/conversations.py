"""The pages that list conversations, read one, and make a note from an exchange."""

from itertools import groupby

from flask import Blueprint, request
from werkzeug import Response

from ... import operations
from ...api import replies
from ...service import conversations
from .. import access
from . import forms
from .auth import admit_reader, viewer
from .rendering import PAGE, render

bp = Blueprint("conversations", __name__, url_prefix="/dashboard")
bp.before_request(admit_reader)


@bp.get("/conversations")
def listing() -> Response:
    chosen = forms.chosen("project", "since", "until", "cursor")
    page = operations.LIST_CONVERSATIONS.call(viewer.memory, chosen | {"limit": PAGE})
    days = groupby(page.conversations, lambda conversation: viewer.as_of.day_of(conversation.last))
    return render("conversations", page=page, days=days, projects=conversations.projects(viewer.memory), chosen=chosen)


@bp.get("/conversations/<id>")
def read(id: str) -> Response:
    """`id` is a conversation's, or that of the exchange to open it at. `q` is the search that found that exchange."""
    question = request.args.get("q", "").strip()
    page = operations.GET_CONVERSATION.call(viewer.memory, forms.chosen("cursor") | {"id": id})
    found = _found(question, page.conversation.source, id) if question else None
    return render("conversation", page=page, opened=id, question=question, found=found)


@bp.get("/exchanges/<id>/note")
def new_note(id: str) -> Response:
    access.require_writer(viewer.grant)
    page = operations.GET_CONVERSATION.call(viewer.memory, {"id": id, "limit": 1})
    return render("new_note", exchange=page.exchanges[0], from_reply=request.args.get("from") == "reply")


def _found(question: str, source: str, id: str) -> replies.FoundExchange | None:
    """The search is made again for its passage, since a passage in the address would stay in the browser's history."""
    reply = operations.ASK.call(viewer.memory, {"q": question, "source": source, "top_k": 1, "exchanges": 10})
    return next((exchange for exchange in reply.exchanges if exchange.id == id), None)
