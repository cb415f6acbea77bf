"""A JSON file as lists of records, which are counted first and then parsed one at a time."""

from collections.abc import Iterator
from itertools import chain, islice

from ..domain.errors import Invalid
from .batch import Collector
from .fields import field_name
from .json_scanner import Scanner, Span, parse
from .limits import NO_LIMITS, Limits
from .report import quoted

_LISTS = frozenset({"notes", "items", "results", "memories", "entities", "relations", "conversations"})
_MAX_MEMBERS = 1000


class Document:
    """An object that holds lists of records, a bare list, or JSON lines. The last two have one list, named ""."""

    def __init__(self, data: bytes, limits: Limits = NO_LIMITS) -> None:
        self.lists: dict[str, list[Span]] = {}
        self.members: dict[str, Span] = {}
        self.count = 0  # of the records
        self._data, self._limits = data, limits
        scanner = Scanner(data, limits)
        if scanner.peek() == b"[":
            self.lists[""] = [self._record(scanner) for _ in scanner.items(b"]")]
        elif scanner.peek() == b"{":
            for _ in scanner.items(b"}"):
                self._read_member(scanner)
        else:
            raise scanner.broken("expected { or [")
        if not self.lists and "format" not in self.members:  # the object was the first of several records
            scanner, self.lists, self.members = Scanner(data, limits), {"": []}, {}
            while scanner.peek() == b"{":
                self.lists[""].append(self._record(scanner))
        if scanner.peek():
            raise scanner.broken("something follows the end of the document")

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

    def _read_member(self, scanner: Scanner) -> None:
        if scanner.peek() != b'"':
            raise scanner.broken("expected a name in double quotes")
        name = field_name(str(self._load(scanner.value())))
        scanner.expect(b":", "a colon")
        if name in self.lists or (name in self.members and name in {*_LISTS, "format"}):
            raise Invalid(f"Line {scanner.line}: {quoted(name)} appears twice. Join the two, or remove one.")
        if name in _LISTS and scanner.peek() == b"[":
            self.lists[name] = [self._record(scanner) for _ in scanner.items(b"]")]
        elif len(self.members) < _MAX_MEMBERS:
            self.members[f"{name} ({len(self.members)})" if name in self.members else name] = scanner.value()
        else:
            raise Invalid(f"Line {scanner.line}: too many fields for a file of notes. Put the notes in a list.")

    def _record(self, scanner: Scanner) -> Span:
        self.count += 1
        self._limits.check(self._limits.records, self.count)
        return scanner.value()
