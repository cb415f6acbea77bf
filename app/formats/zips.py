"""The files in a zip. Only a zip within a zip is unpacked, to a nameless file."""

import zipfile
import zlib
from functools import partial
from typing import IO

from ..domain.errors import Invalid
from .folders import File
from .limits import MIB, ZIP_ENTRIES, Limits

_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError)
_MAX_DEPTH = 3
# Only deflate can be stopped at the size that the zip declares.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def is_zip(file: File) -> bool:
    if not (file.was_named or file.name.lower().endswith(".zip")):
        return False
    with file.open() as stream:
        stream.seek(0)
        return stream.read(4) in _STARTS


def members(file: File, stream: IO[bytes], limits: Limits) -> list[File]:
    if file.depth == _MAX_DEPTH:
        raise Invalid(f"Zips are nested more than {_MAX_DEPTH} deep. Unpack the outer ones.")
    stream.seek(0)
    while limits.apply and (piece := stream.read(MIB)):
        limits.use(ZIP_ENTRIES, piece.count(b"PK\x01\x02"))  # counted before zipfile makes an object of each
    archive = zipfile.ZipFile(stream)
    files = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.compress_type not in _COMPRESSIONS or member.flag_bits & 1:
            raise Invalid("The zip has a password or an unusual compression. Unpack it, and import the folder.")
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        name = member.filename.replace("\\", "/").removeprefix("./")
        if name and not name.endswith("/"):
            label = f"{file.label}/{name}".lstrip("/")
            version = f"{file.version} {name}" if file.version else ""
            opener = partial(archive.open, member)
            files.append(File(name, label, member.file_size, opener, depth=file.depth + 1, version=version))
    return files
