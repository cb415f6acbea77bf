"""The home page: what needs the user, then the list of notes with its search and filters."""

from collections import Counter
from datetime import date
from functools import partial
from typing import Any

from flask import Response, request
from msgspec.structs import asdict, replace

from ...api import replies, schemas
from ...domain.curve import SHORT_LIVED
from ...domain.errors import Invalid, Unavailable
from ...domain.filters import GivenFilter
from ...operations import ASK, HEARTBEAT, LIST_CONVERSATIONS, LIST_NOTES
from ...service import overview
from .. import limits
from ..inputs import sent_form
from . import cookies, forms, wording
from .auth import readers, viewer
from .navigation import go
from .rendering import PAGE, render

_BEST = 10  # a search ranks every note that is at all close, so its tail is mostly noise
_MOST_LISTED = 20  # plans, and doubts
_MOST_SHOWN = 3  # doubts, and conversations
# Other parameters are ignored, since sites add their own to links.
_FILTERS = ("q", "status", "kind", "category", "tag", "pinned", "source", "project", "meta", "archived", "sort")
_PARAMETERS = (*_FILTERS, "cursor", "top_k")


@readers.get("/")
def home() -> Response:
    chosen = forms.chosen(*_PARAMETERS)
    new = cookies.notice().get("new")
    shown: dict[str, Any] = {
        "chosen": dict.fromkeys(_PARAMETERS, "") | chosen,
        "warnings": viewer.memory.notebook.warnings(),
        "similar": overview.similar_to(viewer.memory, new) if new else [],
    }
    if not chosen:
        return _unfiltered_page(**shown)
    try:
        found = _found(chosen)
    except Invalid as error:
        found = {"notes": [], "counts": Counter(), "problem": wording.problem(error)}
    return render("home", 400 if "problem" in found else 200, found=found, pulse=None, is_empty=False, **shown)


def _unfiltered_page(warnings: list[str], **shown: Any) -> Response:
    pulse = viewer.call(HEARTBEAT, limit=_MOST_LISTED)
    notes = viewer.call(LIST_NOTES, sort="newest", limit=PAGE)
    recent = replies.ConversationPage([], 0, None)
    try:
        if viewer.memory.sees_conversations:
            recent = viewer.call(LIST_CONVERSATIONS, limit=_MOST_SHOWN)
    except Unavailable as error:
        warnings = [*warnings, str(error)]
    return render(
        "home",
        warnings=warnings,
        recent=recent,
        found=asdict(notes) | {"counts": asdict(pulse.counts)},
        pulse=pulse,
        due=_by_day(pulse.due, viewer.as_of.today),
        doubts=overview.doubted_notes(viewer.memory, pulse.doubts[:_MOST_SHOWN]),
        most_listed=_MOST_LISTED,
        captured=overview.captured_lately(viewer.memory),
        where_said=partial(overview.where_said, viewer.memory),
        is_empty=not (notes.total or recent.total or any(viewer.memory.notebook.count())),
        **shown,
    )


def _by_day(plans: list[replies.Note], today: date) -> dict[date, list[replies.Note]]:
    """A plan that is under way comes under today."""
    days: dict[date, list[replies.Note]] = {}
    for plan in plans:
        days.setdefault(max(plan.about or today, today), []).append(plan)
    return days


@readers.post("/dashboard/search")
def search() -> Response:
    """With no script a search is posted, so that a half-typed note can come along. See search.html."""
    form = sent_form()
    chosen = {name: form.get(f"find_{name}" if name in forms.NEW_NOTE else name) for name in _FILTERS}
    return go(viewer.href("read.home", **chosen), draft=forms.draft(form))


def _found(chosen: dict[str, Any]) -> dict[str, Any]:
    """The notes to list, and how many are in each band, whichever band is chosen."""
    question: dict[str, Any] = {name: chosen.pop(name) for name in ("q", "top_k") if name in chosen}
    if "tag" in chosen:
        chosen["tag"] = forms.without_hashes(chosen["tag"])
    if "meta" in chosen:
        chosen["meta"] = [pair.strip() for pair in request.args.getlist("meta") if pair.strip()]
    is_spent = chosen.get("status") == "spent"
    if is_spent:
        chosen["status"] = "fading"
    fields = LIST_NOTES.checked({"sort": "newest", "limit": PAGE} | chosen)
    given = in_band = fields.pop("where")
    if is_spent:
        in_band = given._replace(where=given.where.of_kinds(*SHORT_LIVED))
    if "q" in question:
        return _searched(question, given, in_band, fields.get("status"))
    listed = LIST_NOTES.run(viewer.memory, where=in_band, **fields)
    return asdict(listed) | {"counts": overview.band_counts(viewer.memory, given.where)}


def _searched(question: dict[str, Any], given: GivenFilter, in_band: GivenFilter, band: Any) -> dict[str, Any]:
    asked = ASK.checked({"top_k": _BEST} | question)
    limits.queue(asked, is_read=True)
    top_k = asked["top_k"]
    ask = partial(ASK.run, viewer.memory, q=asked["q"], top_k=top_k)
    found = ask(where=given, exchanges=0 if band else top_k)
    counts = Counter(note.status for note in found.notes)
    if band:  # asked again, since a band's best notes may not be among the best of all
        where = replace(in_band.where, band=(band, viewer.as_of))
        found = ask(where=in_band._replace(where=where), exchanges=0)
        counts[band] = len(found.notes)
    is_cut = top_k < schemas.MAX_TOP_K and top_k in (len(found.notes), len(found.exchanges))
    warnings = found.warnings or overview.pending_warnings(viewer.memory)
    return asdict(found) | {"warnings": warnings, "counts": counts, "more": schemas.MAX_TOP_K if is_cut else 0}
