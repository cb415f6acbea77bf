"""The files in a zip. Nothing is unpacked to disk."""

import io
import zipfile
import zlib
from functools import partial
from typing import IO

from ..domain.errors import Invalid
from .folders import File
from .limits import MEMORY, ZIP_ENTRIES, ZIP_SIZE, Limits

STARTS = (b"PK\x03\x04", b"PK\x05\x06")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError)
_MAX_DEPTH = 3
# Only deflate can be stopped at the size that the zip declares.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def held(file: File, stream: IO[bytes], limits: Limits) -> IO[bytes]:
    """A copy in memory, to be kept while its notes are read."""
    limits.check(ZIP_SIZE, file.size)
    data = stream.read()
    limits.use(ZIP_ENTRIES, data.count(b"PK\x01\x02"))  # counted before zipfile makes an object of each
    limits.use(MEMORY, 2 * len(data))
    return io.BytesIO(data)


def members(file: File, stream: IO[bytes]) -> list[File]:
    if file.depth == _MAX_DEPTH:
        raise Invalid(f"Zips are nested more than {_MAX_DEPTH} deep. Unpack the outer ones.")
    archive, files = zipfile.ZipFile(stream), []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.compress_type not in _COMPRESSIONS or member.flag_bits & 1:
            raise Invalid("The zip has a password or an unusual compression. Unpack it, and import the folder.")
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        name = member.filename.replace("\\", "/").removeprefix("./")
        if name and not name.endswith("/"):
            label = f"{file.label}/{name}".lstrip("/")
            files.append(File(name, label, member.file_size, partial(archive.open, member), depth=file.depth + 1))
    return files
