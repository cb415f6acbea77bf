"""The routes that an agent lives by. A view's docstring is its entry in the API reference."""

from typing import Any

from flask import Response

from ..api import schemas, text
from ..service import Memory, listing, upkeep
from ..service import ask as asking
from ..service import remember as remembering
from ..service.replies import Reply
from .outputs import as_json, as_text
from .routes import Api, Route

bp = Api("memory")


@bp.serve(Route("POST", "/remember", schemas.Remember, gives="Remembered", changes=True, plain_text_as="text"))
def remember(memory: Memory, **fields: Any) -> Response:
    """Store a note, or strengthen the one that it repeats."""
    reply = remembering.remember(memory, **fields)
    return as_json(reply, 200 if reply["outcome"] == "repeated" else 201)


@bp.serve(Route("POST", "/ask", schemas.Ask, gives="Answer", also_gives="text/plain"))
@bp.serve(Route("GET", "/ask", schemas.Ask, gives="Answer", also_gives="text/plain"))
def ask(memory: Memory, format: str, **fields: Any) -> Reply | Response:
    """Find the notes that answer a question, best first."""
    reply = asking.ask(memory, **fields)
    return as_text(text.ask_text(reply)) if format == "text" else reply


@bp.serve(Route("POST", "/review/<id>", gives="OneNote", changes=True))
def review(memory: Memory, id: str) -> Reply:
    """Bring a note back to full strength, and slow its fading."""
    return upkeep.one(upkeep.review(memory, [id]))


@bp.serve(Route("DELETE", "/forget/<id>", gives="Forgotten", changes=True))
def forget(memory: Memory, id: str) -> Reply:
    """Erase a note for good."""
    return upkeep.forget(memory, [id])


@bp.serve(Route("GET", "/heartbeat", schemas.Heartbeat, gives="Pulse", also_gives="text/plain"))
def heartbeat(memory: Memory, format: str, **fields: Any) -> Reply | Response:
    """Say which notes need attention."""
    reply = listing.heartbeat(memory, **fields)
    return as_text(text.heartbeat_text(reply)) if format == "text" else reply


@bp.serve(Route("GET", "/stats", gives="Stats"))
def stats(memory: Memory) -> Reply:
    """Count the notes, and name the store and the model in use."""
    return listing.stats(memory)
