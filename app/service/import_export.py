"""Importing and exporting."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from ..api.replies import Imported
from ..api.text import counted
from ..domain import lines
from ..domain.filters import EVERY_NOTE
from . import Memory

if TYPE_CHECKING:  # the readers take a while to import, and only an import needs them
    from ..formats import Batch

_MAX_WARNINGS = 30


def import_file(memory: Memory, data: bytes, *, dry_run: bool = False, max_notes: int | None = None) -> Imported:
    from ..formats.encoding import to_utf8

    # Each form of a 16 MiB body is let go as soon as the next exists. A caller should keep no reference of its own.
    data = to_utf8(data)
    batch = read(memory, data, max_notes=max_notes)
    del data
    if batch.links:
        batch.warnings.append(
            f"This is an index: it links to {counted(len(batch.links), 'Markdown file')} whose content is not in it. "
            "Import those too, or give their folder to `ebbnote import`."
        )
    return import_batches(memory, {"": batch}, dry_run=dry_run)


def read(memory: Memory, data: bytes, *, name: str = "", max_notes: int | None = None) -> Batch:
    from ..formats import read_file

    return read_file(data, name=name, now=memory.now(), stability=memory.settings.stability, max_notes=max_notes)


def import_batches(memory: Memory, batches: Mapping[str, Batch], *, dry_run: bool = False) -> Imported:
    """Add the notes of several files, by the names to use in warnings, in one commit. This empties the batches."""
    from ..formats.merging import merge

    if dry_run:
        merged = merge(memory.notebook, batches.values())
        imported = len(merged.notes)
    else:
        with memory.notebook.transaction() as changes:
            merged = merge(changes, batches.values())
            imported = len(merged.notes)
            # Each note is let go as the store takes it: the largest import does not fit in memory twice.
            for batch in batches.values():
                batch.notes.clear()
            while merged.notes:
                changes.put(merged.notes.popleft())
        memory.backfill_later()
    of_files = [
        f"{name}: {warning}" if len(batches) > 1 else warning
        for name, batch in batches.items()
        for warning in batch.warnings
    ]
    return Imported(
        format=", ".join(dict.fromkeys(batch.format for batch in batches.values())),
        imported=imported,
        skipped=merged.skipped + sum(batch.skipped for batch in batches.values()),
        warnings=[*_capped(of_files), *merged.warnings],
    )


def _capped(warnings: Sequence[str]) -> list[str]:
    rest = len(warnings) - _MAX_WARNINGS
    more = f"{rest:,} more warnings are not shown. To see a file's own, try it alone in a dry run."
    return [*warnings[:_MAX_WARNINGS], more] if rest > 0 else list(warnings)


def export(memory: Memory, format: str = "json") -> Iterator[bytes]:
    """The whole notebook, in pieces. A store that cannot be read fails now, before a reply has begun."""
    from ..formats.markdown_export import markdown

    memory.catch_up()
    notes = memory.notebook.scan(EVERY_NOTE)
    pieces = (
        markdown(notes)
        if format == "markdown"
        else lines.document(map(lines.to_line, notes), memory.notebook.settings())
    )
    return chain([next(pieces)], pieces)
