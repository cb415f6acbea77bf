"""The routes for whole notebooks: in, out and away."""

import threading

from flask import Response, request

from .. import heap
from ..api import schemas
from ..domain.errors import Invalid, Unavailable
from ..service import Memory, listing
from ..service.replies import Reply
from . import inputs
from .routes import Api, Route

bp = Api("notebooks")

MAX_IMPORT = 16 * 2**20
MAX_IMPORT_NOTES = 20_000
_IMPORT_PATIENCE = 5.0
# A small server has the memory for one import of the largest size.
_importing = threading.Lock()


@bp.serve(Route("GET", "/export", schemas.Export, gives="Exported", also_gives="text/markdown"))
def export(memory: Memory, format: str) -> Response:
    """Download the whole notebook, archived notes too."""
    from ..service import import_export  # the readers and writers would slow every start

    mimetype, suffix = ("application/json", "json") if format == "json" else ("text/markdown", "md")
    response = Response(import_export.export(memory, format), mimetype=mimetype)
    response.headers.set("Content-Disposition", "attachment", filename=f"ebbnote-{memory.name}.{suffix}")
    return response


@bp.serve(
    Route("POST", "/import", schemas.Import, gives="Imported", changes=lambda f: not f["dry_run"], takes_file=True)
)
def import_file(memory: Memory, dry_run: bool) -> Reply:
    """Add the notes in a file: an export, or a file from another memory tool."""
    from ..service import import_export

    inputs.check_length(MAX_IMPORT, request.content_length)
    if not _importing.acquire(timeout=_IMPORT_PATIENCE):
        raise Unavailable("Another import is under way. Try again when it is done.")
    try:
        return import_export.import_file(memory, _uploaded(), dry_run=dry_run, max_notes=MAX_IMPORT_NOTES)
    finally:
        heap.release()
        _importing.release()


def _uploaded() -> bytes:
    data = inputs.read_body(MAX_IMPORT)
    if request.mimetype != "multipart/form-data":
        return data
    parts = inputs.multipart(data)
    if len(parts) != 1:
        raise Invalid("Send one file and no other field. `dry_run` goes in the URL.")
    return parts[0][1]


@bp.serve(Route("GET", "/notebooks", gives="Notebooks", owner_only=True))
def list_notebooks(memory: Memory) -> Reply:
    """List the notebooks. Owner only."""
    return listing.list_notebooks(memory.service)


@bp.serve(Route("DELETE", "/notebooks/<name>", gives="Deleted", changes=True, owner_only=True))
def delete_notebook(memory: Memory, name: str) -> Reply:
    """Erase a whole notebook for good. Owner only."""
    return listing.delete_notebook(memory.service, schemas.notebook_name(name))
