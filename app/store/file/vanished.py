"""The notes that left the notebook file other than by a forget. They are saved beside it, until they are back."""

import logging
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from msgspec.structs import replace

from ...domain import lines
from ...domain.note import Note, derived_id, repeat_keys
from . import disk, loader
from .contents import Contents, pack, unpack

log = logging.getLogger(__name__)


def _is_same(note: Note, other: Note | None) -> bool:
    """Another notebook that was put in this one's place may use the same ids."""
    return other is not None and (other.created == note.created or other.text == note.text)


class VanishedFile:
    def __init__(self, notebook: Path, unsaved: dict[str, bytes]) -> None:
        self._notebook = notebook
        self.path = disk.beside(notebook, "vanished")
        self.unsaved = unsaved  # they wait here while the file cannot be written
        self._signature: disk.Signature | None = None
        self._ids: Collection[str] = ()  # in the file with that signature

    def warnings(self) -> list[str]:
        lost = f"Notes vanished from {self._notebook} when it was edited, replaced or deleted."
        if self.unsaved:
            return [f"{lost} They cannot be saved to {self.path.name} yet. Check the disk before you stop Ebbnote."]
        cure = f"To restore them, run `ebbnote import {self.path}`. Delete that file to end this warning."
        return [f"{lost} {cure}"] if self.path.exists() else []

    def notice(self, old: Contents, new: Contents, not_forgotten: Callable[[Iterable[str]], list[str]]) -> None:
        changed = self.unsaved | {id: old.get(id) for id in old.rows if new.get(id) != old.get(id)}
        missing = [id for id, packed in changed.items() if not _is_same(unpack(packed), new.note(id))]
        self.unsaved = {id: changed[id] for id in not_forgotten(missing)} if missing else {}

    def is_outdated(self, put: Iterable[str]) -> bool:
        if self.unsaved or disk.signature(self.path) != self._signature:
            return True
        return any(id in self._ids for id in put)

    def update(self, contents: Contents, forgotten: Iterable[Note] = ()) -> None:
        """Add the unsaved notes. Drop those that are back in `contents`, and any with the words of a forgotten one."""
        saved = loader.read(self.path, contents, loader.Defaults()).contents if disk.size(self.path) else Contents()
        for packed in self.unsaved.values():
            note = unpack(packed)
            other = saved.note(note.id) or contents.note(note.id)
            if other and not _is_same(note, other):
                note = replace(note, id=derived_id(f"{note.id} {note.created}"))
                packed = pack(note)
            saved.put(note, packed)
        erased = {key for note in forgotten for key in (note.id, *repeat_keys(note))} if saved.rows else set()
        for note in saved.lazily(saved.rows.values()):
            if _is_same(note, contents.note(note.id)) or erased & {note.id, *repeat_keys(note)}:
                saved.delete(note.id)
        if saved.has_gaps and not saved.rows:
            disk.remove([self.path], self.path.parent)
        elif saved.has_gaps or self.unsaved:
            notes = saved.lazily(saved.rows.values())
            # Private: a checkout leaves the notebook readable by all, which the notes that it removed were not.
            disk.replace(self.path, lines.document(map(lines.to_line, notes)), like=self.path)
        self._signature = disk.signature(self.path)
        self._ids = saved.rows
        if self.unsaved:
            self.unsaved = {}
            for warning in self.warnings():
                log.warning("%s", warning)
