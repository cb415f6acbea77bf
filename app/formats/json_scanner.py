"""Finding where each value of a JSON file lies, so that they can be parsed one at a time.

Parsed whole, 16 MiB of `[],` would take 400 MB. The parser is the standard library's, since msgspec and ijson refuse
the NaN and the half emoji that Python and JavaScript write.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..domain.errors import Invalid
from .fields import keeping_repeats
from .limits import RECORD_SIZE, RECORD_VALUES, Limits

_TOKEN = re.compile(rb"[^ \t\n]|\Z")
# Python refuses to read an integer of thousands of digits.
_DECODER = json.JSONDecoder(
    object_pairs_hook=keeping_repeats, parse_int=lambda digits: int(digits) if len(digits) < 4000 else float(digits)
)


def parse(raw: bytes) -> object:
    return _DECODER.decode(raw.decode())


class Span(NamedTuple):
    start: int
    end: int
    line: int


class Scanner:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self._data, self._limits = data, limits
        self._at, self.line = 0, 1

    def peek(self) -> bytes:
        """Move to the next character that is not a space, and give it."""
        token = next(_TOKEN.finditer(self._data, self._at))
        self._move_to(token.start())
        return token[0]

    def expect(self, characters: bytes, what: str) -> bytes:
        character = self.peek()
        if not character or character not in characters:
            raise self.broken(f"expected {what}")
        self._at += 1
        return character

    def items(self, closer: bytes) -> Iterator[None]:
        """Pause at each item of the list or object that opens here, for the caller to read it."""
        self._at += 1
        if self.peek() != closer:
            yield
        while self.expect(b"," + closer, f"a comma or {closer.decode()}") != closer:
            yield

    def value(self) -> Span:
        """Move past the next value. The parser is shown twice as much each time, until it finds the end."""
        self.peek()
        start, line, size = self._at, self.line, 1024
        while (length := self._length_within(size)) == size:
            size *= 2
        self._move_to(start + length)
        return Span(start, self._at, line)

    def broken(self, cause: str, ahead: int = 0) -> Invalid:
        """These messages reach logs, so they quote nothing from the file."""
        data, at = self._data, self._at + ahead
        comma = data.rfind(b",", max(at - 200, 0), at)
        if cause.startswith("unterminated") or not data[at : at + 200].strip():
            cause = "the file ends too soon, as if it was cut short"
        elif data[at] in b"]}" and comma >= 0 and not data[comma + 1 : at].strip():
            at, cause = comma, "there is a comma after the last item"
        elif data.startswith((b"//", b"/*"), at):
            cause = "it has a comment, which JSON does not allow"
        elif data.startswith(b"\n", at):
            cause = r"a closing quote is missing, or a line break in a text is not written as \n"
        line = data.count(b"\n", 0, at) + 1
        return Invalid(f"Line {line}: the JSON is broken: {cause}. Correct that line.")

    def _length_within(self, size: int) -> int:
        """The length of the next value, or `size` if it may go on beyond that."""
        # A character a byte, so that positions carry over.
        window = self._data[self._at : self._at + size].decode("latin-1")
        try:
            length = _DECODER.raw_decode(window)[1]
        except RecursionError:
            raise self.broken("it is nested too deeply") from None
        except json.JSONDecodeError as error:
            length = size
            is_cut = error.msg.startswith("Unterminated") or error.pos > size - 12
            if not is_cut or self._at + size >= len(self._data):
                raise self.broken(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), error.pos) from None
        self._limits.check(RECORD_SIZE, length, self.line)
        self._limits.check(RECORD_VALUES, sum(map(window[:length].count, ",[{")), self.line)
        return length

    def _move_to(self, at: int) -> None:
        self.line += self._data.count(b"\n", self._at, at)
        self._at = at
