"""The default store: a readable JSON file for each notebook. docs/notebook-file.md describes the files."""

import re
import threading
from collections import OrderedDict
from pathlib import Path
from typing import Literal

from ...config import DEFAULT_NOTEBOOK, NOTEBOOK_NAME
from ...domain.times import Clock
from . import backups, disk
from .compactor import Compactor
from .notebook import FileNotebook
from .replica import Replica

# What may stay in memory, besides the largest notebook and the one in use. With its index, a notebook takes about
# twice the size of its file.
_OPEN_NOTEBOOKS = 64
_OPEN_BYTES = 8 * 2**20


class FileStore:
    kind: Literal["file", "postgres"] = "file"

    def __init__(self, path: Path, archive: Path, model: str | None, clock: Clock, stability: float) -> None:
        self._folder = path.with_name(f"{path.stem}.notebooks")
        # Through a link, every process must reach the same lock, and a rewrite must not replace the link itself.
        self._path, self._archive = path.resolve(), archive
        self._model, self._clock, self._stability = model or "", clock, stability
        self._open: OrderedDict[str, FileNotebook] = OrderedDict()  # the most recently used last
        self._opening = threading.Lock()
        self._compactor = Compactor(self._compact)

    def notebook(self, name: str) -> FileNotebook:
        with self._opening:
            if name not in self._open:
                path, archive = self.paths(name)
                replica = Replica(
                    path, self._model, self._clock, self._stability, lambda: self._compactor.schedule(name)
                )
                self._open[name] = FileNotebook(replica, archive)
            self._open.move_to_end(name)
            self._make_room()
            return self._open[name]

    def paths(self, name: str) -> tuple[Path, Path]:
        """A notebook's file and its Markdown archive."""
        if name == DEFAULT_NOTEBOOK:
            return self._path, self._archive
        # "Ann" becomes "^ann", to stay apart from "ann" on a disk that ignores case.
        stem = re.sub("[A-Z]", lambda capital: f"^{capital[0].lower()}", name)
        return (self._folder / f"{stem}.json").resolve(), self._folder / f"{stem}.md"

    def notebooks(self) -> dict[str, int]:
        with disk.explained(self._folder):
            stems = [path.stem for path in self._folder.glob("*.json")]
        names = {re.sub(r"\^([a-z])", lambda letter: letter[1].upper(), stem) for stem in stems} | {DEFAULT_NOTEBOOK}
        counts = {name: self.notebook(name).count() for name in sorted(names) if NOTEBOOK_NAME.fullmatch(name)}
        return {name: count.live for name, count in counts.items() if sum(count)}

    def create(self, name: str) -> None:
        """Write an empty notebook file, unless there is one."""
        replica = self.notebook(name).replica
        if not replica.path.exists():
            with replica.writing() as writer:
                writer.commit({}, ())

    def delete(self, name: str) -> int:
        notebook = self.notebook(name)
        replica = notebook.replica
        if not any(notebook.count()) and not replica.path.exists():
            return 0
        with replica.writing() as writer:
            count = len(replica.contents.rows)
            # The default notebook's archive and copies may have been the user's before they were ours.
            writer.erase([] if name == DEFAULT_NOTEBOOK else [notebook.archive, *backups.copies(replica.path)])
        return count

    def close(self) -> None:
        self._compactor.close()
        for notebook in list(self._open.values()):
            notebook.replica.save_index_cache()

    def _compact(self, name: str) -> None:
        notebook = self._open.get(name) or self.notebook(name)
        with disk.explained(notebook.replica.path):
            is_due = disk.size(disk.beside(notebook.replica.path, "journal")) > 0
        if is_due:
            with notebook.replica.writing() as writer:
                writer.compact()

    def _make_room(self) -> None:
        """A request that still uses a dropped notebook is safe: it then acts as another process would."""
        sizes = {name: notebook.replica.contents.size for name, notebook in self._open.items()}
        largest = max(sizes, key=sizes.__getitem__)
        others = [name for name in list(sizes)[:-1] if name != largest]
        while len(others) > _OPEN_NOTEBOOKS or sum(sizes[name] for name in others) > _OPEN_BYTES:
            del self._open[others.pop(0)]
