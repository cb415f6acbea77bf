"""Archiving the unimportant notes that faded long ago."""

from datetime import date, timedelta

from ..api.replies import Tidied
from ..domain.curve import SHORT_LIVED
from ..domain.filters import Filter
from ..domain.note import Kind, archived
from . import OpenMemory
from .archive import put_archived
from .notes import all_shown

_SHOWN = 500


def tidy(
    memory: OpenMemory,
    *,
    days: float = 30,
    max_score: float = 0.5,
    kind: Kind | None = None,
    apply: bool = False,
    now: date | None = None,
) -> Tidied:
    """List the unimportant plans and passing notes that faded long ago, and with `apply` archive them."""
    memory.catch_up()
    as_of = memory.as_of(now)
    # On the classic curve a plan fades before its day has come.
    coming = memory.notebook.scan(Filter(ends_from=as_of.today).of_kinds("plan"))
    where = Filter(
        kinds=frozenset([kind]) if kind else SHORT_LIVED,
        band=("fading", as_of),
        reviewed_until=as_of.now - timedelta(days=days),
        max_score=max_score,
        exclude=frozenset(note.id for note in coming) or None,
    )
    page = memory.notebook.page(where, "weakest", as_of, _SHOWN)
    if not (apply and page.total):
        return Tidied(page.total, all_shown(page.notes, as_of), apply)
    with memory.notebook.transaction() as changes:
        ids = put_archived(changes, changes.scan(where))
    return Tidied(len(ids), all_shown((archived(note) for note in page.notes if note.id in ids), as_of), applied=True)
