"""The records of a JSON list, or of JSON lines, from a file too large to hold."""

import io
import json
import re
from collections.abc import Callable, Iterator
from typing import IO

import ijson

from ..domain.errors import Invalid
from .batch import Collector
from .limits import CONVERSATION_SIZE, CONVERSATION_VALUES

# ijson misreads half an emoji, which a chat product writes when it cuts a text short.
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def records(stream: IO[bytes], notes: Collector, advance: Callable[[int], None], *, is_list: bool) -> Iterator[object]:
    """`advance` is told how much more has been read."""
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    parsed = ijson.sendable_list()
    parser = ijson.items_coro(parsed, "item" if is_list else "", multiple_values=True)
    waiting: list[str] = []
    count = characters = values = 0
    try:
        while piece := text.read(65_536):
            characters, values = characters + len(piece), values + sum(map(piece.count, ",[{"))
            notes.limits.check(CONVERSATION_SIZE, characters, count + 1)
            notes.limits.check(CONVERSATION_VALUES, values, count + 1)
            advance(len(piece))
            # Cut after a quote, which is never in the middle of an escape.
            start, quote, rest = piece.rpartition('"')
            if quote:
                parser.send(_ESCAPES.sub(r"\1", "".join([*waiting, start, quote])).encode())
                waiting.clear()
            waiting.append(rest)
            for record in parsed:
                count += 1
                notes.place, characters, values = f"record {count:,}", 0, 0
                yield record
            parsed.clear()
        parser.send("".join([*waiting, " "]).encode())
        parser.close()
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        is_cut = "premature EOF" in str(error)
        cause = "ends too soon, as if it was cut short" if is_cut else "is not valid JSON in UTF-8"
        if is_list or not is_cut:
            raise Invalid(f"After record {count + len(parsed):,}, the file {cause}. Export it again.") from None
        notes.announce("The last line is cut short, and was left out.")  # the agent may still be writing it
    finally:
        text.close()
    notes.place = "the last record"
    yield from parsed
