"""Bounding the work, and so the memory, of the requests under way.

A request takes its place only once its body has arrived, and gives it up before its reply is sent, so a slow client
keeps nobody waiting. Small writes need no place: they queue for their notebook's lock, which has its own time limit.
"""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from tempfile import TemporaryFile
from time import monotonic
from typing import Any

from flask import Flask, Response, current_app, g, request

from .. import heap
from ..api.schemas import MAX_BODY
from ..domain.errors import Unavailable
from . import import_export, inputs

PATIENCE = 20.0  # seconds
_PLACES = {"reads": 32, "large": 1, "exports": 4}
_FEW_NOTES = frozenset(map(str, range(51)))  # more make a request large, since any note may be of the greatest length
_PIECE = 2**15
_BUSY = "The server is busy with other requests, so nothing was done. Try again."


class _Queue:
    def __init__(self, places: int) -> None:
        self._places = threading.Semaphore(places)
        self._stuck_at = 0.0

    @contextmanager
    def place(self, environ: Mapping[str, Any]) -> Iterator[None]:
        arrived = monotonic()
        if not self._places.acquire(timeout=PATIENCE):
            raise Unavailable(_BUSY)
        began = monotonic()
        try:
            # Behind a request that waited in vain for the store, this one would wait as long a second time.
            if self._stuck_at > arrived:
                raise Unavailable(_BUSY)
            yield
        finally:
            if environ.get("ebbnote.status") == Unavailable.status and monotonic() - began > PATIENCE / 4:
                self._stuck_at = monotonic()
            self._places.release()


def install(app: Flask) -> None:
    app.extensions["ebbnote.queues"] = {name: _Queue(places) for name, places in _PLACES.items()}
    app.after_request(_detach)
    app.teardown_request(_clean_up)


def admit() -> None:
    """For a caller who is known, before any work on a notebook."""
    last = request.path.rpartition("/")[2]
    if request.method != "GET" or request.content_length:
        inputs.receive(import_export.MAX_IMPORT if last == "import" else MAX_BODY)
    if last in ("import", "tidy"):
        _take("large")
    elif last == "export":
        _take("exports")
    elif request.method == "GET":
        _take("reads")


def queue(fields: Mapping[str, Any], *, is_read: bool) -> None:
    """Once the fields tell how many notes are at stake. They need not have been checked."""
    ids = fields.get("ids")
    counts = (fields.get("limit"), fields.get("top_k"), isinstance(ids, list | tuple) and len(ids))
    if any(count and str(count) not in _FEW_NOTES for count in counts):
        _take("large")
    elif is_read:
        _take("reads")


def is_large() -> bool:
    return bool(g.get("queue") == "large")


def _take(name: str) -> None:
    if g.get("queue") not in (name, "large", "exports"):
        g.setdefault("place", ExitStack()).close()
        g.place.enter_context(current_app.extensions["ebbnote.queues"][name].place(request.environ))
        g.queue = name


def _detach(response: Response) -> Response:
    """Move a long reply to a nameless file, from which a client may read as slowly as it likes."""
    request.environ["ebbnote.status"] = response.status_code
    if g.get("queue") == "exports" and response.is_streamed:
        # An export is made as it is read, so it needs no room on the disk. It keeps its place until it ends.
        place = g.pop("place")
        response.call_on_close(place.close)
        response.response = _closing(response.iter_encoded(), place)
    elif (is_large() and response.is_streamed) or (response.is_sequence and (response.content_length or 0) > _PIECE):
        _spool(response)
    return response


def _spool(response: Response) -> None:
    with suppress(OSError), ExitStack() as stack:  # on a full disk, it is sent from memory
        file = stack.enter_context(TemporaryFile(buffering=_PIECE))
        file.writelines(response.iter_encoded())
        length = file.tell()
        file.seek(0)
        response.content_length, kept = length, stack.pop_all()
        response.call_on_close(kept.close)
        response.response = _closing(iter(partial(file.read, _PIECE), b""), kept)


def _closing(pieces: Iterable[bytes], stack: ExitStack) -> Iterator[bytes]:
    with stack:
        yield from pieces


def _clean_up(_error: BaseException | None) -> None:
    if is_large():
        heap.release()
    for name in ("place", "body"):
        if name in g:
            g.pop(name).close()
