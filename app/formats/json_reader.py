"""Reading JSON one value at a time, so that a file of any size takes only the memory of its largest record.

The parser is the standard library's, since faster ones refuse the NaN and the half emoji that Python and JavaScript
write.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..domain.errors import Invalid
from .fields import keeping_repeats
from .limits import NO_LIMITS, RECORD_SIZE, RECORD_VALUES, Limits

HUGE = 1_000_000  # characters. In a conversation, a longer text is a tool's output or a picture.
_SPACES = " \t\r\n\ufeff"
_NOT_SPACE = re.compile(f"[^{_SPACES}]")
_STRING_BODY = re.compile(r'(?:[^"\\\n]++|\\.)*+')
_UP_TO_OPEN_STRING = re.compile(rf'(?:[^"]++|"{_STRING_BODY.pattern}")*+"')
_LAST_COMMA = "there is a comma after the last item"
_FOR_NOTES = json.JSONDecoder(object_pairs_hook=keeping_repeats)
_FOR_CHATS = json.JSONDecoder()


class JsonReader:
    """With `is_chat`, a huge string is read as an empty one, and a name that appears twice is not reported."""

    def __init__(self, pieces: Iterable[str], limits: Limits = NO_LIMITS, *, is_chat: bool = False) -> None:
        self._pieces, self._limits, self._is_chat = iter(pieces), limits, is_chat
        self._decoder = _FOR_CHATS if is_chat else _FOR_NOTES
        self._buffer, self._at = "", 0
        self.line = 1
        self.huge_count = 0  # of the strings that were passed over

    def peek(self) -> str:
        """Move to the next character that is not a space, and give it. It is empty at the end."""
        character = self._buffer[self._at : self._at + 1]
        return self.move_to(_NOT_SPACE) if character in _SPACES else character

    def move_to(self, pattern: re.Pattern[str]) -> str:
        """Move to the next match of a pattern that matches only a few characters, and give it."""
        while not (match := pattern.search(self._buffer, self._at)):
            self.skip(max(len(self._buffer) - self._at - 100, 0))
            if not self._read_more():
                return ""
        self.skip(match.start() - self._at)
        return match[0]

    def skip(self, length: int) -> None:
        self.line += self._buffer.count("\n", self._at, self._at + length)
        self._at += length

    def expect(self, characters: str, what: str) -> str:
        character = self.peek()
        if not character or character not in characters:
            raise self.broken(f"expected {what}")
        self._at += 1
        return character

    def items(self, closer: str) -> Iterator[None]:
        """Pause at each item of the list or object that opens here, for the caller to read it."""
        self._at += 1
        if self.peek() != closer:
            yield
        while self.expect("," + closer, f"a comma or {closer}") != closer:
            line = self.line
            if self.peek() == closer:
                raise _broken(line, _LAST_COMMA)
            yield

    def value(self, *, moves: bool = True) -> Any:
        """The parser is shown more each time, until it finds the value's end. After an error, it has not moved."""
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not self._read_rest(error):
                    cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
                    raise self.broken(cause, error.pos) from None
            except (RecursionError, ValueError):
                raise self.broken("it is nested too deeply, or has a number of thousands of digits") from None
            else:
                may_go_on = isinstance(value, int | float) and end > len(self._buffer) - 3
                if not (may_go_on and self._read_more()):
                    self.skip(end - self._at if moves else 0)
                    return value

    def broken(self, cause: str, at: int | None = None) -> Invalid:
        """These messages reach logs, so they quote nothing from the file."""
        at = self._at if at is None else at
        before, after = self._buffer[self._at : at], self._buffer[at : at + 200]
        if cause.startswith("unterminated") or not after.strip():
            cause = "the file ends too soon, as if it was cut short"
        elif after[0] in "]}" and before.rstrip().endswith(","):
            return _broken(self.line + before.rstrip().count("\n"), _LAST_COMMA)
        elif after.startswith(("//", "/*")):
            cause = "it has a comment, which JSON does not allow"
        elif after.startswith("\n"):
            cause = r"a closing quote is missing, or a line break in a text is not written as \n"
        return _broken(self.line + before.count("\n"), cause)

    def _read_rest(self, error: json.JSONDecodeError) -> bool:
        """Read on if the error is only that the buffer ends inside the value."""
        is_near_end = len(self._buffer) - error.pos <= 12  # no word or escape of JSON is longer
        if not (is_near_end or error.msg.startswith("Unterminated")):
            return False
        if self._is_chat and len(self._buffer) - self._at > HUGE:
            last_string = _UP_TO_OPEN_STRING.match(self._buffer, self._at)
            if last_string and len(self._buffer) - last_string.end() > HUGE:
                self._drop_string(last_string.end())
                return True
        if self._limits.apply:
            values = sum(self._buffer.count(mark, self._at) for mark in ",[{")
            self._limits.check(RECORD_VALUES, values, self.line)
            self._limits.check(RECORD_SIZE, len(self._buffer) - self._at, self.line)
        return self._read_more()

    def _drop_string(self, start: int) -> None:
        rest = _STRING_BODY.sub("", self._buffer[start:], count=1)
        while rest in ("", "\\") and (piece := next(self._pieces, None)) is not None:
            rest = _STRING_BODY.sub("", rest + piece, count=1)
        self._buffer = self._buffer[:start] + rest
        self.huge_count += 1

    def _read_more(self) -> bool:
        # Doubling keeps the time linear. A request's records are small, and must not pass their limit by much.
        wanted = 1 if self._limits.apply else len(self._buffer) - self._at
        more = []
        for piece in self._pieces:
            more.append(piece)
            wanted -= len(piece)
            if wanted <= 0:
                break
        if more:
            self._buffer, self._at = "".join([self._buffer[self._at :], *more]), 0
        return bool(more)


def _broken(line: int, cause: str) -> Invalid:
    return Invalid(f"Line {line}: the JSON is broken: {cause}. Correct that line.")
