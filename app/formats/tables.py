"""CSV and TSV: a record for each row, with its fields named by the header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from ..domain.errors import Invalid
from ..language import lead_ins
from . import chats
from .fields import LooseFields, field_name, keeping_repeats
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
    fields: set[str]  # the `field_name` of each
    titles: list[str]  # the lines above it

    @property
    def has_text(self) -> bool:
        return not self.fields.isdisjoint(NAMES["text"])


def find_header(head: str, name: str) -> Header | None:
    """The header, which may have a title above it. In a file of any other name, prose must not pass for one."""
    is_table = name.lower().endswith((".csv", ".tsv"))
    is_markdown = name.lower().endswith((".md", ".markdown")) or head.startswith(("# ", "- ", "```"))
    if is_markdown and not is_table:
        return None
    lines = head[:20_000].split("\n")
    found = []
    for (start, line), delimiter in product(enumerate(lines[:_TITLE_LINES]), ",;\t|" if is_table else ",;\t"):
        rows = list(islice(filter(any, csv.reader(lines[start:], delimiter=delimiter)), 6))
        if rows and line.strip(delimiter + " "):
            names = [name.strip() for name in rows[0]]
            titles = [title.strip(delimiter + " ") for title in lines[:start]]
            header = Header(start + 1, delimiter, names, set(map(field_name, names)), titles)
            if _is_header(header, rows, is_table=is_table):
                found.append(header)
    return max(found, key=lambda each: (each.has_text, -each.line, len(each.names), each.delimiter), default=None)


def _is_header(header: Header, rows: list[list[str]], *, is_table: bool) -> bool:
    """`rows` are the first few, from the header itself on."""
    if header.has_text and (is_table or len(header.fields & _KNOWN) > 1):
        return True
    names = rows[0]
    if len(names) < 2 or any(len(row) != len(names) for row in rows):
        return False
    if is_table and all(names):
        return True
    return len(rows) > 2 and not any(header.titles) and all(map(_COLUMN_NAME.fullmatch, names))


def read(header: Header, reading: FileReading) -> None:
    lead_in = lead_ins.in_name(reading.name)
    for number, title in enumerate(header.titles, 1):
        reading.place = f"line {number}"
        if lead_ins.heads_prohibitions(title) or lead_ins.titles_prohibitions(title):
            lead_in = title.strip('":')
        elif title and not title.startswith("sep="):
            reading.warn("{} is above the header, and was left out.", title)
    if "role" in header.fields and chats.is_message(header.fields):
        chats.read("messages", _records(header, reading), reading)
        return
    reading.batch.format = "csv"
    for record in _records(header, reading):
        add_record(reading, record, lead_in)


def _records(header: Header, reading: FileReading) -> Iterator[LooseFields]:
    """A table with no column of text gives each row's cells, with their columns' names, as its text."""
    has_text = header.has_text
    if not has_text:
        reading.may_be_other_data = True
        reading.announce(
            f"No column is named text, so each note lists a row's cells. Line {header.line} was taken as the header: "
            f"{quoted(', '.join(header.names))}."
        )
    for cells in _rows(header, reading):
        if any(cells[len(header.names) :]):
            raise reading.refusal(
                "the row has more cells than the header. "
                f"Put double quotes around a text that holds {quoted(header.delimiter)}."
            )
        pairs = ((name, cell) for name, cell in zip(header.names, cells, strict=False) if cell)
        if cells[0].lower() in ("total", "grand total", "sum"):
            reading.skip("it is a row of totals")
        elif has_text:
            yield keeping_repeats(pairs)
        else:
            yield {"text": "; ".join(f"{name}: {cell}" for name, cell in keeping_repeats(pairs).items())}


def _rows(header: Header, reading: FileReading) -> Iterator[list[str]]:
    lines = (_checked(number, line) for number, line in reading.lines(reading.text, _LONGEST_LINE))
    from_header = islice(lines, header.line - 1, None)
    reader = csv.reader(from_header, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    reading.place = f"line {header.line}"
    try:
        for row in reader:
            cells = [cell.replace("\xa0", " ").strip() for cell in row]
            if any(cells) and cells != header.names:
                yield cells
            reading.place = f"line {header.line + reader.line_num}"
    except csv.Error as error:
        raise reading.refusal(f"the row is broken ({error}). Check its double quotes.") from None


def _checked(number: int, line: str) -> str:
    if len(line) == _LONGEST_LINE:
        raise Invalid(f"Line {number}: the row is too long for a note. Remove it.")
    return line.rstrip(" \n") + "\n"
