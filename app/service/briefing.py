"""What an agent should know before the first word."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta, tzinfo

from msgspec.structs import replace

from ..api import text
from ..api.replies import Briefing
from ..domain.curve import AsOf, is_spent
from ..domain.filters import Filter, GivenFilter
from ..domain.note import PROJECT, Note
from ..domain.warnings import CodedWarning
from ..language.secrets import shows_secret
from . import OpenMemory
from .heartbeat import DUE_WITHIN
from .notes import all_shown, shown

# A lasting note that is less likely than this to belong here waits for a prompt that needs it.
_CORE_FROM = 0.03
_PASSING_FOR = timedelta(days=3)
# Of the budget, what may be used when each part has had its first turn. Then they share what is left, in that order.
_SHARES = {"pinned": 1.0, "core": 0.68, "unclassified": 0.68, "project": 0.8, "plans": 0.92, "passing": 1.0}
_SHORTEST_LINE = 8  # tokens
_MOST_READ = 200
_UNCLASSIFIED = CodedWarning(
    "pending", "Some notes wait for the embedding model to classify them, and were chosen by their score."
)


def briefing(
    memory: OpenMemory, *, where: GivenFilter, budget: int = 800, now: date | None = None, tz: tzinfo | None = None
) -> Briefing:
    memory.catch_up()
    notebook, as_of = memory.notebook, memory.as_of(now, tz)
    wanted, limit = where.in_zone(as_of.zone), min(budget // _SHORTEST_LINE, _MOST_READ)
    others = replace(wanted, pinned=False)
    recent = replace(others.of_kinds("passing"), stated_since=as_of.now - _PASSING_FOR)
    pages = {"pinned": notebook.page(replace(wanted, pinned=True), "score", as_of, limit)}
    if not wanted.pinned:
        pages["core"] = notebook.page(replace(others.of_kinds("lasting"), min_core=_CORE_FROM), "core", as_of, limit)
        pages["unclassified"] = notebook.page(
            replace(others.of_kinds("lasting"), is_classified=False), "score", as_of, limit
        )
        if wanted.project:
            listed = frozenset(note.id for name in ("core", "unclassified") for note in pages[name].notes)
            own = replace(others.of_kinds("lasting"), tags=(*wanted.tags, PROJECT + wanted.project), exclude=listed)
            pages["project"] = notebook.page(own, "newest", as_of, limit)
        pages["plans"] = notebook.page(others.plans(as_of.today, as_of.today + DUE_WITHIN), "soonest", as_of, limit)
        pages["passing"] = notebook.page(recent, "newest", as_of, limit)
    if wanted.pinned is False:
        del pages["pinned"]
    parts = {name: [note for note in page.notes if _may_show(note, wanted, as_of)] for name, page in pages.items()}
    total = sum(page.total - len(page.notes) + len(parts[name]) for name, page in pages.items())
    doubters = notebook.get([note.doubt.by for part in parts.values() for note in part if note.doubt])
    newer = {id: note for id, note in doubters.items() if _may_show(note, wanted, as_of) and not shows_secret(note)}

    chosen, secret = _within_budget(parts, newer, budget, as_of)
    notes = {one.id: one for part in parts.values() for note in part if note.id in chosen for one in _led(note, newer)}
    omitted = total - len(secret) - sum(note.id in notes for part in parts.values() for note in part)
    warnings = [_UNCLASSIFIED] if parts.get("unclassified") else [] if total else memory.warn_if_missing()
    return Briefing(all_shown(notes.values(), as_of), omitted, warnings)


def _may_show(note: Note, wanted: Filter, as_of: AsOf) -> bool:
    is_finished = note.kind == "plan" and note.last_day is not None and note.last_day < as_of.today
    return wanted.matches(note) and not (is_finished or is_spent(note, as_of))


def _led(note: Note, newer: Mapping[str, Note]) -> list[Note]:
    """A note in doubt comes after the newer one, and never without it."""
    notes = [note]
    while (new := newer.get(notes[0].doubted_by or "")) and new not in notes:
        notes.insert(0, new)
    return notes


def _within_budget(
    parts: Mapping[str, Iterable[Note]], newer: Mapping[str, Note], budget: int, as_of: AsOf
) -> tuple[set[str], set[str]]:
    """The ids of the notes that fit, and of those that would but hold a secret. Only they are searched for one."""
    costs: dict[str, int] = {}
    secret: set[str] = set()
    room = budget - text.tokens(text.omitted_lines(10**6)[0])
    for name, share in [*_SHARES.items(), *((name, 1.0) for name in _SHARES)]:
        for note in parts.get(name, ()):
            lines = {one.id: text.briefing_line(shown(one, as_of)) for one in _led(note, newer) if one.id not in costs}
            more = {id: text.tokens(f"{line}\n") for id, line in lines.items()}
            if more and sum(costs.values()) + sum(more.values()) <= share * room:
                if note.id in secret or shows_secret(note):
                    secret.add(note.id)
                else:
                    costs |= more
    return set(costs), secret
