"""The default store: a readable JSON file for each notebook. docs/notebook-file.md describes the files."""

import os
import re
import threading
from collections import OrderedDict
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from ...config import DEFAULT_NOTEBOOK, NOTEBOOK_NAME
from ...domain.curve import NotebookSettings
from ...domain.times import Clock
from . import backups, disk
from .compactor import Compactor
from .follower import Follower
from .notebook import FileNotebook
from .replica import Replica

# What may stay in memory, though the largest notebook and the one in use always do.
_OPEN_NOTEBOOKS = 64
_OPEN_BYTES = 64 * 2**20
_BYTES_A_NOTE = 400  # beside its packed form and its words


class FileStore:
    kind: Literal["file", "postgres"] = "file"

    def __init__(self, path: Path, archive: Path, model: str | None, clock: Clock, stability: float) -> None:
        self._path, self._archive = path.absolute(), archive
        # Named notebooks lie beside a link's target. The first release put them beside the link, where they stay.
        target = Path(os.path.realpath(path))
        self.folders = [file.with_name(f"{file.stem}.notebooks") for file in (self._path, target)]
        self._model, self._clock, self._stability = model or "", clock, stability
        self._open: OrderedDict[str, FileNotebook] = OrderedDict()  # the most recently used last
        self._opening = threading.Lock()
        self._compactor = Compactor(self._compact)

    def notebook(self, name: str) -> FileNotebook:
        with self._opening:
            if name not in self._open:
                self._link_folders()
                path, archive = self.paths(name)
                compact_soon = partial(self._compactor.schedule, name)
                follower = Follower(path, self._model, self._clock, self._stability, compact_soon)
                self._open[name] = FileNotebook(Replica(follower), archive)
            self._open.move_to_end(name)
            self._make_room()
            return self._open[name]

    def paths(self, name: str) -> tuple[Path, Path]:
        """A notebook's file and its Markdown archive."""
        if name == DEFAULT_NOTEBOOK:
            return self._path, self._archive
        # "Ann" becomes "^ann", to stay apart from "ann" on a disk that ignores case.
        stem = re.sub("[A-Z]", lambda capital: f"^{capital[0].lower()}", name)
        older, newer = self.folders
        is_older = any(os.path.lexists(older / f"{stem}.json{suffix}") for suffix in ("", ".lock"))
        folder = older if is_older else newer
        return folder / f"{stem}.json", folder / f"{stem}.md"

    def notebooks(self) -> dict[str, int]:
        with disk.explained(self.folders[-1]):
            stems = [path.stem for folder in set(self.folders) for path in folder.glob("*.json")]
        names = {re.sub(r"\^([a-z])", lambda letter: letter[1].upper(), stem) for stem in stems} | {DEFAULT_NOTEBOOK}
        counts = {name: self.notebook(name).count() for name in sorted(names) if NOTEBOOK_NAME.fullmatch(name)}
        return {name: count.live for name, count in counts.items() if sum(count)}

    def create(self, name: str) -> None:
        """Write an empty notebook file, unless there is one."""
        notebook = self.notebook(name)
        if not notebook.replica.path.exists():
            with notebook.transaction() as changes:
                changes.put_settings(changes.settings() or NotebookSettings())

    def delete(self, name: str) -> int:
        notebook = self.notebook(name)
        replica = notebook.replica
        if not any(notebook.count()) and not replica.path.exists() and not replica.warnings():
            return 0
        with replica.writing() as writer:
            count = len(replica.contents.rows)
            # The default notebook's archive and copies may have been the user's before they were ours.
            writer.erase([] if name == DEFAULT_NOTEBOOK else [notebook.archive, *backups.copies(replica.path)])
        return count

    def close(self) -> None:
        self._compactor.close()
        for notebook in list(self._open.values()):
            notebook.replica.close()
        self._link_folders()

    def _link_folders(self) -> None:
        """So that the named notebooks are still found if a file takes the place of the link."""
        with suppress(OSError):
            if self.folders[1].is_dir() and not os.path.lexists(self.folders[0]):
                self.folders[0].symlink_to(self.folders[1])

    def _compact(self, name: str) -> None:
        notebook = self._open.get(name) or self.notebook(name)
        with disk.explained(notebook.replica.path):
            is_due = disk.size(disk.beside(notebook.replica.path, "journal")) > 0
        if is_due:
            with notebook.replica.writing() as writer:
                writer.compact()

    def _make_room(self) -> None:
        """A request that still uses a dropped notebook is safe: it then acts as another process would."""
        contents = {name: notebook.replica.contents for name, notebook in self._open.items()}
        sizes = {name: 1.2 * each.size + _BYTES_A_NOTE * len(each.packed) for name, each in contents.items()}
        largest = max(sizes, key=sizes.__getitem__)
        others = [name for name in list(sizes)[:-1] if name != largest]
        while len(others) > _OPEN_NOTEBOOKS or (others and sum(map(sizes.__getitem__, self._open)) > _OPEN_BYTES):
            del self._open[others.pop(0)]
