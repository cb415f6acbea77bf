"""The forms that change notes and settings."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from flask import Response

from ... import operations
from ...api import replies
from ...api.text import counted
from ...domain.curve import SHORT_LIVED
from ...domain.errors import Conflict, Invalid
from ...domain.filters import Filter
from ...service import OpenMemory, undo
from ..inputs import sent_form
from . import forms, pages
from .auth import viewer, writers
from .navigation import go, go_back, go_with_error, way_back
from .rendering import render

_DOUBLE_CLICK = timedelta(seconds=10)
_MOST_SPENT = 1000  # at one go, so that the steps that undo it fit one request


def _pin(memory: OpenMemory, ids: list[str], pinned: bool) -> replies.ManyNotes:
    return replies.ManyNotes([operations.EDIT.run(memory, id, pinned=pinned).note for id in ids])


# For each button, the word that reports it and its use case.
_CHANGES: dict[str, tuple[str, Callable[[OpenMemory, list[str]], replies.ManyNotes]]] = {
    "review": ("Reviewed", partial(operations.REVIEW_MANY.run, once_in=_DOUBLE_CLICK)),
    "keep": ("Kept", partial(operations.REVIEW_MANY.run, once_in=_DOUBLE_CLICK, confirm=True)),
    "pin": ("Pinned", partial(_pin, pinned=True)),
    "unpin": ("Unpinned", partial(_pin, pinned=False)),
    "archive": ("Archived", operations.ARCHIVE_MANY.run),
    "restore": ("Restored", operations.RESTORE_MANY.run),
}


@writers.post("/dashboard/remember")
def remember() -> Response:
    """A draft holds no blank field, so Ebbnote infers those."""
    reply = viewer.call(operations.REMEMBER, **forms.fields(forms.draft(sent_form()), forms.NEW_NOTE))
    message = "Already known, so that note was refreshed." if reply.outcome == "repeated" else "Remembered."
    address = viewer.href("read.note", id=reply.note.id) if "opens" in sent_form() else viewer.href("read.home")
    return go(address, message, reply.warnings, new=reply.note.id, saved=True)


@writers.post("/dashboard/notes/<id>/edit")
def edit(id: str) -> Response:
    typed = forms.draft(sent_form().to_dict() | {"editing": id})
    address = viewer.href("read.note", id=id)
    before = operations.GET_NOTE.run(viewer.memory, id).note
    try:
        reply = operations.EDIT.run(viewer.memory, id, partial(forms.refuse_clashes, typed), **forms.edits(typed))
    except (Invalid, Conflict) as error:
        # Only the note's own page can show both versions, however long they are.
        return go_with_error(address, error, draft=typed, page=partial(pages.note, id))
    message = "Saved." if typed else "Nothing was changed."
    return go(address, message, forms.side_effects(typed, before, reply.note) + reply.warnings, saved=True)


def change(verb: str) -> Response:
    """The page may be old, so a note that no longer has this button is left alone, and reported."""
    asked = set(forms.selection(sent_form()))
    is_restoring = verb == "restore"
    found = viewer.memory.notebook.get(asked)
    ids = [id for id, note in found.items() if note.archived == is_restoring]
    skipped = {"live" if is_restoring else "archived": len(found) - len(ids), "forgotten": len(asked) - len(found)}
    reasons = [f" Skipped {counted(count)}, already {state}." for state, count in skipped.items() if count]
    return _change(verb, ids, "".join(reasons))


for _verb in _CHANGES:
    writers.add_url_rule(f"/dashboard/{_verb}", _verb, change, methods=["POST"], defaults={"verb": _verb})


@writers.post("/dashboard/tidy")
def archive_spent() -> Response:
    if not viewer.as_of.is_adaptive:
        raise Conflict("This notebook is on the classic curve, where no note is spent.")
    spent = Filter(kinds=SHORT_LIVED, band=("fading", viewer.as_of))
    page = viewer.memory.notebook.page(spent, "weakest", viewer.as_of, _MOST_SPENT)
    rest = f" {page.total - _MOST_SPENT:,} more are left for another go." if page.total > _MOST_SPENT else ""
    return _change("archive", [note.id for note in page.notes], rest)


def _change(verb: str, ids: list[str], remark: str = "") -> Response:
    if not ids:
        raise Conflict(f"Nothing was changed.{remark}")
    done, run = _CHANGES[verb]
    before = undo.snapshot(viewer.memory, ids)
    warnings = run(viewer.memory, ids).warnings
    return go_back(f"{done} {counted(len(ids))}.{remark}", warnings, undo=undo.steps_since(viewer.memory, before))


@writers.post("/dashboard/notes/<id>/both-hold")
def both_hold(id: str) -> Response:
    """The note in the address is the newer side of a doubt. Reviewing the older side settles it."""
    return _change("review", [_other_live_note(id)], " Both hold.")


@writers.post("/dashboard/notes/<id>/settle", endpoint="settle", defaults={"is_new": False})
@writers.post("/dashboard/notes/<id>/replace", defaults={"is_new": True})
def replace(id: str, is_new: bool) -> Response:
    """This note replaces another. If it was typed just now, Undo also archives it, and otherwise both stay live."""
    old = _other_live_note(id)
    before = undo.snapshot(viewer.memory, [old, id])
    operations.REPLACE.run(viewer.memory, old=old, new=id)
    offers = {"replaced": old, "new": id} if is_new else {}
    return go_back("Replaced. The other note is archived.", (), undo=undo.steps_since(viewer.memory, before), **offers)


def _other_live_note(id: str) -> str:
    """The id that the form sent. Both it and the note in the address must still be live."""
    other = forms.selection(sent_form())[0]
    found = viewer.memory.notebook.get([other, id])
    for one in (other, id):
        if one not in found or found[one].archived:
            state = "archived" if one in found else "forgotten"
            raise Conflict(f"One of the two notes was {state} meanwhile, so nothing was changed.")
    return other


@writers.post("/dashboard/notes/<id>/reinstate")
def reinstate(id: str) -> Response:
    """Turn a replacement round: the replaced note is live again, and replaces its successor."""
    memory = viewer.memory
    successor = operations.GET_NOTE.run(memory, id).note.replaced_by
    if not successor or operations.GET_NOTE.run(memory, successor).note.replaced_by:
        raise Conflict("This replacement was already undone, or the newer note has been replaced too.")
    before = undo.snapshot(memory, [id, successor])
    operations.RESTORE_MANY.run(memory, [id])
    operations.REPLACE.run(memory, old=successor, new=id)
    message = "The old note is back, and the one that replaced it is archived."
    return go_back(message, undo=undo.steps_since(memory, before))


@writers.post("/dashboard/undo")
def undo_change() -> Response:
    skipped = undo.undo(viewer.memory, sent_form().get("undo", ""))
    return go_back(f"Undone, except for {counted(skipped)} that changed since." if skipped else "Undone.")


@writers.post("/dashboard/settings")
def settings() -> Response:
    form = sent_form()
    given = {name: form[name].strip() for name in ("curve", "tz") if name in form}
    now = viewer.call(operations.CHANGE_SETTINGS, **given)
    draft = {name: value for name, value in forms.draft(form).items() if name not in given}
    message = f"Saved. Notes fade on the {now.curve} curve, and days are reckoned in {now.tz}."
    return go(way_back(form), message, draft=draft)


@writers.post("/dashboard/settings/conversations")
def keep_conversations_for() -> Response:
    """A limit that would erase something at once is confirmed first."""
    given = sent_form().get("conversation_days", "").strip() or None
    days = operations.CHANGE_SETTINGS.checked({"conversation_days": given})["conversation_days"]
    if days and "sure" not in sent_form():
        until = viewer.as_of.now - timedelta(days=days)
        if count := operations.LIST_CONVERSATIONS.run(viewer.memory, until=until, limit=1).total:
            return render("shorten", days=days, until=until, count=count, back=viewer.href("read.settings"))
    operations.CHANGE_SETTINGS.run(viewer.memory, conversation_days=days)
    return go_back(f"Saved. Conversations are kept for {counted(days, 'day') if days else 'ever'}.")
