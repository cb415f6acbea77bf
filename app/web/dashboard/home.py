"""The home page: what needs the user, then the list of notes with its search and filters."""

from collections import Counter
from datetime import date
from functools import partial
from typing import Any

from flask import Blueprint, request
from msgspec.structs import asdict, replace
from werkzeug import Response

from ... import operations
from ...api import replies, schemas
from ...domain.curve import SHORT_LIVED
from ...domain.errors import Invalid, Unavailable
from ...service import overview
from .. import limits
from ..inputs import sent_form
from . import cookies, forms, wording
from .auth import admit_reader, viewer
from .navigation import go
from .rendering import PAGE, render

bp = Blueprint("home", __name__)
bp.before_request(admit_reader)

_BEST = 10  # a search ranks every note that is at all close, so its tail is mostly noise
_MOST_LISTED = 20  # plans, and doubts
_DOUBTS_SHOWN = _RECENT_SHOWN = 3
# Other parameters are ignored, since sites add their own to links.
_FILTERS = ("q", "status", "kind", "category", "tag", "pinned", "source", "project", "meta", "archived", "sort")
_PARAMETERS = (*_FILTERS, "cursor", "top_k")


@bp.get("/")
def page() -> Response:
    memory, chosen, new = viewer.memory, forms.chosen(*_PARAMETERS), cookies.notice().get("new")
    shown: dict[str, Any] = {
        "chosen": dict.fromkeys(_PARAMETERS, "") | chosen,
        "warnings": memory.notebook.warnings(),
        "similar": overview.similar_to(memory, new) if new else [],
    }
    if not chosen:
        return _unfiltered_page(**shown)
    try:
        found = _found(chosen)
    except Invalid as error:
        found = {"notes": [], "counts": Counter(), "problem": wording.problem(error)}
    return render("home", 400 if "problem" in found else 200, found=found, pulse=None, is_empty=False, **shown)


def _unfiltered_page(warnings: list[str], **shown: Any) -> Response:
    memory, recent = viewer.memory, replies.ConversationPage([], 0, None)
    pulse = operations.HEARTBEAT.run(memory, limit=_MOST_LISTED)
    notes = operations.LIST_NOTES.call(memory, {"sort": "newest", "limit": PAGE})
    try:
        if memory.sees_conversations:
            recent = operations.LIST_CONVERSATIONS.run(memory, limit=_RECENT_SHOWN)
    except Unavailable as error:
        warnings = [*warnings, str(error)]
    return render(
        "home",
        warnings=warnings,
        recent=recent,
        found={"notes": notes.notes, "total": notes.total, "next": notes.next, "counts": asdict(pulse.counts)},
        pulse=pulse,
        due=_by_day(pulse.due, viewer.as_of.today),
        doubts=overview.doubted_notes(memory, pulse.doubts[:_DOUBTS_SHOWN]),
        most_listed=_MOST_LISTED,
        captured=overview.captured_lately(memory),
        where_said=partial(overview.where_said, memory),
        is_empty=not (notes.total or recent.total or any(memory.notebook.count())),
        **shown,
    )


@bp.post("/dashboard/search")
def search() -> Response:
    """With no script a search is posted, so that a half-typed note can come along. See base.html."""
    form, shared = sent_form(), (*forms.FIELDS, "pinned", "project")
    chosen = {name: form.get(f"find_{name}" if name in shared else name) for name in _FILTERS}
    return go(viewer.href("home.page", **chosen), draft=forms.draft(form))


def _found(chosen: dict[str, Any]) -> dict[str, Any]:
    """The notes to list, and how many are in each band, whichever band is chosen."""
    question: dict[str, str] = {name: chosen.pop(name) for name in ("q", "top_k") if name in chosen}
    if "tag" in chosen:
        chosen["tag"] = forms.without_hashes(chosen["tag"])
    if "meta" in chosen:
        chosen["meta"] = [pair.strip() for pair in request.args.getlist("meta") if pair.strip()]
    if is_spent := chosen.get("status") == "spent":
        chosen["status"] = "fading"
    fields = schemas.load(schemas.ListNotes(), {"sort": "newest", "limit": PAGE} | chosen)
    given = fields.pop("where")
    narrowed = given._replace(where=given.where.of_kinds(*SHORT_LIVED)) if is_spent else given
    limits.queue(question, is_read=True)
    if "q" not in question:
        counts = overview.band_counts(viewer.memory, given.where)
        return asdict(operations.LIST_NOTES.run(viewer.memory, where=narrowed, **fields)) | {"counts": counts}

    asked = schemas.load(schemas.Ask(), {"top_k": _BEST} | question)
    ask = partial(operations.ASK.run, viewer.memory, q=asked["q"], top_k=asked["top_k"])
    found = ask(where=given, exchanges=0 if "status" in fields else asked["top_k"])
    counts = Counter(note.status for note in found.notes)
    if band := fields.get("status"):  # asked again, since a band's best notes may not be among the best of all
        found = ask(where=narrowed._replace(where=replace(narrowed.where, band=(band, viewer.as_of))), exchanges=0)
        counts[band] = len(found.notes)
    has_more = max(len(found.notes), len(found.exchanges)) == asked["top_k"] < schemas.MAX_TOP_K
    warnings = found.warnings or overview.pending_warnings(viewer.memory)
    return asdict(found) | {"warnings": warnings, "counts": counts, "more": has_more and schemas.MAX_TOP_K}


def _by_day(plans: list[replies.Note], today: date) -> dict[date, list[replies.Note]]:
    """A plan that is under way comes under today."""
    days: dict[date, list[replies.Note]] = {}
    for plan in plans:
        days.setdefault(max(plan.about or today, today), []).append(plan)
    return days
