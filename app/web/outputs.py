"""Replies as HTTP responses."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from flask import Response

encode = msgspec.json.Encoder(enc_hook=list).encode  # the hook decodes a `Lazy` list of notes


class _JsonPieces:
    """A reply's JSON, a note at a time. It can be read twice, since writing it to a file may fail half way."""

    def __init__(self, reply: Any) -> None:
        shown = msgspec.to_builtins(reply, enc_hook=len)  # only to learn which fields the JSON has
        self._fields = {name: getattr(reply, name) for name in shown}

    def __iter__(self) -> Iterator[bytes]:
        yield b"{"
        for place, (name, value) in enumerate(self._fields.items()):
            yield b"," * (place > 0) + encode(name) + b":"
            if value and isinstance(value, Sequence) and not isinstance(value, str):
                yield from ((b"," if at else b"[") + encode(item) for at, item in enumerate(value))
                yield b"]"
            else:
                yield encode(value)
        yield b"}\n"


def as_json(reply: Any, status: int = 200, *, in_pieces: bool = False) -> Response:
    return Response(_JsonPieces(reply) if in_pieces else encode(reply) + b"\n", status, content_type="application/json")


def as_text(text: str) -> Response:
    return Response(text, mimetype="text/plain")
