"""A JSON file as lists of records. It is read twice: once to learn its shape, and once for the records."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..domain.errors import Invalid
from .batch import Collector
from .fields import field_name
from .json_reader import JsonReader
from .report import quoted

_LISTS = {"notes", "items", "results", "memories", "entities", "relations", "conversations", "forgotten", "transcripts"}
_READ_MEMBERS = {"format", "settings", "upload", "count", "next", "sessionid", "projecthash", "summary", "kind"}
_MAX_MEMBERS, _SAMPLE = 1000, 100


class Member(NamedTuple):
    line: int
    value: Any


class Document:
    """An object that holds lists of records, a bare list, or JSON lines. The last two have one list, named "".

    Broken JSON is refused here, before any record is used. But the first reading stops as soon as `is_known` holds for
    the field names of a bare list, so that a long history is read only once.
    """

    def __init__(self, notes: Collector, is_known: Callable[[set[str]], object] = lambda names: False) -> None:
        self._notes = notes
        self.lists: dict[str, int] = {}  # the line of each
        self.members: dict[str, Member] = {}
        self.is_lines = False
        self.count = 0  # of the records
        self._sample: dict[str, list[set[str]]] = {}
        self._survey(is_known)
        if not self.lists and "format" not in self.members:  # the object was the first of several records
            self.is_lines = True
            self._survey(is_known)

    def member(self, name: str) -> Any:
        return self.members[name].value if name in self.members else None

    def sample(self, *names: str) -> list[set[str]]:
        """The field names of the first records of these lists, or of the bare one. They tell the format."""
        return [fields for name in ("", *names) for fields in self._sample.get(name, ())]

    def records(self, *names: str, reader: JsonReader | None = None) -> Iterator[tuple[str, Any]]:
        """Each record of these lists, or of the bare one, with its list's name. The collector is told its place."""
        found = self._walk(reader or JsonReader(self._notes.text.pieces(), self._notes.limits))
        for number, (name, line, record) in enumerate((each for each in found if each[0] in ("", *names)), 1):
            self._notes.place = f"line {line} (record {number})"
            yield name, record

    def chats(self) -> Iterator[Any]:
        """Each conversation or message, without its huge texts."""
        reader = JsonReader(self._notes.text.pieces(), self._notes.limits, is_chat=True)
        for _, record in self.records("conversations", "messages", reader=reader):
            yield record
        self._notes.count_huge(reader.huge_count)

    def leave_out_others(self, *known: str) -> None:
        for name, line in ({name: member.line for name, member in self.members.items()} | self.lists).items():
            if name not in ("", *known) and (name in self.members or name in self._sample):
                self._notes.place = f"line {line}"
                self._notes.leave_out(name)

    def _survey(self, is_known: Callable[[set[str]], object]) -> None:
        limits = self._notes.limits
        for name, _, record in self._walk(JsonReader(self._notes.text.pieces(), limits, is_chat=True)):
            self.count += 1
            limits.check(limits.records, self.count)
            if len(sample := self._sample.setdefault(name, [])) < _SAMPLE and isinstance(record, dict):
                sample.append(set(map(field_name, list(record)[:_MAX_MEMBERS])))
                if not name and is_known(sample[-1]):
                    return

    def _walk(self, reader: JsonReader) -> Iterator[tuple[str, int, Any]]:
        self.lists, self.members = {}, {}
        if self.is_lines:
            self.lists[""] = 1
            while reader.peek() == "{":
                yield "", reader.line, reader.value()
        elif reader.peek() == "[":
            yield from self._list(reader, "")
        elif reader.peek() == "{":
            for _ in reader.items("}"):
                yield from self._member(reader)
            if not self.lists and "format" not in self.members:
                return
        else:
            raise reader.broken("expected { or [")
        if reader.peek():
            raise reader.broken("something follows the end of the document")

    def _list(self, reader: JsonReader, name: str) -> Iterator[tuple[str, int, Any]]:
        self.lists[name] = reader.line
        for _ in reader.items("]"):
            reader.peek()
            yield name, reader.line, reader.value()

    def _member(self, reader: JsonReader) -> Iterator[tuple[str, int, Any]]:
        if reader.peek() != '"':
            raise reader.broken("expected a name in double quotes")
        name = field_name(reader.value()[:100])
        reader.expect(":", "a colon")
        if name in self.lists or (name in self.members and name in {*_LISTS, "format"}):
            raise Invalid(f"Line {reader.line}: {quoted(name)} appears twice. Join the two, or remove one.")
        is_gemini_list = name == "messages" and "projecthash" in self.members
        if reader.peek() == "[" and (name in _LISTS or is_gemini_list):
            yield from self._list(reader, name)
        elif len(self.members) < _MAX_MEMBERS:
            line, value = reader.line, reader.value()
            name = f"{name} ({len(self.members)})" if name in self.members else name
            self.members[name] = Member(line, value if name in _READ_MEMBERS else None)
        else:
            raise Invalid(f"Line {reader.line}: too many fields for a file of notes. Put the notes in a list.")
