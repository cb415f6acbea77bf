"""Where the records of a JSON file lie, so that they can be counted first and then parsed one at a time.

Parsed whole, 16 MiB of `[],` would take 400 MB. Each record goes to the standard library's parser, which unlike
msgspec takes the NaN and the half emoji that Python and JavaScript write.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from ..domain.errors import EbbnoteError, Invalid, TooLarge
from .batch import quoted, too_many
from .fields import field_name

_LISTS = frozenset({"notes", "items", "results", "entities", "relations"})
_MAX_DEPTH = 24
_MAX_MEMBERS = 1000
# For one record of a request: parsed, either amount takes about 20 MB at worst.
_MAX_BYTES = 2 * 2**20
_MAX_VALUES = 100_000
_GLANCE = 100_000

_CUT_SHORT = "the file ends too soon, as if it was cut short"
_LAST_COMMA = "there is a comma after the last item"
_COMMENT = "it has a comment, which JSON does not allow"

STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'


def brackets(depth: int) -> bytes:
    """A pattern that finds the end of a list or an object. Checking what is inside is left to the parser."""
    inner = b"|" + brackets(depth - 1) if depth > 1 else b""
    return rb'[\[{](?:[^"\\\[\]{}]++|' + STRING + inner + rb")*+[\]}]"


_VALUE = re.compile(brackets(_MAX_DEPTH) + b"|" + STRING + rb"|[\w.+-]++")
_SPACE = re.compile(rb"[ \t\n]*+")


class Span(NamedTuple):
    start: int
    end: int
    line: int


@dataclass
class Outline:
    data: bytes
    is_limited: bool
    # A bare list and JSON lines have one list, named "".
    lists: dict[str, list[Span]] = field(default_factory=dict)
    members: dict[str, Span] = field(default_factory=dict)

    def count(self) -> int:
        return sum(map(len, self.lists.values()))

    def member(self, name: str) -> object:
        return self.load(self.members[name]) if name in self.members else None

    def records(self, *names: str) -> Iterator[tuple[str, object]]:
        """Each record of these lists, or of the bare one, with its place in words."""
        spans = chain.from_iterable(self.lists.get(name, ()) for name in ("", *names))
        for number, span in enumerate(spans, 1):
            yield f"line {span.line} (record {number})", self.load(span)

    def sample(self, *names: str) -> Iterator[set[str]]:
        """The field names of the first records, which tell the format."""
        for _, record in islice(self.records(*names), 100):
            if isinstance(record, dict):
                yield set(map(field_name, record))

    def others(self, *known: str) -> Iterator[tuple[str, str]]:
        """The place and name of what the document holds beside the known members."""
        for name, span in self.members.items():
            if name not in known:
                self.load(span)
                yield f"line {span.line}", name
        for name, spans in self.lists.items():
            for span in spans if name and name not in known else ():
                self.load(span)
                yield f"line {span.line}", name

    def load(self, span: Span) -> object:
        raw = self.data[span.start : span.end]
        if self.is_limited and len(raw) > _MAX_VALUES and sum(map(raw.count, b",[{")) > _MAX_VALUES:
            raise self.fault(span.start, span.line)
        try:
            return parse(raw)
        except json.JSONDecodeError as error:
            raise _from_parser(error, span.line) from None

    def fault(self, start: int, line: int) -> EbbnoteError:
        """Why the value that starts here has no end within reach."""
        end = start + _GLANCE if self.is_limited else len(self.data)
        text = self.data[start:end].decode(errors="ignore")
        too_deep = Invalid(f"Line {line}: the JSON is nested more than {_MAX_DEPTH} levels deep. Flatten that record.")
        try:
            _DECODER.raw_decode(text)
        except RecursionError:
            return too_deep
        except json.JSONDecodeError as error:
            reached_the_end = error.msg.startswith("Unterminated") or error.pos > len(text) - 12
            if end >= len(self.data) or not reached_the_end:
                return _from_parser(error, line)
            return TooLarge(
                f"Line {line}: this record is too large for one request. Use `ebbnote import`, which has no limit."
            )
        return too_deep


def outline(data: bytes, max_notes: int | None) -> Outline:
    """Outline an object that holds lists of records, a bare list, or JSON lines."""
    scanner = _Scanner(data, max_notes)
    try:
        scanner.scan()
    except Invalid:
        # A lost quote or bracket throws the scan off only later. The parser knows where the trouble began.
        found = scanner.outline
        for span in sorted(chain(found.members.values(), *found.lists.values())):
            found.load(span)
        raise
    return scanner.outline


def parse(raw: bytes) -> object:
    return _DECODER.decode(raw.decode())


class _Scanner:
    def __init__(self, data: bytes, max_notes: int | None) -> None:
        self.outline = Outline(data, is_limited=max_notes is not None)
        self._data, self._max_notes = data, max_notes
        self._at, self._line, self._records = 0, 1, 0

    def scan(self) -> None:
        self._move(0)
        if self._peek() == b"[":
            self._list("")
        elif self._peek() == b"{":
            self._object()
            if not self.outline.lists and "format" not in self.outline.members:
                self._lines()
        else:
            raise self._unexpected("{ or [")
        if self._peek():
            raise _broken(self._line, f"{self._next_text()} follows the end of the document")

    def _object(self) -> None:
        lists, members = self.outline.lists, self.outline.members
        for _ in self._items(b"}"):
            if self._peek() != b'"':
                raise self._unexpected("a name in double quotes")
            name = field_name(str(self.outline.load(self._value())))
            if self._peek() != b":":
                raise self._unexpected("a colon")
            self._move(self._at + 1)
            if name in lists or (name in members and (name in _LISTS or name == "format")):
                raise Invalid(f"Line {self._line}: {quoted(name)} appears twice. Join the two, or remove one.")
            if name in _LISTS and self._peek() == b"[":
                self._list(name)
            elif len(members) < _MAX_MEMBERS:
                members[name if name not in members else f"{name} ({len(members)})"] = self._value()
            else:
                raise Invalid(f"Line {self._line}: too many fields for a file of notes. Put the notes in a list.")

    def _list(self, name: str) -> None:
        spans = self.outline.lists[name] = []
        for _ in self._items(b"]"):
            spans.append(self._record())

    def _lines(self) -> None:
        """The object was the first of several records. They need not be on lines of their own."""
        self.outline.members.clear()
        spans = self.outline.lists[""] = []
        self._at, self._line = 0, 1
        self._move(0)
        while self._peek() == b"{":
            spans.append(self._record())

    def _items(self, closer: bytes) -> Iterator[None]:
        """Step through a list or an object, pausing at each item for the caller to pass over it."""
        self._move(self._at + 1)
        while self._peek() != closer:
            yield
            if self._peek() == b",":
                line = self._line
                self._move(self._at + 1)
                if self._peek() == closer:
                    raise _broken(line, _LAST_COMMA)
            elif self._peek() != closer:
                raise self._unexpected(f"a comma or {closer.decode()}")
        self._move(self._at + 1)

    def _record(self) -> Span:
        self._records += 1
        if self._max_notes is not None and self._records > self._max_notes:
            raise too_many(self._max_notes)
        return self._value()

    def _value(self) -> Span:
        reach = self._at + _MAX_BYTES if self.outline.is_limited else len(self._data)
        match = _VALUE.match(self._data, self._at, reach)
        if not match:
            raise self.outline.fault(self._at, self._line)
        span = Span(self._at, match.end(), self._line)
        self._move(span.end)
        return span

    def _move(self, to: int) -> None:
        """Go to the first character from `to` on that is not a space."""
        space = _SPACE.match(self._data, to)
        to = space.end() if space else to
        self._line += self._data.count(b"\n", self._at, to)
        self._at = to

    def _peek(self) -> bytes:
        return self._data[self._at : self._at + 1]

    def _next_text(self) -> str:
        # One character only: these messages reach logs, which hold no notes.
        return quoted(self._data[self._at : self._at + 4].decode(errors="ignore")[:1])

    def _unexpected(self, expected: str) -> Invalid:
        if self._data.startswith((b"//", b"/*"), self._at):
            return _broken(self._line, _COMMENT)
        return _broken(self._line, f"expected {expected}, not {self._next_text()}" if self._peek() else _CUT_SHORT)


def _broken(line: int, cause: str) -> Invalid:
    return Invalid(f"Line {line}: the JSON is broken: {cause}. Correct that line.")


def _from_parser(error: json.JSONDecodeError, first_line: int) -> Invalid:
    cause = error.msg[:1].lower() + error.msg[1:].removesuffix(" at")
    if cause.startswith("unterminated") or not error.doc[error.pos :].strip():
        cause = _CUT_SHORT
    elif error.doc[error.pos] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        cause = _LAST_COMMA
    elif error.doc.startswith(("//", "/*"), error.pos):
        cause = _COMMENT
    elif error.doc[error.pos] == "\n":
        cause = r"a closing quote is missing, or a line break in a text is not written as \n"
    return _broken(first_line + error.lineno - 1, cause)


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name that appears twice is renamed, so that its second value is reported as left out."""
    record = dict(pairs)
    if len(record) < len(pairs):
        record = {}
        for name, value in pairs:
            record[f"{name} (again)" if name in record else name] = value
    return record


def _integer(digits: str) -> int | float:
    # Python refuses to read an integer of thousands of digits.
    return int(digits) if len(digits) < 100 else float(digits)


_DECODER = json.JSONDecoder(object_pairs_hook=_keeping_repeats, parse_int=_integer)
