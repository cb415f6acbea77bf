"""Markdown cut into blocks, a line at a time. A full parser would hold the whole tree: gigabytes, for some files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import Literal

from ..domain.note import MAX_TEXT
from ..language.lead_ins import heads_prohibitions, in_comment
from ..language.wrappers import COLOUR_CODE
from .coerce import TOO_LONG
from .markdown_export import ARCHIVE_FIELD, ARCHIVED
from .reading import FileReading
from .text import FileText

BlockKind = Literal[
    "front matter", "heading", "archived", "bullet", "paragraph", "code", "row", "record", "comment", "include", "rule"
]
LISTED = ("bullet", "row", "code", "record")

# A block is ended early at this size, which leaves room for the headings that go before it.
_MAX_BLOCK = MAX_TEXT - 2000
_LONGEST_LINE = MAX_TEXT + 100
_LONGEST_COMMENT = 200  # that is held
_HEADING = re.compile(r"(#{1,6})(?:\s++(.*))?")
_CLOSING_MARKS = re.compile(r" #++\Z")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s++(.*))?")
_FENCE = re.compile(r"(`{3,}+)[^`]*|(~{3,}+).*")
_RULE = re.compile(r"([-*_=])(?: *+\1){2,}+")
_QUOTE = re.compile(r"(?: {0,3}> ?)++")
_TABLE_RULE = re.compile(r"\|?+(?: *+:?-++:? *+(?:\||$))++")
_ROW_HEADING = re.compile(r"\*\*.+\*\*|__.+__|.+:|[A-Z][A-Z' ]+")  # alone in its row, it heads those below
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_CODE_OR_COMMENT = re.compile(r"`[^`]*+`?|<!(?=--)(?P<words>.*?)(?P<end>-->|\Z)")
_INCLUDE = re.compile(r"(?:[-*+] +)?@((?:\\ |[^\s@])++)")  # as CLAUDE.md and GEMINI.md name another file
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(?=[\w-]++:)(?:(?!---)[^\n]*+\n){1,200}+---[ \t]*+(?:\n|\Z)")


@dataclass
class Block:
    kind: BlockKind
    line: int
    depth: int = 0  # a heading's level, or how far anything else is indented
    lines: list[str] = field(default_factory=list)
    size: int = 0
    marker: str = ""  # the bullets of one list share it
    verdict: str = ""  # the words after its list, if they prohibit it

    def add(self, line: str) -> "Block":
        self.lines.append(line)
        self.size += len(line) + 1
        return self

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


END = Block("rule", 0)  # what follows the last block


def blocks(text: FileText, reading: FileReading) -> Iterator[Block]:
    front_lines = 0
    if front_matter := _FRONT_MATTER.match(text.head, 0, MAX_TEXT):
        front_lines = len(front_matter[0].removesuffix("\n").split("\n"))
        yield Block("front matter", 1, lines=front_matter[0].replace("\xa0", " ").strip().split("\n")[1:-1])
    cutter = _Cutter(reading, last_comment_end=max(text.find(r"(?s)\A.*-->"), default=0))
    for number, line in islice(reading.lines(text, _LONGEST_LINE), front_lines, None):
        cutter.feed(number, line)
        yield from cutter.done
        cutter.done.clear()
    cutter.close()
    yield from cutter.done


class _Cutter:
    def __init__(self, reading: FileReading, last_comment_end: int) -> None:
        self._reading = reading
        self._last_comment_end = last_comment_end  # a comment opened after this line would swallow the rest
        self.done: list[Block] = []
        self._open: Block | None = None
        self._fence = ""
        self._comment: Block | None = None  # one that runs on to later lines
        self._columns: list[str] = []
        self._first_cell = ""  # of the nearest row that has one

    def feed(self, number: int, line: str) -> None:
        if len(line) == _LONGEST_LINE:
            self.close()
            self._reading.place = f"line {number}"
            self._reading.skip(TOO_LONG, line)
            self._comment = None  # its end may be in the part that was not read
        elif self._fence:
            self._code(number, line.rstrip())
        else:
            self._prose(number, line.rstrip())

    def close(self) -> None:
        if self._open:
            self.done.append(self._open)
        self._open = None

    def _start(self, kind: BlockKind, number: int, depth: int, text: str, marker: str = "") -> None:
        self.close()
        self._open = Block(kind, number, depth, marker=marker).add(text)
        if kind in ("heading", "include", "rule"):  # these have one line
            self.close()

    def _continue(self, kind: BlockKind, number: int, depth: int, text: str) -> None:
        if self._open and self._open.size + len(text) <= _MAX_BLOCK:
            self._open.add(text)
        else:
            self._start(kind, number, depth, text)

    def _code(self, number: int, line: str) -> None:
        depth = self._open.depth if self._open else 0
        self._continue("code", number, depth, line[:depth].lstrip() + line[depth:])
        if line.lstrip().startswith(self._fence) and not line.lstrip().strip(self._fence[0]):
            self._fence = ""
            self.close()

    def _prose(self, number: int, line: str) -> None:
        # What pasting from a web page or a terminal leaves behind would hide a line's marks.
        line = COLOUR_CODE.sub("", line).replace("\xa0", " ")
        if self._comment or "<!--" in line:
            line = self._without_comments(number, line)
        if quote := _QUOTE.match(line):
            line = line[quote.end() :]
        text = line.lstrip()
        depth = len(line[: len(line) - len(text)].expandtabs(4))
        if "|" not in text:
            self._columns = []
        if self._open and self._open.kind == "archived":  # its heading, and up to two bullets
            if ARCHIVE_FIELD.fullmatch(text) and len(self._open.lines) < 3:
                self._open.add(text)
                return
            if not text:
                return
            self.close()
        above = self._open if self._open and self._open.kind == "paragraph" else None
        if not text:
            self.close()
        elif fence := _FENCE.fullmatch(text):
            self._fence = fence[1] or fence[2]
            self._start("code", number, depth, text)
        elif heading := _HEADING.fullmatch(text):
            title = _CLOSING_MARKS.sub("", heading[2] or "").rstrip()
            self._start("archived" if title.startswith(ARCHIVED) else "heading", number, len(heading[1]), title)
        elif _RULE.fullmatch(text):
            if not above or text[0] not in "=-":
                self._start("rule", number, depth, "")
            elif len(above.lines) == 1:  # an underlined heading
                above.kind = "heading"
                above.depth = 1 if text[0] == "=" else 2
            self.close()
        elif above and "|" in text and "|" in above.lines[-1] and _TABLE_RULE.fullmatch(text):
            self._columns = _cells(above.lines.pop())
            self._first_cell = ""
            self._open = above if above.lines else None
            self.close()
        elif self._columns:
            self._row(number, depth, text)
        elif include := _INCLUDE.fullmatch(text):
            self._start("include", number, depth, include[1].replace("\\ ", " "))
        elif bullet := _BULLET.fullmatch(text):
            self._start("bullet", number, depth, bullet[1] or "", "1." if text[0].isdigit() else "-")
        elif self._open and self._open.kind == "bullet" and depth <= self._open.depth and not text[0].islower():
            self._start("paragraph", number, depth, text)
        else:
            self._continue("paragraph", number, depth, text)

    def _row(self, number: int, depth: int, text: str) -> None:
        first, *others = _cells(text)
        is_alone = len(self._columns) > 1 and not any(others)
        if is_alone and (_ROW_HEADING.fullmatch(first) or heads_prohibitions(first)):
            self.done.append(Block("paragraph", number, depth).add(first.strip("*_:") + ":"))
            self._first_cell = ""
            return
        # A table has no merged cells, so people leave the first one empty to say "as above".
        if first or not any(others):
            self._first_cell = first
        cells = zip(chain(self._columns, repeat("")), [self._first_cell, *others], strict=False)
        pairs = (f"{name}: {cell}" if name else cell for name, cell in cells if cell)
        self.done.append(Block("row", number, depth).add("; ".join(pairs)))

    def _without_comments(self, number: int, line: str) -> str:
        """As in CommonMark, only a comment that starts its line may run on to later lines."""
        comment = self._comment
        if comment:
            words, end, line = line.partition("-->")
            if comment.size < _LONGEST_COMMENT:
                comment.add(words[:_LONGEST_COMMENT])
            if not end:
                return ""
            self._comment = None
        kept = []
        at = 0
        for match in (match for match in _CODE_OR_COMMENT.finditer(line) if match["words"] is not None):
            before = line[at : match.start()]
            found = Block("comment", number, len(before)).add(match["words"][2:_LONGEST_COMMENT])
            if match["end"]:
                comment = comment or found
            elif before.strip() or number >= self._last_comment_end:
                break
            else:
                self._comment = found
            kept.append(before)
            at = match.end()
        rest = "".join([*kept, line[at:]]).rstrip()
        if comment and rest and (words := in_comment(comment.text)):
            return f"{rest} ({words})"  # it prohibits what its line says
        if not rest:
            self.close()
        if comment:
            self.done.append(comment)
        return rest


def _cells(text: str) -> list[str]:
    inner = text.removeprefix("|")
    if not inner.endswith("\\|"):
        inner = inner.removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _CELL_EDGE.split(inner)]
