"""Saying which notes need attention."""

from collections.abc import Iterable
from datetime import date, timedelta, tzinfo

from msgspec.structs import replace

from ..api import replies
from ..api.schemas import MAX_LIMIT
from ..api.text import counted
from ..domain.curve import SHORT_LIVED, STATUSES, AsOf
from ..domain.filters import Filter
from ..domain.note import Note
from ..domain.times import moment_of
from ..language.secrets import shows_secret, without_secrets
from ..store import Notebook
from . import OpenMemory
from .doubts import open_pairs, shown_doubts
from .notes import all_shown

DUE_WITHIN = timedelta(days=7)
_DAY = timedelta(days=1)
_MANY_FADING = 10
_OTHER_CURVE = "Under the adaptive curve, lasting facts fade far more slowly: `ebbnote settings --curve adaptive`."


def heartbeat(
    memory: OpenMemory,
    *,
    limit: int = 5,
    min_score: float | None = None,
    project: str | None = None,
    now: date | None = None,
    tz: tzinfo | None = None,
) -> replies.Pulse:
    """Say which notes need attention."""
    unread = memory.catch_up()
    notebook = memory.notebook
    as_of = memory.as_of(now, tz)
    where = Filter(min_score=min_score, project=project)
    due = notebook.page(where.plans(as_of.today, as_of.today + DUE_WITHIN), "soonest", as_of, limit)
    doubted = _doubted(notebook, where)
    in_doubt = notebook.page(doubted, "doubt", as_of, limit)
    newer = notebook.get([note.doubted_by or "" for note in in_doubt.notes]) if in_doubt.notes else {}
    watched = notebook.bands(where.of_kinds("lasting") if as_of.is_adaptive else where, as_of, limit)

    alerts: list[str] = []
    logs = []
    unwatched = dict.fromkeys(STATUSES, 0)  # plans and passing notes, which are meant to fade
    if as_of.is_adaptive:  # on the classic curve only strength counts, as in the memory-ebbinghaus skill
        unwatched = {band: page.total for band, page in notebook.bands(where.of_kinds(*SHORT_LIVED), as_of, 0).items()}
        if due.total:
            alerts += _plan_alerts(notebook, where, as_of)
        if in_doubt.total:
            alerts += _doubt_alerts(notebook, doubted, as_of)
            logs.append(f"{_are(in_doubt.total, 'note')} in doubt.")
    if fading := watched["fading"].total:
        alerts.append(f"{_are(fading, 'note')} fading: review or forget?")
        if fading > _MANY_FADING and not as_of.is_adaptive:
            alerts.append(_OTHER_CURVE)
    if decaying := watched["decaying"].total:
        logs.append(f"{_are(decaying, 'note')} decaying.")

    counts = {band: watched[band].total + unwatched[band] for band in STATUSES}
    reply = replies.Pulse(
        status="ok",
        message=memory.settings.heartbeat_ok,
        counts=replies.Counts(**counts),
        fading=_masked(watched["fading"].notes, as_of),
        decaying=_masked(watched["decaying"].notes, as_of),
        due=_masked(due.notes, as_of),
        doubts=shown_doubts(open_pairs(in_doubt.notes, newer)),
        spent=unwatched["fading"],
        curve=as_of.curve,
        warnings=[] if any(counts.values()) else memory.warn_if_missing(),
    )
    if alerts:
        reply.status, reply.message = "alert", " ".join(alerts)
    elif logs:
        reply.status, reply.message = "log", " ".join([*logs, "Nothing needs doing yet."])
    if as_of.is_adaptive or reply.status != "ok":  # otherwise no note's kind could change what is said
        reply.warnings += unread
    return reply


def _doubted(notebook: Notebook, where: Filter) -> Filter:
    """A doubt that another project's note raised is left to that project."""
    doubted = replace(where, min_doubt=0)
    if not where.project:
        return doubted
    newer = notebook.get({note.doubted_by or "" for note in notebook.scan(doubted)}).values()
    return replace(doubted, doubted_by=frozenset(n.id for n in newer if Filter(project=where.project).matches(n)))


def _plan_alerts(notebook: Notebook, where: Filter, as_of: AsOf) -> list[str]:
    """A plan that the user has neither stated nor reviewed since yesterday began may have slipped their mind."""
    yesterday_began = moment_of(as_of.today - _DAY, as_of.zone)
    soon = notebook.page(where.plans(as_of.today, as_of.today + _DAY), "soonest", as_of, MAX_LIMIT).notes
    unseen = sum(max(note.last_reviewed, note.last_stated) < yesterday_began for note in soon)
    return [f"{_are(unseen, 'plan')} due today or tomorrow."] if unseen else []


def _doubt_alerts(notebook: Notebook, where: Filter, as_of: AsOf) -> list[str]:
    """Only a change that the user has just told is worth interrupting them for."""
    fresh = notebook.page(replace(where, doubted_since=as_of.now - _DAY), "doubt", as_of, 0).total
    return [f"{counted(fresh)} may no longer be true: replace or review?"] if fresh else []


def _masked(notes: Iterable[Note], as_of: AsOf) -> list[replies.Note]:
    """Nobody asked for these notes. One that holds a secret is still listed, since it may be a plan that is due."""
    return all_shown((_without_secret(note) if shows_secret(note) else note for note in notes), as_of)


def _without_secret(note: Note) -> Note:
    return replace(note, text=without_secrets(note.text), original=None, tags=(), source="", metadata={})


def _are(count: int, noun: str) -> str:
    return f"1 {noun} is" if count == 1 else f"{count} {noun}s are"
