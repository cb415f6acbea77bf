"""The pages other than home. None of them changes a note."""

from collections.abc import Mapping, Sequence
from typing import Any
from zoneinfo import available_timezones

from flask import Blueprint, abort, redirect, request
from msgspec.structs import asdict
from werkzeug import Response

from ... import operations
from ...api import UNASKED_RECALL, schemas, text
from ...config import DEFAULT_NOTEBOOK
from ...domain.errors import Invalid
from ...domain.unicode import UNSTORABLE
from ...language.secrets import without_secrets
from ...service import overview
from ...service.notes import named
from .. import access, import_export, limits
from . import cookies, forms, wording
from .auth import Viewer, authenticate, sent_form, way_back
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


@bp.get("/forget")
def confirm() -> Response:
    viewer = authenticate()
    ids = schemas.load(schemas.Ids(), {"ids": request.args.get("ids") or abort(404)})["ids"]
    return confirm_page(viewer, ids, way_back(request.args.get("back")), cookies.take_notice().get("draft", {}))


def confirm_page(viewer: Viewer, ids: Sequence[str], back: str, draft: Mapping[str, str]) -> Response:
    access.require_writer(viewer.grant)
    found = viewer.memory.notebook.get(ids)
    return render("forget", notes=[found[id] for id in dict.fromkeys(ids) if id in found], back=back, draft=draft)


@bp.route("/briefing", methods=["GET", "POST"])
def briefing() -> Response:
    """A prompt is posted, since it may hold a secret or be too long for an address. If it fits one, it gets one."""
    viewer, notice = authenticate(), cookies.take_notice()
    given = sent_form() if request.method == "POST" else request.args
    prompt, project = (UNSTORABLE.sub("", str(given.get(name, ""))).strip() for name in ("prompt", "project"))
    prompt = without_secrets(prompt)
    address = viewer.href("pages.briefing", prompt=prompt, project=project)
    if request.method == "POST" and len(address) < MOST_ADDRESS:
        return redirect(address, 303)
    limits.queue({}, is_read=True)
    memory, scope = viewer.memory, {"project": project or None}
    told: dict[str, Any] = {"brief": None, "answer": None}
    try:
        told["brief"] = operations.BRIEFING.call(memory, scope)
        if prompt:
            notice["saved"] = " prompt /"  # so the page that it was typed on lets go of its draft
            told["answer"] = operations.ASK.call(memory, scope | UNASKED_RECALL | {"q": prompt})
            recalled = [note.id for note in told["answer"].notes]
            told["others"] = operations.ASK.call(memory, scope | {"q": prompt, "exclude": recalled}).notes
    except Invalid as error:
        notice |= {"problem": wording.problem(error), "status": error.status}
    warnings = overview.pending_warnings(memory)
    return render("briefing", notice=notice, warnings=warnings, prompt=prompt, project=project, text=text, **told)


@bp.get("/settings")
def settings() -> Response:
    viewer, notice = authenticate(), cookies.take_notice()
    form = asdict(operations.GET_SETTINGS.run(viewer.memory)) | notice.get("draft", {})
    return render("settings", notice=notice, form=form, zones=sorted(available_timezones()))


@bp.get("/notebooks")
def notebooks() -> Response:
    viewer = authenticate()
    access.require_owner(viewer.grant)
    counts = {one.name: one.notes for one in operations.LIST_NOTEBOOKS.run(viewer.memory).notebooks}
    return render("notebooks", notebooks={DEFAULT_NOTEBOOK: 0, viewer.memory.name: 0} | counts)


@bp.get("/move")
def move() -> Response:
    viewer, notice = authenticate(), cookies.take_notice()
    most = {"most_bytes": import_export.MAX_IMPORT, "most_notes": import_export.MAX_IMPORT_NOTES}
    return render("move", notice=notice, live=viewer.memory.notebook.count().live, **most)


@bp.get("/export")
def export() -> Response:
    # A link on another site may open a page, but must not put the notebook in the downloads folder.
    access.refuse_foreign_pages()
    memory = authenticate().memory
    return import_export.export(memory, **schemas.load(schemas.Export(), {"format": request.args.get("format")}))
