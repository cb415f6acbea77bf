"""A JSON file as records, which are counted first and then parsed one at a time.

Parsed whole, 16 MiB of `[],` would take 400 MB. The parser is the standard library's, since msgspec and ijson refuse
the NaN and the half emoji that Python and JavaScript write.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from ..domain.errors import Invalid
from .batch import Collector, quoted, too_large, too_many
from .fields import field_name

_LISTS = frozenset({"notes", "items", "results", "memories", "entities", "relations", "conversations"})
_MAX_MEMBERS = 1000
# For one record of a request: parsed, either amount takes about 20 MB at worst.
_MAX_BYTES = 2 * 2**20
_MAX_VALUES = 100_000
_TOKEN = re.compile(rb"[^ \t\n]|\Z")


class Span(NamedTuple):
    start: int
    end: int
    line: int


class Document:
    """An object that holds lists of records, a bare list, or JSON lines. The last two have one list, named ""."""

    def __init__(self, data: bytes, max_notes: int | None) -> None:
        self.lists: dict[str, list[Span]] = {}
        self.members: dict[str, Span] = {}
        self._data, self._max_notes = data, max_notes
        self._at, self._line = 0, 1
        if self._expect(b"{[", "{ or [") == b"[":
            self._read_list("")
        else:
            self._read_object()
            if not self.lists and "format" not in self.members:  # it was the first of several records
                self.lists, self.members, self._at, self._line = {"": []}, {}, 0, 1
                while self._peek() == b"{":
                    self._read_record("")
        if self._peek():
            raise _broken(data, self._at, "something follows the end of the document")

    def count(self) -> int:
        return sum(map(len, self.lists.values()))

    def member(self, name: str) -> object:
        return self._load(self.members[name]) if name in self.members else None

    def records(self, notes: Collector, *names: str) -> Iterator[object]:
        """Each record of these lists, or of the bare one. The collector is told its place."""
        for number, span in enumerate(self._spans(names), 1):
            notes.place = f"line {span.line} (record {number})"
            yield self._load(span)

    def sample(self, *names: str) -> Iterator[set[str]]:
        """The field names of the first records, which tell the format."""
        for record in map(self._load, islice(self._spans(names), 100)):
            if isinstance(record, dict):
                yield set(map(field_name, record))

    def leave_out_others(self, notes: Collector, *known: str) -> None:
        listed = ((name, span) for name, spans in self.lists.items() for span in spans)
        for name, span in chain(self.members.items(), listed):
            if name not in ("", *known):
                notes.place = f"line {span.line}"
                notes.leave_out(name)

    def _spans(self, names: tuple[str, ...]) -> Iterator[Span]:
        return chain.from_iterable(self.lists.get(name, ()) for name in ("", *names))

    def _load(self, span: Span) -> object:
        return parse(self._data[span.start : span.end])

    def _read_object(self) -> None:
        for _ in self._items(b"}"):
            if self._peek() != b'"':
                raise _broken(self._data, self._at, "expected a name in double quotes")
            name = field_name(str(self._load(self._read_value())))
            self._expect(b":", "a colon")
            if name in self.lists or (name in self.members and name in {*_LISTS, "format"}):
                raise Invalid(f"Line {self._line}: {quoted(name)} appears twice. Join the two, or remove one.")
            if name in _LISTS and self._peek() == b"[":
                self._at += 1
                self._read_list(name)
            elif len(self.members) < _MAX_MEMBERS:
                self.members[f"{name} ({len(self.members)})" if name in self.members else name] = self._read_value()
            else:
                raise Invalid(f"Line {self._line}: too many fields for a file of notes. Put the notes in a list.")

    def _read_list(self, name: str) -> None:
        self.lists[name] = []
        for _ in self._items(b"]"):
            self._read_record(name)

    def _items(self, closer: bytes) -> Iterator[None]:
        """Pause at each item of a list or an object, for the caller to read it."""
        if self._peek() != closer:
            yield
        while self._expect(b"," + closer, f"a comma or {closer.decode()}") != closer:
            yield

    def _read_record(self, name: str) -> None:
        if self._max_notes is not None and self.count() >= self._max_notes:
            raise too_many(self._max_notes)
        self.lists[name].append(self._read_value())

    def _read_value(self) -> Span:
        self._peek()
        span = Span(self._at, value_end(self._data, self._at, is_limited=self._max_notes is not None), self._line)
        self._at, self._line = span.end, span.line + self._data.count(b"\n", span.start, span.end)
        return span

    def _peek(self) -> bytes:
        """Move to the next character that is not a space, and give it."""
        token = next(_TOKEN.finditer(self._data, self._at))
        self._at, self._line = token.start(), self._line + self._data.count(b"\n", self._at, token.start())
        return token[0]

    def _expect(self, characters: bytes, what: str) -> bytes:
        character = self._peek()
        if not character or character not in characters:
            raise _broken(self._data, self._at, f"expected {what}")
        self._at += 1
        return character


def parse(raw: bytes) -> object:
    return _DECODER.decode(raw.decode())


def value_end(data: bytes, start: int, *, is_limited: bool) -> int:
    """Where the value that starts here ends. The parser is shown twice as much each time, until it finds the end."""
    size = 1024
    while True:
        window = data[start : start + size].decode("latin-1")  # a character a byte, so that positions carry over
        try:
            length = _DECODER.raw_decode(window)[1]
        except RecursionError:
            raise _broken(data, start, "it is nested too deeply") from None
        except json.JSONDecodeError as error:
            length = size
            is_cut = error.msg.startswith("Unterminated") or error.pos > size - 12
            if not is_cut or start + size >= len(data):
                cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
                raise _broken(data, start + error.pos, cause) from None
        if is_limited and (length >= _MAX_BYTES or sum(map(window[:length].count, ",[{")) > _MAX_VALUES):
            raise too_large(f"Line {_line_at(data, start)}: this record is too large for one request.")
        if length < size:
            return start + length
        size *= 2


def _broken(data: bytes, at: int, cause: str) -> Invalid:
    """These messages reach logs, so they quote nothing from the file."""
    comma = data.rfind(b",", max(at - 200, 0), at)
    if cause.startswith("unterminated") or not data[at : at + 200].strip():
        cause = "the file ends too soon, as if it was cut short"
    elif data[at] in b"]}" and comma >= 0 and not data[comma + 1 : at].strip():
        at, cause = comma, "there is a comma after the last item"
    elif data.startswith((b"//", b"/*"), at):
        cause = "it has a comment, which JSON does not allow"
    elif data.startswith(b"\n", at):
        cause = r"a closing quote is missing, or a line break in a text is not written as \n"
    return Invalid(f"Line {_line_at(data, at)}: the JSON is broken: {cause}. Correct that line.")


def _line_at(data: bytes, at: int) -> int:
    return data.count(b"\n", 0, at) + 1


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name that appears twice is renamed, so that its second value is reported as left out."""
    record: dict[str, Any] = {}
    for name, value in pairs:
        record[f"{name} (again)" if name in record else name] = value
    return record


# Python refuses to read an integer of thousands of digits.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_keeping_repeats, parse_int=lambda digits: int(digits) if len(digits) < 4000 else float(digits)
)
