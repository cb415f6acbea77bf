"""Bounding the work, and so the memory, of the requests under way.

Each kind of request has a queue, with a few slots. A request takes a slot only once its body has arrived, and gives
it up before its reply is sent, so a slow client keeps nobody waiting. Small writes need no slot: they wait for their
notebook's lock, which has its own time limit.
"""

from collections.abc import Mapping
from contextlib import suppress
from threading import Semaphore
from time import monotonic
from typing import Any

from flask import Flask, Response, current_app, request

from .. import heap
from ..api.schemas import MAX_BODY, MAX_IMPORT
from ..domain.errors import Unavailable
from . import bodies
from .spooling import PIECE, send, spool

PATIENCE = 20.0  # seconds
_SLOTS = {"reads": 32, "long asks": 1, "large": 1, "exports": 4}
_FEW_NOTES = 50  # more make a request large, since any note may be of the greatest length
_SHORT_QUESTION, _FEW_ANSWERS = 1000, 10  # beyond these, an ask needs megabytes to work in
_BUSY = "The server is busy with other requests, so nothing was done. Try again."
_SLOT = "ebbnote.slot"


class _RequestQueue:
    def __init__(self, name: str) -> None:
        self.name, self.free = name, Semaphore(_SLOTS[name])
        self.stuck_at = 0.0  # when one of its requests last gave up waiting for the store


class _Slot:
    def __init__(self, queue: _RequestQueue) -> None:
        arrived = monotonic()
        if not queue.free.acquire(timeout=PATIENCE):
            raise Unavailable(_BUSY)
        self.queue, self.taken_at = queue, monotonic()
        # Behind a request that waited in vain for the store, this one would wait as long a second time.
        if queue.stuck_at > arrived:
            self.close()
            raise Unavailable(_BUSY)

    def close(self) -> None:
        if self.queue.name == "large":
            heap.release()
        self.queue.free.release()


def install(app: Flask) -> None:
    app.extensions["ebbnote.queues"] = {name: _RequestQueue(name) for name in _SLOTS}
    app.after_request(_detach)
    app.teardown_request(_clean_up)


def admit() -> None:
    """Receive the body, and take the slot that the route calls for. Only for a caller who is known."""
    last, is_get = request.path.rpartition("/")[2], request.method in ("GET", "HEAD")
    if not is_get or request.content_length:
        bodies.receive(MAX_IMPORT if last == "import" else MAX_BODY)
    if last in ("import", "tidy"):
        _take("large")
    elif is_get:
        _take("exports" if last == "export" else "reads")


def queue(fields: Mapping[str, Any], *, is_read: bool) -> None:
    """Take the slot that the size of the request calls for. The fields need not have been checked."""
    answers = max(_size(fields.get("top_k")), _size(fields.get("exchanges")))
    if fields.get("mentioning") or max(answers, _size(fields.get("limit")), _size(fields.get("ids"))) > _FEW_NOTES:
        _take("large")
    elif answers > _FEW_ANSWERS or len(str(fields.get("q"))) > _SHORT_QUESTION:
        _take("long asks")
    elif is_read:
        _take("reads")


def _size(value: Any) -> float:
    try:
        return len(value) if isinstance(value, list | tuple) else float(value or 0)
    except (TypeError, ValueError, OverflowError):
        return 0  # the field will be refused


def is_large() -> bool:
    slot = request.environ.get(_SLOT)
    return bool(slot and slot.queue.name == "large")


def _take(name: str) -> None:
    environ = request.environ
    if slot := environ.get(_SLOT):
        if slot.queue.name in (name, "large", "exports"):
            return
        environ.pop(_SLOT).close()
    environ[_SLOT] = _Slot(current_app.extensions["ebbnote.queues"][name])


def _detach(response: Response) -> Response:
    """Move a long reply to a file, so that it holds neither memory nor a slot while the client reads it."""
    slot = request.environ.get(_SLOT)
    if slot and response.status_code == Unavailable.status and monotonic() - slot.taken_at > PATIENCE / 4:
        slot.queue.stuck_at = monotonic()
    if response.is_sequence:
        if sum(map(len, response.response)) > PIECE:
            spool(response)
    elif slot and slot.queue.name == "exports":
        # An export is made as it is read, so it needs no room on the disk. It keeps its slot until it ends.
        send(response, response.iter_encoded(), request.environ.pop(_SLOT).close)
    elif is_large():
        spool(response)
    return response


def _clean_up(_error: BaseException | None) -> None:
    environ = request.environ
    for name in (_SLOT, bodies.BODY):
        if held := environ.pop(name, None):
            with suppress(OSError):  # on a full disk, closing repeats the write that failed
                held.close()
