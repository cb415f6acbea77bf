"""The pages other than home. None of them changes a note."""

from typing import Any
from zoneinfo import available_timezones

from flask import Blueprint, redirect, request
from msgspec.structs import asdict
from werkzeug import Response

from ... import operations
from ...api import UNASKED_RECALL, schemas
from ...config import DEFAULT_NOTEBOOK
from ...domain.note import PROJECT
from ...domain.unicode import UNSTORABLE
from ...language.keepable import keepable
from ...mcp.agent_text import NO_PROJECT
from ...service import conversations, overview
from ...service.notes import named
from .. import access, import_export, limits
from . import cookies, forms
from .auth import Viewer, authenticate, sent_form
from .curve import curve
from .rendering import render

bp = Blueprint("pages", __name__, url_prefix="/dashboard")

PAGE = 30
MOST_ADDRESS = 3500  # bytes. gunicorn refuses a request line of over 4,094.


@bp.get("/notes/<id>")
def note(id: str) -> Response:
    return note_page(authenticate(), id, cookies.take_notice())


def note_page(viewer: Viewer, id: str, notice: dict[str, Any]) -> Response:
    memory, reply = viewer.memory, operations.GET_NOTE.run(viewer.memory, id)
    (stored,) = named(memory.notebook, [id])
    draft = notice["draft"] if notice.get("draft", {}).get("editing") == id else {}
    clashes = forms.clashes(draft, stored)
    return render(
        "note",
        notice=notice,
        **asdict(reply),
        back=viewer.href("pages.note", id=id),
        stored=stored,
        newer=memory.notebook.get([stored.doubt.by]).get(stored.doubt.by) if stored.doubt else None,
        similar=overview.similar_to(memory, id),
        said=overview.where_said(memory, stored),
        curve=curve(stored, viewer.as_of),
        draft=draft,
        clashes=clashes,
        # The digests are those of the note as it is now, since the page shows what clashes.
        form=forms.shown(stored) | {name: value for name, value in draft.items() if not name.startswith("was_")},
    )


@bp.get("/review")
def queue() -> Response:
    viewer = authenticate()
    fields = schemas.load(schemas.Heartbeat(), {"limit": request.args.get("limit", PAGE)})
    limits.queue(fields, is_read=True)
    pulse = operations.HEARTBEAT.run(viewer.memory, limit=fields["limit"])
    more = min(max(2 * fields["limit"], PAGE), schemas.MAX_LIMIT)
    return render("queue", notice=cookies.take_notice(), pulse=pulse, more=more)


@bp.route("/briefing", methods=["GET", "POST"])
def briefing() -> Response:
    """A prompt is posted, since it may hold a secret or be long. What a hook would keep of it may go in an address."""
    viewer, notice = authenticate(), cookies.take_notice()
    given = sent_form() if request.method == "POST" else request.args
    typed, project = (UNSTORABLE.sub("", str(given.get(name, ""))).strip() for name in ("prompt", "project"))
    prompt = kept.prompt if (kept := keepable(typed)) else ""
    address = viewer.href("pages.briefing", prompt=prompt, project=project)
    if request.method == "POST" and prompt and len(address) < MOST_ADDRESS:
        return redirect(address, 303)
    limits.queue({}, is_read=True)
    memory, told = viewer.memory, dict[str, Any](answer=None, own=None)
    brief = operations.BRIEFING.call(memory, {"project": project or NO_PROJECT})
    if project:
        told["own"] = operations.LIST_NOTES.call(memory, {"tag": [PROJECT + project], "sort": "score", "limit": 10})
    if typed:
        notice["saved"] = " prompt /"  # so the page that it was typed on lets go of its draft
        notice["message"] = "" if prompt else "A hook keeps nothing of that prompt, and recalls nothing for it."
    if prompt:
        asked: dict[str, Any] = {"q": prompt, "project": project or None, "exclude": [note.id for note in brief.notes]}
        answer = told["answer"] = operations.ASK.call(memory, asked | UNASKED_RECALL)
        # Outside any project, a hook drops the notes of all projects.
        answer.notes = [note for note in answer.notes if project or not any(t.startswith(PROJECT) for t in note.tags)]
        asked["exclude"] += [note.id for note in answer.notes] + [exchange.id for exchange in answer.exchanges]
        told["others"] = operations.ASK.call(memory, asked)
    told |= {"brief": brief, "projects": overview.projects(memory), "warnings": overview.pending_warnings(memory)}
    return render("briefing", notice=notice, prompt=prompt, project=project, **told)


@bp.get("/settings")
def settings() -> Response:
    viewer, notice = authenticate(), cookies.take_notice()
    form = asdict(operations.GET_SETTINGS.run(viewer.memory)) | notice.get("draft", {})
    stats, size = operations.STATS.run(viewer.memory), conversations.size_on_disk(viewer.memory)
    return render("settings", notice=notice, form=form, zones=sorted(available_timezones()), stats=stats, size=size)


@bp.get("/notebooks")
def notebooks() -> Response:
    viewer = authenticate()
    access.require_owner(viewer.grant)
    listed = {one.name: one for one in operations.LIST_NOTEBOOKS.run(viewer.memory).notebooks}
    return render("notebooks", notebooks=dict.fromkeys([DEFAULT_NOTEBOOK, viewer.memory.name]) | listed)


@bp.get("/move")
def move() -> Response:
    return move_page(authenticate(), cookies.take_notice())


def move_page(viewer: Viewer, notice: dict[str, Any]) -> Response:
    most = {"most_bytes": import_export.MAX_IMPORT, "most_notes": import_export.MAX_IMPORT_NOTES}
    return render("move", notice=notice, back=viewer.href("pages.move"), **most)


@bp.get("/export")
def export() -> Response:
    # A link on another site may open a page, but must not put the notebook in the downloads folder.
    access.refuse_foreign_pages()
    memory = authenticate().memory
    return import_export.export(memory, **schemas.load(schemas.Export(), {"format": request.args.get("format")}))
