"""Saying which notes need attention."""

from ..api.replies import Counts, Pulse
from ..domain.filters import Filter
from . import Memory
from .notes import all_shown


def heartbeat(memory: Memory, *, limit: int = 5, min_score: float | None = None) -> Pulse:
    now = memory.now()
    bands = memory.notebook.bands(Filter(min_score=min_score), now, limit)
    reply = Pulse(
        status="ok",
        message=memory.settings.heartbeat_ok,
        counts=Counts(bands["active"].total, bands["decaying"].total, bands["fading"].total),
        fading=all_shown(bands["fading"].notes, now),
        decaying=all_shown(bands["decaying"].notes, now),
    )
    if reply.counts.fading:
        reply.status, reply.message = "alert", f"{_notes_are(reply.counts.fading)} fading: review or forget?"
    elif reply.counts.decaying:
        reply.status, reply.message = "log", f"{_notes_are(reply.counts.decaying)} decaying. Nothing needs doing yet."
    return reply


def _notes_are(count: int) -> str:
    return "1 note is" if count == 1 else f"{count} notes are"
