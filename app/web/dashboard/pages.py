"""The pages of one note, the review queue, the briefing, the settings and the notebooks. None changes anything."""

from functools import partial
from typing import Any
from zoneinfo import available_timezones

from flask import Blueprint, request
from msgspec.structs import asdict
from werkzeug import Response

from ... import operations
from ...api import UNASKED_RECALL, replies, schemas
from ...config import DEFAULT_NOTEBOOK
from ...domain.note import NO_PROJECT, PROJECT
from ...domain.unicode import UNSTORABLE
from ...language.keepable import keepable
from ...service import conversations, overview
from ...service.notes import named
from .. import access, limits
from ..inputs import sent_form
from . import cookies, forms
from .auth import admit_reader, viewer
from .curve import curve
from .navigation import go
from .rendering import PAGE, render

bp = Blueprint("pages", __name__, url_prefix="/dashboard")
bp.before_request(admit_reader)


@bp.get("/notes/<id>")
def note(id: str) -> Response:
    memory, draft = viewer.memory, cookies.notice().get("draft", {})
    reply, (stored,) = operations.GET_NOTE.run(memory, id), named(memory.notebook, [id])
    draft = draft if draft.get("editing") == id else {}
    return render(
        "note",
        **asdict(reply),
        back=viewer.href("pages.note", id=id),
        stored=stored,
        newer=memory.notebook.get([stored.doubt.by]).get(stored.doubt.by) if stored.doubt else None,
        similar=overview.similar_to(memory, id),
        said=overview.where_said(memory, stored),
        curve=curve(stored, viewer.as_of),
        draft=draft,
        clashes=forms.clashes(draft, stored),
        # The digests are those of the note as it is now, since the page shows what clashes.
        form=forms.shown(stored) | {name: value for name, value in draft.items() if not name.startswith("was_")},
    )


@bp.get("/review")
def queue() -> Response:
    fields = schemas.load(schemas.Heartbeat(), {"limit": PAGE} | forms.chosen("limit"))
    limits.queue(fields, is_read=True)
    pulse = operations.HEARTBEAT.run(viewer.memory, limit=fields["limit"])
    return render("queue", pulse=pulse, more=min(max(2 * fields["limit"], PAGE), schemas.MAX_LIMIT))


@bp.route("/briefing", methods=["GET", "POST"])
def briefing() -> Response:
    """A prompt is posted, since it may hold a secret or be long. What a hook would keep of it may go in an address."""
    given = sent_form() or request.args
    typed, project = (UNSTORABLE.sub("", given.get(name, "")).strip() for name in ("prompt", "project"))
    prompt = kept.prompt if (kept := keepable(typed)) else ""
    page = partial(_briefing_page, project, prompt)
    if request.method != "POST":
        return page()
    message = "A hook keeps nothing of that prompt, and recalls nothing for it." if typed and not prompt else ""
    return go(viewer.href("pages.briefing", prompt=prompt, project=project), message, page=page, saved=True)


def _briefing_page(project: str, prompt: str) -> Response:
    limits.queue({"q": prompt}, is_read=True)
    memory, own = viewer.memory, {"tag": [PROJECT + project], "sort": "score", "limit": 10}
    brief = operations.BRIEFING.call(memory, {"project": project or NO_PROJECT})
    answer, others = _recalled(project, prompt, brief) if prompt else (None, None)
    return render(
        "briefing",
        project=project,
        prompt=prompt,
        brief=brief,
        answer=answer,
        others=others,
        own=operations.LIST_NOTES.call(memory, own) if project else None,
        projects=overview.projects(memory),
        warnings=overview.pending_warnings(memory),
    )


def _recalled(project: str, prompt: str, brief: replies.Briefing) -> tuple[replies.AskReply, replies.AskReply]:
    """What a hook adds to the prompt, and what else the agent would find by asking."""
    asked: dict[str, Any] = {"q": prompt, "project": project or None, "exclude": [note.id for note in brief.notes]}
    answer = operations.ASK.call(viewer.memory, asked | UNASKED_RECALL)
    # Outside any project, a hook drops the notes of all projects.
    answer.notes = [note for note in answer.notes if project or not any(t.startswith(PROJECT) for t in note.tags)]
    asked["exclude"] += [note.id for note in answer.notes] + [exchange.id for exchange in answer.exchanges]
    return answer, operations.ASK.call(viewer.memory, asked)


@bp.get("/settings")
def settings() -> Response:
    form = asdict(operations.GET_SETTINGS.run(viewer.memory)) | cookies.notice().get("draft", {})
    stats, size = operations.STATS.run(viewer.memory), conversations.size_on_disk(viewer.memory)
    return render("settings", form=form, zones=sorted(available_timezones()), stats=stats, size=size)


@bp.get("/notebooks")
def notebooks() -> Response:
    access.require_owner(viewer.grant)
    listed = {one.name: one for one in operations.LIST_NOTEBOOKS.run(viewer.memory).notebooks}
    return render("notebooks", notebooks=dict.fromkeys([DEFAULT_NOTEBOOK, viewer.memory.name]) | listed)
