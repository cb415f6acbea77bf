"""Which histories were imported whole, so that the next import reads only those that are new or have changed."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, cached_property

import msgspec

from ..formats.batch import Batch
from ..formats.folders import File
from ..user import files

_HOOKS_DELAY = timedelta(minutes=1)  # a hook and a transcript date one prompt a little differently


class _ReadFile(msgspec.Struct, array_like=True):
    """A file's version and format, and its last prompt's conversation and time. Names are held only as hashes."""

    version: str
    format: str
    source: str
    last: datetime


class ImportRecord:
    """It only saves time, so one that cannot be read or written is no error."""

    def __init__(self, notebook_address: str, last_times: Callable[[], dict[str, datetime]]) -> None:
        self._path = files.folder("STATE") / "imports" / f"{_hashed(notebook_address)}.json"
        self._last_times = cache(lambda: {_hashed(source): time for source, time in last_times().items()})
        self._has_changed = False

    def format_if_read(self, file: File) -> str | None:
        read = self._read_files.get(_hashed(file.label)) if file.version else None
        if not read or read.version != _hashed(file.version):
            return None
        # The notebook may have been deleted since, or restored from an older backup.
        kept_until = self._last_times().get(read.source)
        return read.format if kept_until and kept_until >= read.last - _HOOKS_DELAY else None

    def add(self, file: File, batch: Batch) -> None:
        """Call this with the file's last batch. It counts from the next `save`."""
        if file.version and batch.transcripts and (last := batch.transcripts[-1].exchanges[-1].created):
            source = _hashed(batch.transcripts[-1].source)
            self._read_files[_hashed(file.label)] = _ReadFile(_hashed(file.version), batch.format, source, last)
            self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            self._has_changed = False
            with suppress(OSError):
                files.write_private(self._path, msgspec.json.encode(self._read_files))

    @cached_property
    def _read_files(self) -> dict[str, _ReadFile]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, _ReadFile])
        except (OSError, msgspec.DecodeError):
            return {}


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]
