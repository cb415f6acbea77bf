"""Sending a long reply a piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile

from flask import Response

PIECE = 2**15


def spool(response: Response) -> None:
    """Move a reply to a nameless file, from which a client may read as slowly as it likes."""
    with suppress(OSError), ExitStack() as stack:  # on a full disk, it is sent from memory
        file = stack.enter_context(TemporaryFile(buffering=PIECE))
        file.writelines(response.iter_encoded())
        length = file.tell()
        file.seek(0)
        response.content_length = length
        send(response, iter(partial(file.read, PIECE), b""), stack.pop_all().close)


def send(response: Response, pieces: Iterable[bytes], close: Callable[[], None]) -> None:
    """`close` is called once, whether the reply is read to its end, in part or not at all."""

    def body() -> Iterator[bytes]:
        with once:
            yield from pieces

    once = ExitStack()
    once.callback(close)
    response.call_on_close(once.close)
    response.response = body()
