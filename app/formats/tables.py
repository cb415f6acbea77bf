"""CSV and TSV: a record for each row, with its fields named by the header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from ..domain.errors import Invalid
from . import chats
from .fields import LooseFields, field_name, keeping_repeats
from .markdown_labels import heads_prohibitions
from .notebooks import NAMES, add_record
from .reading import FileReading
from .report import quoted

_KNOWN = {name for names in NAMES.values() for name in names} | {"role"}
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w./#()-]*+(?: [\w./#()-]++){0,2})?")
_TITLE_LINES = 10
_LONGEST_LINE = 2**20


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    lead_in: str  # a title above it that the rows cannot do without

    @property
    def has_text(self) -> bool:
        return not set(NAMES["text"]).isdisjoint(map(field_name, self.names))


def find_header(head: str, name: str) -> Header | None:
    """The header, which may have a title above it. In a file of any other name, prose must not pass for one."""
    is_table = name.lower().endswith((".csv", ".tsv"))
    lines = head[:20_000].split("\n")
    if not is_table and (name.lower().endswith((".md", ".markdown")) or lines[0].startswith(("# ", "- ", "```"))):
        return None
    found: list[Header] = []
    for start, delimiter in product(range(min(len(lines), _TITLE_LINES)), ",;\t|" if is_table else ",;\t"):
        if not lines[start].strip(delimiter + " "):
            continue
        names, *rows = [*islice(filter(any, csv.reader(lines[start:], delimiter=delimiter)), 6)] or [[]]
        titles = (line.strip(delimiter + ' ":') for line in lines[:start])
        lead_in = next(filter(heads_prohibitions, titles), "")
        header = Header(start + 1, delimiter, [name.strip() for name in names], lead_in)
        names_fields = header.has_text and (is_table or len(_KNOWN.intersection(map(field_name, header.names))) > 1)
        is_even = len(names) > 1 and all(len(row) == len(names) for row in rows)
        is_plain = len(rows) > 1 and not "".join(lines[:start]).strip() and all(map(_COLUMN_NAME.fullmatch, names))
        if names_fields or (is_even and (is_plain or (is_table and all(names)))):
            found.append(header)
    return max(found, key=lambda each: (each.has_text, -each.line, len(each.names), each.delimiter), default=None)


def read(header: Header, reading: FileReading) -> None:
    records, names = _records(header, reading), set(map(field_name, header.names))
    if "role" in names and chats.is_message(names):
        chats.read("messages", records, reading)
        return
    reading.batch.format = "csv"
    for record in records:
        add_record(reading, record)


def _records(header: Header, reading: FileReading) -> Iterator[LooseFields]:
    """A table with no column of text gives each row's cells, with their columns' names, as its text."""
    if not header.has_text:
        reading.may_be_other_data = True
        reading.announce(
            f"No column is named text, so each note lists a row's cells. Line {header.line} was taken as the header: "
            f"{quoted(', '.join(header.names))}."
        )
    for cells in _rows(header, reading):
        if any(cells[len(header.names) :]):
            raise Invalid(
                f"{reading.place.capitalize()}: the row has more cells than the header. "
                f"Put double quotes around a text that holds {quoted(header.delimiter)}."
            )
        if cells[0].lower() in ("total", "grand total", "sum"):
            reading.skip("it is a row of totals")
            continue
        record = keeping_repeats((name, cell) for name, cell in zip(header.names, cells, strict=False) if cell)
        if not header.has_text:
            record = {"text": "; ".join(f"{name}: {cell}" for name, cell in record.items())}
        for name in record if header.lead_in else ():
            if field_name(name) in NAMES["text"]:
                record[name] = f"{header.lead_in}: {record[name]}"
        yield record


def _rows(header: Header, reading: FileReading) -> Iterator[list[str]]:
    lines = (_checked(number, line) for number, line in reading.lines(reading.text, _LONGEST_LINE))
    for number, title in enumerate(islice(lines, header.line - 1), 1):
        if title.strip(header.delimiter + " \n") and not title.startswith("sep=") and not heads_prohibitions(title):
            reading.place = f"line {number}"
            reading.warn("{} is above the header, and was left out.", title.strip())
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    reading.place = f"line {header.line}"
    try:
        for row in reader:
            if any(cells := [cell.replace("\xa0", " ").strip() for cell in row]) and cells != header.names:
                yield cells
            reading.place = f"line {header.line + reader.line_num}"
    except csv.Error as error:
        raise Invalid(f"{reading.place.capitalize()}: the row is broken ({error}). Check its double quotes.") from None


def _checked(number: int, line: str) -> str:
    if len(line) == _LONGEST_LINE:
        raise Invalid(f"Line {number}: the row is too long for a note. Remove it.")
    return line.rstrip(" \n") + "\n"
