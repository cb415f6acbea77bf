"""The notebook's JSON file, which an editor may change at any time, and which version of it this process has read."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...domain.curve import NotebookSettings
from ...domain.errors import Damaged, Unavailable
from ...domain.lines import document
from . import backups, disk, loader
from .contents import Contents
from .conversations import SqliteConversations

# An editor may remove a file, or leave it half written, for a moment while it saves.
_SAVE_PAUSES = (0.02, 0.05, 0.1)
_UNREAD = disk.Signature(0, 0, 0, 0)


def _target(link: Path) -> Path:
    return Path(os.path.realpath(link))  # unlike Path.resolve, it leaves a loop of links to fail as an OSError


class JsonFile:
    def __init__(self, link: Path, defaults: loader.Defaults) -> None:
        self._link, self._defaults = link, defaults
        self.path = _target(link)
        self.signature: disk.Signature | None = _UNREAD  # of the version in memory; None if there is no file
        self.needs_rewrite = self._needs_copy = False
        self.backup: loader.Backup | None = None
        self._written: disk.Signature | None = None  # of our last rewrite, before its rename
        self._damage: tuple[disk.Signature | None, str] | None = None

    def has_changed(self) -> bool:
        return disk.signature(self._link) != self.signature

    def has_moved(self) -> bool:
        """Whether the link leads elsewhere now, or a file has taken its place."""
        return (self.signature is None or self.has_changed()) and _target(self._link) != self.path

    @property
    def is_outdated(self) -> bool:
        return self.needs_rewrite or self.signature is None

    def lines(self) -> Iterator[bytes]:
        """Those after the first, if the file is as we write it. `replacing` notices an edit that is made meanwhile."""
        if not self.is_outdated:
            with self.path.open("rb", buffering=2**18) as file:
                file.readline()
                yield from (line.rstrip(b",\n") for line in file)

    def was_edited(self) -> bool:
        """Whether it has changed other than by our own rewrite."""
        found = disk.signature(self._link)
        return found != self.signature and not self._is_ours(found)

    @contextmanager
    def loading(self, known: Contents) -> Iterator[Contents]:
        """Yield the file's notes. It counts as read only once the block has succeeded."""
        self.signature = _UNREAD
        signature, loaded = self._read_with_retries(known)
        yield loaded.contents
        _, self.needs_rewrite, self._needs_copy, self.backup = loaded
        self.signature = signature

    @contextmanager
    def replacing(self, lines: Iterable[bytes], settings: NotebookSettings) -> Iterator[None]:
        """Write a new file, run the block, and then rename the new file over the old one."""
        if self._needs_copy:
            backups.back_up_original(self.path, has_conversations=bool(self.backup))
        if self.backup:
            SqliteConversations(self.path, None).restore(*self.backup, self._defaults.clock())
        with disk.replacing(self.path, document(lines, settings), like=self.path) as self._written:
            yield
            if self.has_changed():
                raise Unavailable(f"{self.path} was edited during a write, and the edit was kept. Try again.")

    def accept_rewrite(self) -> None:
        """Call it once memory holds what `replacing` wrote."""
        found = disk.signature(self.path)
        self.needs_rewrite = self._needs_copy = False
        self.backup = None
        self.signature = found if self._is_ours(found) else _UNREAD

    def _is_ours(self, found: disk.Signature | None) -> bool:
        # Renaming changes only the last field. If another differs, someone has edited the new file already.
        return bool(found and self._written and found[:3] == self._written[:3])

    def _read_with_retries(self, known: Contents) -> tuple[disk.Signature | None, loader.Loaded]:
        pauses = list(_SAVE_PAUSES if known.rows else ())
        while True:
            signature = disk.signature(self.path)
            if self._damage and self._damage[0] == signature:
                raise Damaged(self._damage[1])
            try:
                return signature, loader.read(self.path, known, self._defaults)
            except FileNotFoundError:
                if not pauses:
                    return None, loader.Loaded(Contents())
            except Damaged as error:
                if not pauses:
                    self._damage = signature, str(error)
                    raise
            time.sleep(pauses.pop(0))
