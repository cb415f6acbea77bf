"""Saying which notes need attention."""

from datetime import date, timedelta, tzinfo

from msgspec.structs import replace

from ..api.replies import Counts, Pulse
from ..api.schemas import MAX_LIMIT
from ..api.text import counted
from ..domain.curve import SHORT_LIVED, AsOf
from ..domain.filters import Filter
from ..domain.times import moment_of
from ..store import Notebook
from . import OpenMemory
from .doubts import open_pairs, shown_doubts
from .notes import all_shown

DUE_WITHIN = timedelta(days=7)
_DAY = timedelta(days=1)
_MANY_FADING = 10
_OTHER_CURVE = " Under the adaptive curve, lasting facts fade far more slowly: `ebbnote settings --curve adaptive`."


def heartbeat(
    memory: OpenMemory,
    *,
    limit: int = 5,
    min_score: float | None = None,
    now: date | None = None,
    tz: tzinfo | None = None,
) -> Pulse:
    unread = memory.catch_up()
    notebook, as_of, where = memory.notebook, memory.as_of(now, tz), Filter(min_score=min_score)
    listed = notebook.bands(where.of_kinds("lasting") if as_of.is_adaptive else where, as_of, limit)
    counts = {band: page.total for band, page in listed.items()}
    short_lived = notebook.bands(where.of_kinds(*SHORT_LIVED), as_of, 0) if as_of.is_adaptive else {}
    in_doubt = notebook.page(replace(where, min_doubt=0), "doubt", as_of, limit)
    newer = notebook.get([note.doubted_by or "" for note in in_doubt.notes]) if in_doubt.notes else {}
    due = notebook.page(where.plans(as_of.today, as_of.today + DUE_WITHIN), "soonest", as_of, limit)

    alerts = _alerts(notebook, where, as_of) if as_of.is_adaptive and (due.total or in_doubt.total) else []
    if counts["fading"]:
        hint = _OTHER_CURVE if not as_of.is_adaptive and counts["fading"] > _MANY_FADING else ""
        alerts.append(f"{_are(counts['fading'], 'note')} fading: review or forget?{hint}")
    logs = [f"{_are(in_doubt.total, 'note')} in doubt."] if as_of.is_adaptive and in_doubt.total else []
    logs += [f"{_are(counts['decaying'], 'note')} decaying."] if counts["decaying"] else []
    counts = {band: count + (short_lived[band].total if short_lived else 0) for band, count in counts.items()}
    return Pulse(
        status="alert" if alerts else "log" if logs else "ok",
        message=" ".join(alerts or (logs and [*logs, "Nothing needs doing yet."])) or memory.settings.heartbeat_ok,
        counts=Counts(**counts),
        fading=all_shown(listed["fading"].notes, as_of),
        decaying=all_shown(listed["decaying"].notes, as_of),
        due=all_shown(due.notes, as_of),
        doubts=shown_doubts(open_pairs(in_doubt.notes, newer)),
        spent=short_lived["fading"].total if short_lived else 0,
        curve=as_of.curve,
        # Under the classic curve no status depends on kinds, and programs compare the text with HEARTBEAT_OK.
        warnings=unread * as_of.is_adaptive if any(counts.values()) else memory.warn_if_missing(),
    )


def _alerts(notebook: Notebook, where: Filter, as_of: AsOf) -> list[str]:
    """Under the adaptive curve: a plan that may have slipped the user's mind, and a change that they have just told."""
    today, alerts = as_of.today, []
    yesterday_began = moment_of(today - _DAY, as_of.zone)
    soon = notebook.page(where.plans(today, today + _DAY), "soonest", as_of, MAX_LIMIT).notes
    if unseen := sum(max(note.last_reviewed, note.last_stated) < yesterday_began for note in soon):
        alerts.append(f"{_are(unseen, 'plan')} due today or tomorrow.")
    if fresh := notebook.page(replace(where, doubted_since=as_of.now - _DAY), "doubt", as_of, 0).total:
        alerts.append(f"{counted(fresh)} may no longer be true: replace or review?")
    return alerts


def _are(count: int, noun: str) -> str:
    return f"1 {noun} is" if count == 1 else f"{count} {noun}s are"
