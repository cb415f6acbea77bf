"""The default store: a readable JSON file for each notebook. docs/notebook-file.md describes the files."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from ...config import DEFAULT_NOTEBOOK, NOTEBOOK_NAME
from ...domain.curve import Curve, NotebookSettings
from ...domain.errors import Damaged, Unavailable
from ...domain.times import Clock
from .. import NEW_CURVE, SPENT_MARGIN
from . import backups, disk, folder
from .compactor import Compactor
from .conversations import SqliteConversations
from .files import NotebookFiles
from .loader import Defaults
from .lock_file import tries, try_lock, unlock
from .notebook import FileNotebook

# How many notebooks stay in memory, and in how many bytes. The largest and the one in use always stay.
_OPEN_NOTEBOOKS = 64
_OPEN_BYTES = 64 * 2**20
_BYTES_A_NOTE = 400  # in the table and the index


class FileStore:
    kind: Literal["file", "postgres"] = "file"

    def __init__(
        self, path: Path, archive: Path, model: str | None, clock: Clock, stability: float, curve: Curve = NEW_CURVE
    ) -> None:
        """`curve` is for the notebooks that this store makes."""
        self._path = path.absolute()
        self._archive = archive
        self.folder = folder.folder_of(Path(os.path.realpath(path)))
        self._is_folder_ready = False
        self._model = model or ""
        self._defaults = Defaults(clock, stability, curve)
        self._open: OrderedDict[str, FileNotebook] = OrderedDict()  # the most recently used last
        self._opening = threading.RLock()
        self._compactor = Compactor(self._compact)

    def notebook(self, name: str) -> FileNotebook:
        with self._opening:
            if name not in self._open:
                compact_soon = partial(self._compactor.schedule, name)
                files = NotebookFiles(*self.paths(name), self._model, self._defaults, compact_soon)
                self._open[name] = FileNotebook(files)
            self._open.move_to_end(name)
            if len(self._open) > 2:
                self._make_room()
            return self._open[name]

    def paths(self, name: str) -> tuple[Path, Path]:
        """A notebook's file and its Markdown archive."""
        if name == DEFAULT_NOTEBOOK:
            return self._path, self._archive
        named, stem = self._ready_folder(), folder.file_stem(name)
        return named / f"{stem}.json", named / f"{stem}.md"

    def conversations(self, name: str) -> SqliteConversations:
        return SqliteConversations(self.paths(name)[0], self._model)

    def conversation_counts(self) -> dict[str, int]:
        counts = {}
        for name in self._names():
            with suppress(Unavailable), self.conversations(name).reading() as reader:
                counts[name] = reader.counts()[0]
        return {name: count for name, count in counts.items() if count}

    def notebooks(self) -> dict[str, int | None]:
        counts: dict[str, int | None] = {}
        for name in self._names():
            try:
                if any(count := self.notebook(name).count()):
                    counts[name] = count.live
            except (Damaged, Unavailable):
                counts[name] = None
        return counts

    def create(self, name: str) -> None:
        """Write an empty notebook file, unless there is one."""
        if not self.paths(name)[0].exists():
            with self.notebook(name).transaction() as changes:
                changes.put_settings(changes.settings() or NotebookSettings(self._defaults.curve))

    def delete(self, name: str) -> int:
        notebook = self.notebook(name)
        if not any(notebook.count()) and not self.paths(name)[0].exists() and not notebook.warnings():
            return 0
        with notebook.writing() as files:
            count = len(files.state.contents.rows)
            # The default notebook's archive and copies may hold more of the user's, so they lose only its notes.
            files.erase([] if name == DEFAULT_NOTEBOOK else [files.archive, *backups.copies(files.path)])
        return count

    def spend(self, id: str, expires: int, now: float) -> bool:
        """An empty file marks it. Of the workers that try to make that file, only one succeeds."""
        marks = disk.beside(self._path, "spent")
        with disk.explained(marks), suppress(FileExistsError):
            marks.mkdir(0o700, parents=True, exist_ok=True)
            for mark in marks.iterdir():
                if mark.stem.isdecimal() and int(mark.stem) < now - SPENT_MARGIN:
                    mark.unlink(missing_ok=True)
            (marks / f"{expires}.{id}").touch(exist_ok=False)
            return True
        return False

    @contextmanager
    def indexing_turn(self, patience: float) -> Iterator[bool]:
        """The lock is on the notebook's folder, so that it needs no file."""
        with ExitStack() as stack:
            is_ours = True
            with suppress(OSError):
                lock = disk.OpenFile(self.folder.parent)
                is_ours = any(try_lock(lock) for _ in tries(patience))
                stack.callback(unlock, lock)
            yield is_ours

    def close(self) -> None:
        self._compactor.close()
        for notebook in list(self._open.values()):
            notebook.close()

    def _names(self) -> list[str]:
        with disk.explained(self.folder):
            return sorted(filter(NOTEBOOK_NAME.fullmatch, {DEFAULT_NOTEBOOK, *folder.names_in(self._ready_folder())}))

    def _ready_folder(self) -> Path:
        with self._opening, disk.explained(self.folder):
            if not self._is_folder_ready:
                folder.lead_to(self.folder, folder.folder_of(self._path))
                self._is_folder_ready = True
        return self.folder

    def _compact(self, name: str) -> None:
        notebook = self._open.get(name) or self.notebook(name)  # a compaction does not count as a use
        notebook.compact()

    def _make_room(self) -> None:
        """A request that still uses a dropped notebook is safe: it then acts as another process would."""
        sizes = {name: _bytes_in_memory(notebook) for name, notebook in self._open.items()}
        largest = max(sizes, key=lambda name: sizes[name])
        may_go = [name for name in list(sizes)[:-1] if name != largest]
        while may_go and (len(may_go) > _OPEN_NOTEBOOKS or sum(sizes.values()) > _OPEN_BYTES):
            name = may_go.pop(0)
            del self._open[name], sizes[name]


def _bytes_in_memory(notebook: FileNotebook) -> float:
    contents = notebook.files.state.contents
    return 1.2 * contents.size + _BYTES_A_NOTE * len(contents.packed)
