"""A file's text as UTF-8 with Unix line ends.

The readers work on bytes and decode a record at a time, since one emoji makes a whole `str` four times as large.
"""

import codecs
import io
import json
from functools import partial

from ..domain.errors import Invalid


def to_utf8(data: bytes, errors: str = "strict") -> bytes:
    encoding = json.detect_encoding(data)
    output = io.BytesIO()
    try:
        for piece in codecs.iterdecode(iter(partial(io.BytesIO(data).read, 65_536), b""), encoding, errors):
            output.write(piece.encode())
    except UnicodeDecodeError as error:
        line = (output.getvalue() + error.object[: error.start]).count(b"\n") + 1
        raise Invalid(f"Line {line}: the text is not {encoding[:6].upper()}. Save the file as UTF-8.") from None
    # Files that were joined with `cat` have a byte order mark at the start of each part.
    text = output.getvalue().replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return data if text == data else text  # so that a clean file is not held twice
