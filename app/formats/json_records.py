"""A JSON file as lists of records. It is read twice: once to learn its shape, and once for the records."""

from collections.abc import Callable, Iterator
from typing import Any

from ..domain.errors import Invalid
from .fields import field_name
from .json_reader import JsonReader
from .reading import FileReading
from .report import quoted

HUGE_TEXTS = "Left out {text} of over a million characters, such as a tool's output"

_LISTS = {"notes", "items", "results", "memories", "entities", "relations", "conversations", "forgotten", "transcripts"}
# Only these members' values are held, since the others may be large.
_READ_MEMBERS = {"format", "settings", "upload", "count", "next", "sessionid", "projecthash", "kind"}
_MOST_MEMBERS = 1000
_SAMPLE_SIZE = 100

_Records = Iterator[tuple[str, int, Any]]  # each with its list's name and its line


class Document:
    """An object that holds lists of records, a bare list, or JSON lines. The last two have one list, named "".

    Broken JSON is refused here, before any record is used. But the first reading stops as soon as `is_known` holds for
    the field names of a bare list, so that a long history is read only once.
    """

    def __init__(self, reading: FileReading, is_known: Callable[[set[str]], object] = lambda names: False) -> None:
        self._reading = reading
        self.lists: dict[str, int] = {}  # the line of each
        self.members: dict[str, tuple[int, Any]] = {}  # the line and the value of each
        self.is_lines = False
        self.count = 0  # of the records
        self._sample: dict[str, list[set[str]]] = {}
        self._survey(is_known)
        if self._is_one_record():
            self.is_lines = True
            self._survey(is_known)

    def member(self, name: str) -> Any:
        return self.members[name][1] if name in self.members else None

    def sample(self, *names: str) -> list[set[str]]:
        """The field names of the first records of these lists, or of the bare one. They tell the format."""
        return [fields for name in ("", *names) for fields in self._sample.get(name, ())]

    def records(self, *names: str, is_chat: bool = False) -> Iterator[tuple[str, Any]]:
        """Each record of these lists, or of the bare one, with its list's name."""
        reader = JsonReader(self._reading.text.pieces(), self._reading.limits, is_chat=is_chat)
        wanted = (found for found in self._walk(reader) if found[0] in ("", *names))
        for number, (name, line, record) in enumerate(wanted, 1):
            self._reading.place = f"line {line} (record {number})"
            yield name, record
        self._reading.context.tallies.skip(HUGE_TEXTS, self._reading.name, reader.huge_count)

    def chats(self) -> Iterator[Any]:
        """Each conversation or message, without its huge texts."""
        return (record for _, record in self.records("conversations", "messages", is_chat=True))

    def leave_out_others(self, *known: str) -> None:
        lines = {name: line for name, (line, _) in self.members.items()}
        lines |= {name: line for name, line in self.lists.items() if name in self._sample}
        for name, line in lines.items():
            if name and name not in known:
                self._reading.place = f"line {line}"
                self._reading.leave_out(name)

    def _is_one_record(self) -> bool:
        """Whether the object that was read is no document, but the first of some JSON lines."""
        return not self.lists and "format" not in self.members

    def _survey(self, is_known: Callable[[set[str]], object]) -> None:
        limits = self._reading.limits
        for name, _, record in self._walk(JsonReader(self._reading.text.pieces(), limits, is_chat=True)):
            self.count += 1
            limits.check(limits.records, self.count)
            sample = self._sample.setdefault(name, [])
            if len(sample) < _SAMPLE_SIZE and isinstance(record, dict):
                sample.append(set(map(field_name, list(record)[:_MOST_MEMBERS])))
                if not name and is_known(sample[-1]):
                    return

    def _walk(self, reader: JsonReader) -> _Records:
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
        else:
            raise reader.broken("expected { or [")
        if reader.peek() and not self._is_one_record():
            raise reader.broken("something follows the end of the document")

    def _list(self, reader: JsonReader, name: str) -> _Records:
        self.lists[name] = reader.line
        for _ in reader.items("]"):
            reader.peek()
            yield name, reader.line, reader.value()

    def _member(self, reader: JsonReader) -> _Records:
        if reader.peek() != '"':
            raise reader.broken("expected a name in double quotes")
        name = field_name(reader.value()[:100])
        reader.expect(":", "a colon")
        if name in self.lists or (name in self.members and name in {*_LISTS, "format"}):
            raise Invalid(f"Line {reader.line}: {quoted(name)} appears twice. Join the two, or remove one.")
        is_gemini_list = name == "messages" and "projecthash" in self.members
        if reader.peek() == "[" and (name in _LISTS or is_gemini_list):
            yield from self._list(reader, name)
            return
        if len(self.members) == _MOST_MEMBERS:
            raise Invalid(f"Line {reader.line}: too many fields for a file of notes. Put the notes in a list.")
        if name in self.members:
            name = f"{name} ({len(self.members)})"
        line, value = reader.line, reader.value()
        self.members[name] = line, value if name in _READ_MEMBERS else None
