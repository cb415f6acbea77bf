"""Bounding the work, and so the memory, of the requests under way.

A request takes its place only once its body has arrived, and gives it up before its reply is sent, so a slow client
keeps nobody waiting. Small writes need no place: they queue for their notebook's lock, which has its own time limit.
"""

from collections.abc import Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from flask import Flask, Response, current_app, request

from .. import heap
from ..api.schemas import MAX_BODY
from ..domain.errors import Unavailable
from . import bodies, import_export
from .spooling import PIECE, send, spool

PATIENCE = 20.0  # seconds
_PLACES = {"reads": 32, "long asks": 1, "large": 1, "exports": 4}
_FEW_NOTES = 50  # more make a request large, since any note may be of the greatest length
_SHORT_QUESTION, _FEW_ANSWERS = 1000, 10  # beyond these, an ask needs megabytes to work in
_BUSY = "The server is busy with other requests, so nothing was done. Try again."
_PLACE = "ebbnote.place"


class _Queue:
    def __init__(self, name: str) -> None:
        self.name, self.stuck_at = name, 0.0
        self.free: SimpleQueue[None] = SimpleQueue()
        for _ in range(_PLACES[name]):
            self.free.put(None)


class _Place:
    def __init__(self, queue: _Queue) -> None:
        arrived = monotonic()
        try:
            queue.free.get(timeout=PATIENCE)
        except Empty:
            raise Unavailable(_BUSY) from None
        self.queue, self._taken = queue, monotonic()
        # Behind a request that waited in vain for the store, this one would wait as long a second time.
        if queue.stuck_at > arrived:
            self.close()
            raise Unavailable(_BUSY)

    def note_failure(self) -> None:
        if monotonic() - self._taken > PATIENCE / 4:
            self.queue.stuck_at = monotonic()

    def close(self) -> None:
        if self.queue.name == "large":
            heap.release()
        self.queue.free.put(None)


def install(app: Flask) -> None:
    app.extensions["ebbnote.queues"] = {name: _Queue(name) for name in _PLACES}
    app.after_request(_detach)
    app.teardown_request(_clean_up)


def admit() -> None:
    """For a caller who is known, before any work on a notebook."""
    last, is_get = request.path.rpartition("/")[2], request.method in ("GET", "HEAD")
    if not is_get or request.content_length:
        bodies.receive(import_export.MAX_IMPORT if last == "import" else MAX_BODY)
    if last in ("import", "tidy"):
        _take("large")
    elif is_get:
        _take("exports" if last == "export" else "reads")


def queue(fields: Mapping[str, Any], *, is_read: bool) -> None:
    """Once the fields tell how many notes are at stake. They need not have been checked."""
    top_k = _size(fields.get("top_k"))
    if max(top_k, _size(fields.get("limit")), _size(fields.get("ids"))) > _FEW_NOTES:
        _take("large")
    elif top_k > _FEW_ANSWERS or len(str(fields.get("q"))) > _SHORT_QUESTION:
        _take("long asks")
    elif is_read:
        _take("reads")


def _size(value: Any) -> float:
    try:
        return len(value) if isinstance(value, list | tuple) else float(value or 0)
    except (TypeError, ValueError, OverflowError):
        return 0  # the field will be refused


def is_large() -> bool:
    place = request.environ.get(_PLACE)
    return bool(place and place.queue.name == "large")


def _take(name: str) -> None:
    environ = request.environ
    if place := environ.get(_PLACE):
        if place.queue.name in (name, "large", "exports"):
            return
        environ.pop(_PLACE).close()
    environ[_PLACE] = _Place(current_app.extensions["ebbnote.queues"][name])


def _detach(response: Response) -> Response:
    """So that a long reply holds neither memory nor a place while it is read."""
    place = request.environ.get(_PLACE)
    if place and response.status_code == Unavailable.status:
        place.note_failure()
    if response.is_sequence:
        if sum(map(len, response.response)) > PIECE:
            spool(response)
    elif place and place.queue.name == "exports":
        # An export is made as it is read, so it needs no room on the disk. It keeps its place until it ends.
        send(response, response.iter_encoded(), request.environ.pop(_PLACE).close)
    elif is_large():
        spool(response)
    return response


def _clean_up(_error: BaseException | None) -> None:
    environ = request.environ
    for name in (_PLACE, bodies.BODY):
        if held := environ.pop(name, None):
            with suppress(OSError):  # what a full disk did not take fails a second time
                held.close()
