"""A file's text, with Unix line ends. It is read in pieces, since one emoji makes a whole `str` four times as large."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import IO

from ..domain.errors import Invalid

_HEAD = 2**15
_PIECE = 2**16
# Half a character stands for the bytes that cannot be decoded, since no valid file yields one.
_UNDECODABLE = "\udfff"
codecs.register_error("ebbnote", lambda error: (_UNDECODABLE, getattr(error, "end", 0)))


class FileText(io.TextIOWrapper):
    def __init__(self, stream: IO[bytes]) -> None:
        stream.seek(0)
        super().__init__(stream, json.detect_encoding(stream.read(4)), errors="ebbnote")
        self.seek(0)
        self.stream = stream
        self.head = self.read(_HEAD)
        self.is_all_head = len(self.head) < _HEAD

    @classmethod
    def of(cls, data: str | bytes) -> "FileText":
        return cls(io.BytesIO(data.encode(errors="ignore") if isinstance(data, str) else data))

    def close(self) -> None:
        """The stream stays open, for whoever opened it to close."""

    def check_encoding(self) -> None:
        if lines := self.find(_UNDECODABLE):
            raise Invalid(f"Line {lines[0]}: the text is not {self.encoding[:6].upper()}. Save the file as UTF-8.")

    def find(self, pattern: str) -> list[int]:
        """The line of the first match in each piece of the file. Reading then goes on from where it was."""
        position = self.tell()
        line = 1
        found = []
        for piece in self.pieces():
            if match := re.search(pattern, piece):
                found.append(line + piece.count("\n", 0, match.end()))
            line += piece.count("\n")
        self.seek(position)
        return found

    def pieces(self) -> Iterator[str]:
        """From the start. Each ends with a line, unless that is very long."""
        self.seek(0)
        while piece := self.read(_PIECE) + self.readline(_PIECE):
            yield piece

    def lines(self, longest: int) -> Iterator[str]:
        """Each line from the start, cut to `longest` characters."""
        self.seek(0)
        while line := self.readline(longest):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = self.readline(_PIECE)
            yield line.removeprefix("\ufeff")  # files that were joined with `cat` have one at the start of each part
