"""The pages that only show something: a note, conversations, the queue, the briefing, settings and notebooks."""

from functools import partial
from itertools import groupby
from zoneinfo import available_timezones

from flask import Response, request
from msgspec.structs import asdict

from ... import operations
from ...api import UNASKED_RECALL
from ...api.schemas import MAX_LIMIT
from ...config import DEFAULT_NOTEBOOK
from ...domain.note import NO_PROJECT, PROJECT
from ...domain.unicode import without_unstorable
from ...language.keepable import keepable
from ...service import conversations, overview
from ...service.notes import named
from .. import access
from ..inputs import sent_form
from . import cookies, forms
from .auth import readers, viewer, writers
from .curve import plot
from .navigation import go
from .rendering import PAGE, render


@readers.get("/dashboard/notes/<id>")
def note(id: str) -> Response:
    memory, draft = viewer.memory, cookies.notice().get("draft", {})
    reply = operations.GET_NOTE.run(memory, id)
    (stored,) = named(memory.notebook, [id])
    draft = draft if draft.get("editing") == id else {}
    return render(
        "note",
        **asdict(reply),
        back=viewer.href("read.note", id=id),
        stored=stored,
        newer=memory.notebook.get([stored.doubt.by]).get(stored.doubt.by) if stored.doubt else None,
        similar=overview.similar_to(memory, id),
        said=overview.where_said(memory, stored),
        curve=plot(stored, viewer.as_of),
        draft=draft,
        clashes=forms.clashes(draft, stored),
        # The digests are those of the note as it is now, since the page shows what clashes.
        form=forms.shown(stored) | {name: value for name, value in draft.items() if not name.startswith("was_")},
    )


@readers.get("/dashboard/conversations", endpoint="conversations")
def conversation_list() -> Response:
    chosen = forms.chosen("project", "since", "until", "cursor")
    page = viewer.call(operations.LIST_CONVERSATIONS, limit=PAGE, **chosen)
    days = groupby(page.conversations, lambda one: viewer.as_of.day_of(one.last))
    return render("conversations", page=page, days=days, projects=conversations.projects(viewer.memory), chosen=chosen)


@readers.get("/dashboard/conversations/<id>")
def conversation(id: str) -> Response:
    """`id` is a conversation's, or that of the exchange to open it at. `q` is the search that found that exchange."""
    question = request.args.get("q", "").strip()
    page = viewer.call(operations.GET_CONVERSATION, id=id, **forms.chosen("cursor"))
    found = None
    if question:  # searched again for the passage, which in an address would stay in the browser's history
        reply = viewer.call(operations.ASK, q=question, source=page.conversation.source, top_k=1, exchanges=10)
        found = next((exchange for exchange in reply.exchanges if exchange.id == id), None)
    return render("conversation", page=page, opened=id, question=question, found=found)


@writers.get("/dashboard/exchanges/<id>/note")
def new_note(id: str) -> Response:
    page = viewer.call(operations.GET_CONVERSATION, id=id, limit=1)
    return render("new_note", exchange=page.exchanges[0], from_reply=request.args.get("from") == "reply")


@readers.get("/dashboard/review")
def queue() -> Response:
    pulse = viewer.call(operations.HEARTBEAT, **{"limit": PAGE} | forms.chosen("limit"))
    return render("queue", pulse=pulse, more=min(max(2 * len(pulse.fading), PAGE), MAX_LIMIT))


@readers.route("/dashboard/briefing", methods=["GET", "POST"])
def briefing() -> Response:
    """A prompt is posted, since it may hold a secret or be long. What a hook would keep of it may go in an address."""
    given = sent_form() or request.args
    typed, project = (without_unstorable(given.get(name, "")).strip() for name in ("prompt", "project"))
    kept = keepable(typed)
    prompt = kept.prompt if kept else ""
    page = partial(_briefing_page, project, prompt)
    if request.method != "POST":
        return page()
    message = "A hook keeps nothing of that prompt, and recalls nothing for it." if typed and not prompt else ""
    return go(viewer.href("read.briefing", prompt=prompt, project=project), message, page=page, saved=True)


def _briefing_page(project: str, prompt: str) -> Response:
    """`answer` is what a hook adds to the prompt, and `others` what else the agent would find by asking."""
    brief = viewer.call(operations.BRIEFING, project=project or NO_PROJECT)
    answer = others = own = None
    if prompt:
        told = [note.id for note in brief.notes]
        answer = viewer.call(operations.ASK, q=prompt, project=project or NO_PROJECT, exclude=told, **UNASKED_RECALL)
        told += [note.id for note in answer.notes] + [exchange.id for exchange in answer.exchanges]
        others = viewer.call(operations.ASK, q=prompt, project=project or None, exclude=told)
    if project:
        own = viewer.call(operations.LIST_NOTES, tag=[PROJECT + project], sort="score", limit=10)
    return render(
        "briefing",
        project=project,
        prompt=prompt,
        brief=brief,
        answer=answer,
        others=others,
        own=own,
        projects=overview.projects(viewer.memory),
        warnings=overview.pending_warnings(viewer.memory),
    )


@readers.get("/dashboard/settings")
def settings() -> Response:
    form = asdict(operations.GET_SETTINGS.run(viewer.memory)) | cookies.notice().get("draft", {})
    stats, size = operations.STATS.run(viewer.memory), conversations.size_on_disk(viewer.memory)
    return render("settings", form=form, zones=sorted(available_timezones()), stats=stats, size=size)


@readers.get("/dashboard/notebooks")
def notebooks() -> Response:
    access.require_owner(viewer.grant)
    listed = {one.name: one for one in operations.LIST_NOTEBOOKS.run(viewer.memory).notebooks}
    return render("notebooks", notebooks=dict.fromkeys([DEFAULT_NOTEBOOK, viewer.memory.name]) | listed)
