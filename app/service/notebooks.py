"""Whole notebooks: counting, listing and erasing them."""

from dataclasses import asdict

from .. import __version__
from ..api.replies import Deleted, LlmUsage, NotebookCount, Notebooks, Stats
from ..api.schemas import notebook_name
from . import OpenMemory


def stats(memory: OpenMemory) -> Stats:
    service = memory.service
    count = memory.notebook.count()
    pending = service.backfill.count(memory.name)
    if pending:
        memory.backfill_later()
    return Stats(
        notes=count.live,
        archived=count.archived,
        pending=pending,
        store=service.store.kind,
        embeddings=service.model.name if service.model.get() else None,
        llm=LlmUsage(**asdict(service.distiller.usage())),
        version=__version__,
    )


def list_notebooks(memory: OpenMemory) -> Notebooks:
    counts = memory.service.store.notebooks()
    unreadable = [name for name, count in counts.items() if count is None]
    warnings = [f"The notebook {name} cannot be read. Run `ebbnote doctor --notebook '{name}'`." for name in unreadable]
    return Notebooks([NotebookCount(name, count) for name, count in counts.items()], warnings)


def delete_notebook(memory: OpenMemory, name: str) -> Deleted:
    return Deleted(memory.service.store.delete(notebook_name(name)))
