"""Whatever an editor or a shell saved, as UTF-8 with Unix line ends.

The readers work on bytes and decode a record at a time, since one emoji makes a whole `str` four times as large.
"""

import codecs
import io
from collections.abc import Iterator

from ..domain.errors import Invalid, TooLarge

_PIECE = 65_536
_LINES_A_NOTE = 25
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def to_utf8(data: bytes, errors: str = "strict") -> bytes:
    encoding = _encoding(data)
    if encoding == "utf-8" and errors == "strict" and b"\r" not in data and codecs.BOM_UTF8 not in data:
        for _ in _pieces(data, encoding, errors):
            pass
        return data
    result = io.BytesIO()
    before = "\n"
    for piece in _pieces(data, encoding, errors):
        # Files that were joined with `cat` have a byte order mark at the start of each part.
        result.write((before + piece).replace("\n\ufeff", "\n")[1:].encode())
        before = piece[-1:] or before
    return result.getvalue()


def numbered_lines(data: bytes, max_notes: int | None) -> Iterator[tuple[int, bytes]]:
    if max_notes is not None and data.count(b"\n") > max(max_notes * _LINES_A_NOTE, 1000):
        raise TooLarge("The file has too many lines for one request. Use `ebbnote import`, which has no limit.")
    return enumerate(io.BytesIO(data), 1)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte beside each ASCII character.
    even, odd = data[0:512:2].count(0), data[1:512:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + len(data[:512]) // 32 + 1:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _pieces(data: bytes, encoding: str, errors: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    line = 1
    for start in range(0, len(data), _PIECE):
        try:
            piece = decoder.decode(data[start : start + _PIECE], final=start + _PIECE >= len(data))
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise Invalid(
                f"Line {line}: the text is not {encoding[:6].upper()}, and other encodings cannot be told apart. "
                "Save the file as UTF-8."
            ) from None
        line += piece.count("\n")
        yield piece
