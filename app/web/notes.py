"""The routes for looking through notes, correcting them and cleaning up."""

from typing import Any

from ..api import schemas
from ..service import Memory, listing, remember, upkeep
from ..service.replies import Reply
from .routes import Api, Route

bp = Api("notes")


@bp.serve(Route("GET", "/notes", schemas.ListNotes, gives="NotePage"))
def list_notes(memory: Memory, **fields: Any) -> Reply:
    """List notes, a page at a time."""
    return listing.list_notes(memory, **fields)


@bp.serve(Route("GET", "/notes/<id>", gives="NoteWithHistory"))
def get_note(memory: Memory, id: str) -> Reply:
    """Get a note, and the notes that it replaced."""
    return listing.get_note(memory, id)


@bp.serve(Route("PATCH", "/notes/<id>", schemas.Edit, gives="OneNote", changes=True))
def edit(memory: Memory, id: str, **fields: Any) -> Reply:
    """Correct or pin a note."""
    return remember.edit(memory, id, **fields)


@bp.serve(Route("POST", "/archive/<id>", gives="OneNote", changes=True))
def archive(memory: Memory, id: str) -> Reply:
    """Put a note out of sight, and keep it."""
    return upkeep.one(upkeep.archive(memory, [id]))


@bp.serve(Route("POST", "/restore/<id>", gives="OneNote", changes=True))
def restore(memory: Memory, id: str) -> Reply:
    """Bring back an archived or replaced note."""
    return upkeep.restore(memory, id)


@bp.serve(Route("POST", "/review", schemas.Ids, gives="ManyNotes", changes=True))
def review_many(memory: Memory, ids: list[str]) -> Reply:
    """Review several notes, all or none."""
    return upkeep.review(memory, ids)


@bp.serve(Route("POST", "/archive", schemas.Ids, gives="ManyNotes", changes=True))
def archive_many(memory: Memory, ids: list[str]) -> Reply:
    """Archive several notes, all or none."""
    return upkeep.archive(memory, ids)


@bp.serve(Route("POST", "/forget", schemas.Ids, gives="Forgotten", changes=True))
def forget_many(memory: Memory, ids: list[str]) -> Reply:
    """Erase several notes for good, all or none."""
    return upkeep.forget(memory, ids)


@bp.serve(Route("POST", "/tidy", schemas.Tidy, gives="Tidied", changes=lambda fields: fields["apply"]))
def tidy(memory: Memory, **fields: Any) -> Reply:
    """List the unimportant notes that faded long ago, and with `apply` archive them."""
    return upkeep.tidy(memory, **fields)
