"""What an agent should know before the first word."""

from collections.abc import Mapping
from datetime import date, timedelta, tzinfo
from itertools import chain

from msgspec.structs import replace

from ..api import text
from ..api.conversations import recent_line
from ..api.replies import Briefing
from ..domain.curve import AsOf, is_spent
from ..domain.errors import Unavailable
from ..domain.filters import Filter, GivenFilter
from ..domain.note import PROJECT, Note
from ..domain.warnings import CodedWarning
from ..language.note_signs import says_who_the_user_is
from ..language.prose import is_document
from ..language.secrets import shows_secret
from ..language.subjects import is_plain_update
from ..store import Notebook, Page
from . import OpenMemory
from .heartbeat import DUE_WITHIN
from .notes import all_shown, shown
from .recent import recent_conversations

# A lasting note that is less likely than this to belong here waits for a prompt that needs it.
_CORE_FROM = 0.03
_PASSING_FOR = timedelta(days=3)
# Each part's share of the room that pinned notes leave. What one does not use goes to the others, in this order.
_SHARES = {"person": 0.25, "rules": 0.3, "project": 0.2, "plans": 0.15, "passing": 0.1}
_SHORTEST_LINE = 8  # tokens
_MOST_FOR_RECENT = 150  # tokens
_MOST_IN_A_PART = 200
_MOST_CORE = 500  # so many are read, since who the user is may stand behind many standing rules
_UNCLASSIFIED = CodedWarning(
    "pending", "Some notes wait for the embedding model to classify them, and were chosen by their score."
)


def briefing(
    memory: OpenMemory, *, where: GivenFilter, budget: int = 800, now: date | None = None, tz: tzinfo | None = None
) -> Briefing:
    """Give what an agent should know before the first word."""
    memory.catch_up()
    as_of = memory.as_of(now, tz)
    warnings = []
    try:
        recent = recent_conversations(memory, where, as_of)
    except Unavailable as error:
        recent = []
        warnings.append(f"Recent conversations were not read. {error}")
    fitting, room = [], min(_MOST_FOR_RECENT, budget // 3)
    for conversation in recent:
        cost = text.tokens(f"{recent_line(conversation)}\n")
        if cost <= room:
            fitting.append(conversation)
            room -= cost
            budget -= cost
    reply = _briefing_of_notes(memory, where.in_zone(as_of.zone), budget, as_of)
    reply.recent = fitting
    reply.omitted += len(recent) - len(fitting)
    reply.warnings += warnings
    return reply


def _briefing_of_notes(memory: OpenMemory, wanted: Filter, budget: int, as_of: AsOf) -> Briefing:
    limit = min(budget // _SHORTEST_LINE, _MOST_IN_A_PART)
    pages = _pages(memory.notebook, wanted, as_of, limit)
    parts: dict[str, list[Note]] = {name: [] for name in ("pinned", *_SHARES)}
    for name, page in pages.items():
        for note in page.notes:
            if _may_show(note, wanted, as_of):
                parts[name if name in parts else _part_of_lasting(note)].append(note)
    listed = list(chain(*parts.values()))
    total = len(listed) + sum(page.total - len(page.notes) for page in pages.values())

    doubters = memory.notebook.get([note.doubt.by for note in listed if note.doubt])
    newer = {id: note for id, note in doubters.items() if _may_show(note, wanted, as_of) and not shows_secret(note)}
    chosen, secret = _within_budget({name: part[:limit] for name, part in parts.items()}, newer, budget, as_of)
    for name in ("rules", "project"):  # two may clash with no doubt between them, and the later one must lead
        parts[name].sort(key=lambda note: note.stated_at, reverse=True)
    in_order = [note for note in chain(*parts.values()) if note.id in chosen]
    notes = {one.id: one for note in in_order for one in _with_newer(note, newer)}

    omitted = total - len(secret) - sum(note.id in notes for note in listed)
    warnings = [] if total else memory.warn_if_missing()
    if any(note.kind == "lasting" and not (note.is_classified or note.pinned) for note in listed):
        warnings.append(_UNCLASSIFIED)
    return Briefing(all_shown(notes.values(), as_of), omitted, warnings)


def _pages(notebook: Notebook, wanted: Filter, as_of: AsOf, limit: int) -> dict[str, Page]:
    pages = {}
    if wanted.pinned is not False:
        pages["pinned"] = notebook.page(replace(wanted, pinned=True), "score", as_of, limit)
    if wanted.pinned:
        return pages
    others = replace(wanted, pinned=False)
    lasting = others.of_kinds("lasting")
    pages["core"] = notebook.page(replace(lasting, min_core=_CORE_FROM), "core", as_of, _MOST_CORE)
    pages["unclassified"] = notebook.page(replace(lasting, is_classified=False), "score", as_of, limit)
    if wanted.project:
        listed = frozenset(note.id for name in ("core", "unclassified") for note in pages[name].notes)
        own = replace(lasting, tags=(*wanted.tags, PROJECT + wanted.project), exclude=listed)
        pages["project"] = notebook.page(own, "newest", as_of, limit)
    pages["plans"] = notebook.page(others.plans(as_of.today, as_of.today + DUE_WITHIN), "soonest", as_of, limit)
    recent = replace(others.of_kinds("passing"), stated_since=as_of.now - _PASSING_FOR)
    return pages | {"passing": notebook.page(recent, "newest", as_of, limit)}


def _part_of_lasting(note: Note) -> str:
    if says_who_the_user_is(note.text):
        return "person"
    return "project" if note.projects else "rules"


def _may_show(note: Note, wanted: Filter, as_of: AsOf) -> bool:
    is_finished = note.kind == "plan" and note.last_day is not None and note.last_day < as_of.today
    is_pasted = is_document(note.text) and not note.pinned  # its advice would pass for the user's own rule
    return wanted.matches(note) and not (is_finished or is_pasted or is_spent(note, as_of))


def _with_newer(note: Note, newer: Mapping[str, Note]) -> list[Note]:
    """A note in doubt never comes without the newer one. That leads only where the doubt can hardly be wrong."""
    notes, last = [note], note
    while (new := newer.get(last.doubted_by or "")) and new not in notes:
        place = notes.index(last)
        notes.insert(place if is_plain_update(last.text, new.text) else place + 1, new)
        last = new
    return notes


def _within_budget(
    parts: Mapping[str, list[Note]], newer: Mapping[str, Note], budget: int, as_of: AsOf
) -> tuple[set[str], set[str]]:
    """The ids of the notes that fit, and of those that would but hold a secret. Only they are searched for one."""
    chosen: set[str] = set()
    secret: set[str] = set()

    def fill(part: list[Note], room: float) -> int:
        used = 0
        for note in part:
            added = [one for one in _with_newer(note, newer) if one.id not in chosen]
            cost = sum(text.tokens(f"{text.briefing_line(shown(one, as_of))}\n") for one in added)
            if not added or used + cost > room:
                continue
            if note.id in secret or shows_secret(note):
                secret.add(note.id)
            else:
                chosen.update(one.id for one in added)
                used += cost
        return used

    room = budget - text.tokens(text.omitted_lines(10**6)[0])
    room -= fill(parts["pinned"], room)
    # Who the user is gets a line even in a budget so small that no share holds one.
    room -= fill(parts["person"][:1], room)
    room -= sum(fill(parts[name], share * room) for name, share in _SHARES.items())
    for part in parts.values():
        room -= fill(part, room)
    return chosen, secret
