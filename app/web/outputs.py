"""Replies as HTTP responses. A long one is sent a piece at a time, so that a slow client costs no memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import msgspec
from flask import Response

PIECE = 2**15

_encode = msgspec.json.Encoder(enc_hook=list).encode  # the hook decodes a `Lazy` list of notes


def as_json(reply: Any, status: int = 200, *, in_pieces: bool = False) -> Response:
    response = Response(status=status, content_type="application/json")
    if not (in_pieces and spool(response, _json_pieces(reply))):
        response.data = _encode(reply) + b"\n"
    return response


def _json_pieces(reply: Any) -> Iterator[bytes]:
    """A reply's JSON, a note at a time."""
    # A struct may leave out the fields that have their defaults. The hook keeps a `Lazy` list from being decoded.
    names = list(msgspec.to_builtins(reply, enc_hook=len))
    for place, name in enumerate(names):
        yield (b"," if place else b"{") + _encode(name) + b":"
        value = getattr(reply, name)
        if value and isinstance(value, Sequence) and not isinstance(value, str):
            for index, item in enumerate(value):
                yield (b"," if index else b"[") + _encode(item)
            yield b"]"
        else:
            yield _encode(value)
    yield b"}\n"


def spool(response: Response, pieces: Iterable[bytes]) -> bool:
    """Send these pieces from a nameless file. If the disk has no room, return False and leave the response alone."""
    with suppress(OSError), ExitStack() as held:
        file = held.enter_context(TemporaryFile(buffering=PIECE))
        file.writelines(pieces)
        file.flush()
        response.content_length = file.tell()
        file.seek(0)
        stream(response, iter(partial(file.read, PIECE), b""), held.pop_all())
        return True
    return False


def stream(response: Response, pieces: Iterable[bytes], held: ExitStack) -> None:
    """`held` is closed whether the reply is read to its end, in part or not at all."""

    def body() -> Iterator[bytes]:
        with held:
            yield from pieces

    response.response = body()
    response.call_on_close(held.close)
