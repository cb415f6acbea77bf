"""The pages. None of them changes a note."""

import shlex
from collections.abc import Mapping
from typing import Any

from flask import Blueprint, Response, request
from msgspec.structs import asdict, replace

from ... import operations
from ...api import schemas
from ...domain.errors import Invalid
from ...service import listing
from .. import access, import_export
from . import cookies, editing, notices
from .auth import Visit, admit
from .curve import curve
from .rendering import render

bp = Blueprint("pages", __name__)

PAGE = 30
# A search ranks every note that is at all close, so its tail is mostly noise.
BEST = 10
# Other parameters are ignored, since sites add their own to links.
_CHOICES = ("q", "status", "category", "tag", "archived", "sort", "cursor", "top_k")


@bp.get("/")
def home() -> Response:
    return home_page(admit())


def home_page(visit: Visit, draft: Mapping[str, Any] | None = None, problem: Invalid | None = None) -> Response:
    """`draft` is a new note that was refused, to be shown again as it was typed."""
    from .highlight import excerpt  # loads the stemmers

    chosen = {name: request.args.get(name, "").strip() for name in _CHOICES}
    try:
        found = _found(visit, {name: value for name, value in chosen.items() if value})
    except Invalid as error:
        found, problem = {"notes": []}, error
    counts = asdict(operations.HEARTBEAT.run(visit.memory, limit=0).counts)
    is_empty = not (problem or any(counts.values()) or any(visit.memory.notebook.count()))
    return render(
        "home",
        400 if problem else 200,
        chosen=chosen,
        found=found,
        counts=counts,
        excerpt=lambda text: excerpt(text, chosen["q"]),
        first_command=_first_command(visit) if is_empty else None,
        draft=draft or {},
        problem=problem,
        notice=notices.waiting(visit),
    )


def _found(visit: Visit, chosen: dict[str, str]) -> dict[str, Any]:
    question = {name: chosen.pop(name) for name in ("q", "top_k") if name in chosen}
    fields = schemas.load(schemas.ListNotes(), {"sort": "newest", "limit": PAGE} | chosen)
    if "q" not in question:
        return asdict(listing.list_notes(visit.memory, **fields))

    where = fields["where"]
    if "status" in fields:
        where = where._replace(where=replace(where.where, band=(fields["status"], visit.memory.as_of())))
    asked = schemas.load(schemas.Ask(), {"top_k": BEST} | question)
    found = operations.ASK.run(visit.memory, q=asked["q"], where=where, top_k=asked["top_k"])
    has_more = len(found.notes) == asked["top_k"] < schemas.MAX_TOP_K
    return asdict(found) | {"more": schemas.MAX_TOP_K if has_more else None}


def _first_command(visit: Visit) -> str:
    scheme = "https" if cookies.is_https() else "http"
    parts = [f"curl {shlex.quote(f'{scheme}://{request.host}/remember')}"]
    if visit.memory.settings.grants:
        parts.append('-H "Authorization: Bearer $EBBNOTE_TOKEN"')
    if visit.href("pages.home") != "/":
        parts.append(f"-H 'X-Notebook: {visit.memory.name}'")
    return " \\\n  ".join([*parts, """-d '{"text": "Staging listens on port 6543"}'"""])


@bp.get("/dashboard/notes/<id>")
def note(id: str) -> Response:
    return note_page(admit(), id)


def note_page(
    visit: Visit, id: str, draft: Mapping[str, Any] | None = None, problem: Invalid | None = None
) -> Response:
    reply = listing.get_note(visit.memory, id)
    return render(
        "note",
        400 if problem else 200,
        **asdict(reply),
        curve=curve(reply.note, visit.memory.now()),
        form=editing.form_of(reply.note) | dict(draft or {}),
        problem=problem,
        notice=notices.waiting(visit),
    )


@bp.get("/dashboard/review")
def queue() -> Response:
    from .highlight import excerpt

    visit = admit()
    limit = schemas.load(schemas.Heartbeat(), {"limit": request.args.get("limit", PAGE)})["limit"]
    pulse = operations.HEARTBEAT.run(visit.memory, limit=limit)
    more = min(max(2 * limit, PAGE), schemas.MAX_LIMIT)
    return render("queue", pulse=pulse, more=more, excerpt=excerpt, notice=notices.waiting(visit))


@bp.get("/dashboard/notebooks")
def notebooks() -> Response:
    visit = admit()
    access.require_owner(visit.grant)
    return render("notebooks", notebooks=operations.LIST_NOTEBOOKS.run(visit.memory).notebooks)


@bp.get("/dashboard/move")
def move() -> Response:
    admit()
    return move_page()


def move_page(**outcome: Any) -> Response:
    limits = {"most_bytes": import_export.MAX_IMPORT, "most_notes": import_export.MAX_IMPORT_NOTES}
    return render("move", 400 if "problem" in outcome else 200, **{"report": None} | limits | outcome)


@bp.get("/dashboard/export")
def export() -> Response:
    # A link on another site may open a page, but must not put the notebook in the downloads folder.
    access.refuse_foreign_pages()
    memory = admit().memory
    return import_export.export(memory, **schemas.load(schemas.Export(), {"format": request.args.get("format")}))
