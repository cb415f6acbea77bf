"""The pages that list conversations, read one, and make a note from an exchange."""

from itertools import groupby

from flask import Blueprint, request
from werkzeug import Response

from ... import operations
from ...api import replies
from ...service import OpenMemory, conversations
from . import cookies
from .auth import authenticate
from .pages import PAGE
from .rendering import render

bp = Blueprint("conversations", __name__, url_prefix="/dashboard")


@bp.get("/conversations")
def listing() -> Response:
    viewer, chosen = authenticate(), _chosen("project", "since", "until", "cursor")
    page = operations.LIST_CONVERSATIONS.call(viewer.memory, chosen | {"limit": PAGE})
    days = groupby(page.conversations, lambda conversation: viewer.as_of.day_of(conversation.last))
    projects = conversations.projects(viewer.memory)
    return render("conversations", notice=cookies.take_notice(), page=page, days=days, projects=projects, chosen=chosen)


@bp.get("/conversations/<id>")
def read(id: str) -> Response:
    """`id` is a conversation's, or that of the exchange to open it at. `q` is the search that found that exchange."""
    memory, question = authenticate().memory, request.args.get("q", "").strip()
    page = operations.GET_CONVERSATION.call(memory, _chosen("cursor") | {"id": id})
    found = _found(memory, question, page.conversation.source, id) if question else None
    return render("conversation", notice=cookies.take_notice(), page=page, opened=id, question=question, found=found)


@bp.get("/exchanges/<id>/note")
def new_note(id: str) -> Response:
    page = operations.GET_CONVERSATION.run(authenticate(to_write=True).memory, id, limit=1)
    starts_from_reply = request.args.get("from") == "reply"
    return render("new_note", notice=cookies.take_notice(), exchange=page.exchanges[0], from_reply=starts_from_reply)


def _chosen(*names: str) -> dict[str, str]:
    return {name: value for name in names if (value := request.args.get(name, "").strip())}


def _found(memory: OpenMemory, question: str, source: str, id: str) -> replies.FoundExchange | None:
    """The search is made again for its passage, since a passage in the address would stay in the browser's history."""
    reply = operations.ASK.call(memory, {"q": question, "source": source, "top_k": 1, "exchanges": 10})
    return next((exchange for exchange in reply.exchanges if exchange.id == id), None)
