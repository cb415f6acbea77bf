"""Reading JSON one value at a time, so that a file of any size takes only the memory of its largest record.

The parser is the standard library's, since faster ones refuse the NaN and the half emoji that Python and JavaScript
write.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..domain.errors import Invalid
from .fields import keeping_repeats
from .limits import NO_LIMITS, RECORD_SIZE, RECORD_VALUES, Limits
from .text import Text

HUGE = 1_000_000  # characters. In a conversation, a longer text is a tool's output or a picture.
_PIECE = 2**17
_NOT_SPACE = re.compile(r"[^ \t\n\ufeff]")
_STRING_BODY = re.compile(r'(?:[^"\\\n]++|\\.)*+')
_UP_TO_OPEN_STRING = re.compile(rf'(?:[^"]++|"{_STRING_BODY.pattern}")*+"')
_FOR_NOTES, _FOR_CHATS = json.JSONDecoder(object_pairs_hook=keeping_repeats), json.JSONDecoder()


class JsonReader:
    """With `is_chat`, a huge string is read as an empty one, and a name that appears twice is not reported."""

    def __init__(self, text: Text, limits: Limits = NO_LIMITS, *, is_chat: bool = False) -> None:
        self._text, self._limits, self._is_chat = text, limits, is_chat
        self._buffer, self._at = "", 0
        self.line = 1
        self.huge_count = 0  # of the strings and lines that were passed over
        text.seek(0)

    def peek(self) -> str:
        """Move to the next character that is not a space, and give it. It is empty at the end."""
        return self.move_to(_NOT_SPACE)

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

    def line_start(self, length: int) -> str:
        if len(self._buffer) < self._at + length:
            self._read_more()
        return self._buffer[self._at : self._at + length].partition("\n")[0]

    def skip_line(self) -> str:
        """Move to the end of this line, and give its last characters."""
        length = 0
        while (end := self._buffer.find("\n", self._at)) < 0:
            end = len(self._buffer)
            passed = max(end - self._at - 10, 0)
            length, self._at = length + passed, self._at + passed
            if not self._read_more():
                break
        last = self._buffer[max(self._at, end - 10) : end]
        self.huge_count += length + end - self._at > HUGE
        self._at = end
        return last.rstrip()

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
                raise _broken(line, "there is a comma after the last item")
            yield

    def value(self, *, moves: bool = True) -> Any:
        """The parser is shown more each time, until it finds the value's end. After an error, it has not moved."""
        self.peek()
        while True:
            try:
                value, end = (_FOR_CHATS if self._is_chat else _FOR_NOTES).raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not self._read_rest(error):
                    raise self.broken(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), error.pos) from None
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
            before, cause = before.rstrip(), "there is a comma after the last item"
        elif after.startswith(("//", "/*")):
            cause = "it has a comment, which JSON does not allow"
        elif after.startswith("\n"):
            cause = r"a closing quote is missing, or a line break in a text is not written as \n"
        return _broken(self.line + before.count("\n"), cause)

    def _read_rest(self, error: json.JSONDecodeError) -> bool:
        """Read on if the error is only that the buffer ends inside the value."""
        is_in_string, left = error.msg.startswith("Unterminated"), len(self._buffer) - error.pos
        if not is_in_string and left > 12:  # no word or escape of JSON is longer
            return False
        if self._is_chat and len(self._buffer) - self._at > HUGE:
            last_string = _UP_TO_OPEN_STRING.match(self._buffer, self._at)
            if last_string and len(self._buffer) - last_string.end() > HUGE:
                self._drop_string(last_string.end())
                return True
        self._limits.check(RECORD_SIZE, len(self._buffer) - self._at, self.line)
        if self._limits.apply:
            self._limits.check(RECORD_VALUES, sum(self._buffer.count(mark, self._at) for mark in ",[{"), self.line)
        return self._read_more()

    def _drop_string(self, start: int) -> None:
        rest, more = self._buffer[start:], True
        while more and len(rest := _STRING_BODY.sub("", rest, count=1)) < 2:
            rest += (piece := self._text.read(_PIECE))
            more = bool(piece)
        self._buffer = self._buffer[:start] + rest
        self.huge_count += 1

    def _read_more(self) -> bool:
        # Doubling keeps the time linear. A request's records are small, and must not pass their limit by much.
        size = _PIECE if self._limits.apply else max(_PIECE, len(self._buffer) - self._at)
        if more := self._text.read(size):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def _broken(line: int, cause: str) -> Invalid:
    return Invalid(f"Line {line}: the JSON is broken: {cause}. Correct that line.")
