"""Importing and exporting. The formats take a while to load, so each use case imports its own."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..api.replies import Imported
from ..domain import lines
from ..domain.filters import EVERY_NOTE
from . import OpenMemory
from .conversations import current

if TYPE_CHECKING:
    from ..formats.folders import File


def import_file(memory: OpenMemory, data: bytes, *, name: str = "", **options: Any) -> Imported:
    """Add the notes and conversations in a file: an export, or a file from another tool."""
    from ..formats.folders import in_memory

    return import_files(memory, [in_memory(data, name)], **options)


def import_files(memory: OpenMemory, sources: Iterable["Path | File"], **options: Any) -> Imported:
    from .import_commit import NotebookImporter

    return NotebookImporter(memory, **options).run(sources)


def export(memory: OpenMemory, format: str = "json", conversations: bool = True) -> Iterator[bytes]:
    """Download the whole notebook, archived notes too.

    It comes in pieces. A store that cannot be read fails now, before a reply has begun.
    """
    from ..formats.markdown_export import markdown

    memory.catch_up()
    settings = memory.notebook.settings()
    notes = memory.notebook.scan(EVERY_NOTE)
    if format == "markdown":
        pieces = markdown(notes, settings)
    else:
        pieces = lines.document(map(lines.to_line, notes), settings)
        if conversations and memory.sees_conversations:
            pieces = _with_conversations(memory, pieces)
    return chain([next(pieces)], pieces)


def _with_conversations(memory: OpenMemory, document: Iterator[bytes]) -> Iterator[bytes]:
    """An export of the notes, with the lists `forgotten` and `conversations` added unless they are empty."""
    conversations = current(memory)
    with conversations.reading() as reader:
        reader.counts()  # a damaged file fails the export before it has begun
    last = next(document)
    for piece in document:
        yield last
        last = piece
    yield last.removesuffix(lines.TAIL)
    for name, records in (("forgotten", conversations.forgettings()), ("conversations", conversations.parts())):
        encoded = map(msgspec.json.encode, records)
        if first := next(encoded, None):
            yield f'], "{name}": [\n'.encode() + first
            yield from (b",\n" + record for record in encoded)
            yield b"\n"
    yield lines.TAIL
