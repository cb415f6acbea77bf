"""Bounding the work, and so the memory, of the requests under way.

Each kind of request has a queue, with a few slots. A request takes a slot only once its body has arrived, and gives
it up before its reply is sent, so a slow client keeps nobody waiting. Small writes need no slot: they wait for their
notebook's lock, which has its own time limit.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Semaphore
from time import monotonic
from typing import Any, TypeVar

from flask import Flask, Response, current_app, g, request

from .. import heap
from ..api.schemas import MAX_BODY, MAX_IMPORT
from ..domain.errors import Unavailable
from ..operations import Operation
from ..service import OpenMemory
from . import inputs, outputs

R = TypeVar("R")

PATIENCE = 20.0  # seconds
_SLOTS = {"reads": 32, "long asks": 1, "large": 1, "exports": 4}
_FEW_NOTES = 50  # more make a request large, since any note may be of the greatest length
_SHORT_QUESTION, _FEW_ANSWERS = 1000, 10  # beyond these, an ask needs megabytes to work in
_BUSY = "The server is busy with other requests, so nothing was done. Try again."


@dataclass
class _Queue:
    free: Semaphore
    stuck_at: float = 0.0  # when one of its requests last gave up waiting for the store


class _Slot(ExitStack):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.queue: _Queue = current_app.extensions["ebbnote.queues"][name]
        arrived = monotonic()
        if not self.queue.free.acquire(timeout=PATIENCE):
            raise Unavailable(_BUSY)
        self.taken_at = monotonic()
        self.callback(self.queue.free.release)
        if name == "large":
            self.callback(heap.release)
        # Behind a request that waited in vain for the store, this one would wait as long a second time.
        if self.queue.stuck_at > arrived:
            self.close()
            raise Unavailable(_BUSY)


def install(app: Flask) -> None:
    app.extensions["ebbnote.queues"] = {name: _Queue(Semaphore(slots)) for name, slots in _SLOTS.items()}
    app.after_request(_hand_over)
    app.teardown_request(_leave)
    app.teardown_request(inputs.discard_body)


def admit() -> None:
    """Receive the body, and take the slot that the route calls for. Only for a caller who is known."""
    route = str(request.url_rule).rpartition("/")[2]
    is_get = request.method in ("GET", "HEAD")
    if not is_get or request.content_length:
        inputs.receive(MAX_IMPORT if route == "import" else MAX_BODY)
    if route in ("import", "tidy"):
        _take("large")
    elif is_get:
        _take("exports" if route == "export" else "reads")


def queue(fields: Mapping[str, Any], *, is_read: bool) -> None:
    """Take the slot that the size of the request calls for. The fields need not have been checked."""
    answers = max(_size(fields.get("top_k")), _size(fields.get("exchanges")))
    notes = max(answers, _size(fields.get("limit")), _size(fields.get("ids")))
    if notes > _FEW_NOTES or fields.get("mentioning"):
        _take("large")
    elif answers > _FEW_ANSWERS or len(str(fields.get("q"))) > _SHORT_QUESTION:
        _take("long asks")
    elif is_read:
        _take("reads")


def call(memory: OpenMemory, operation: Operation[R], fields: Mapping[str, Any]) -> R:
    """Check the fields and run the operation, once there is room for it."""
    queue(fields, is_read=operation.writes is not True)
    return operation.call(memory, fields)


def holds(name: str) -> bool:
    return "slot" in g and g.slot.name == name


def _size(value: Any) -> float:
    try:
        return len(value) if isinstance(value, list | tuple) else float(value or 0)
    except (TypeError, ValueError, OverflowError):
        return 0  # the field will be refused


def _take(name: str) -> None:
    if not (holds(name) or holds("large") or holds("exports")):
        _leave()
        g.slot = _Slot(name)


def _leave(_error: BaseException | None = None) -> None:
    if "slot" in g:
        g.pop("slot").close()


def _hand_over(response: Response) -> Response:
    """Move a long reply to a file, so that it holds neither memory nor a slot while the client reads it."""
    if "slot" in g and response.status_code == Unavailable.status and monotonic() - g.slot.taken_at > PATIENCE / 4:
        g.slot.queue.stuck_at = monotonic()
    if response.is_sequence and len(response.data) > outputs.PIECE:
        outputs.spool(response, [response.data])
    elif holds("exports") and response.is_streamed:
        # An export is made as it is read, so it needs no room on the disk. It keeps its slot until it ends.
        outputs.stream(response, response.iter_encoded(), g.pop("slot"))
    return response
