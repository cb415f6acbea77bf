"""Whole notebooks: counting, listing and erasing them."""

from .. import __version__
from ..api.replies import Deleted, LlmUsage, NotebookCount, Notebooks, Stats
from ..api.schemas import notebook_name
from ..domain.errors import Damaged
from ..user import prompt_queue
from . import OpenMemory
from .conversations import current


def stats(memory: OpenMemory) -> Stats:
    """Count the notes and conversations, and name the store and the model."""
    service = memory.service
    count = memory.notebook.count()
    pending = service.backfill.count(memory.name)
    conversations, exchanges, warnings = 0, 0, []
    try:
        if memory.sees_conversations:
            with current(memory).reading() as reader:
                conversations, exchanges = reader.counts()
            pending += service.backfill.pending_exchanges(memory.name)
    except Damaged as error:
        warnings.append(str(error))
    if pending:
        memory.backfill_later()
    return Stats(
        notes=count.live,
        archived=count.archived,
        pending=pending,
        conversations=conversations,
        exchanges=exchanges,
        warnings=warnings,
        store=service.store.kind,
        embeddings=service.model.name if service.model.get() else None,
        llm=LlmUsage(**service.llm.usage) if service.llm else LlmUsage(0, 0, 0),
        version=__version__,
    )


def list_notebooks(memory: OpenMemory) -> Notebooks:
    """List the notebooks. Owner only."""
    store = memory.service.store
    listed = {name: NotebookCount(name, count) for name, count in store.notebooks().items()}
    if memory.sees_conversations:
        for name, count in store.conversation_counts().items():
            listed.setdefault(name, NotebookCount(name, 0)).conversations = count
    unreadable = [one.name for one in listed.values() if one.notes is None]
    warnings = [f"The notebook {name} cannot be read. Run `ebbnote doctor --notebook '{name}'`." for name in unreadable]
    return Notebooks([listed[name] for name in sorted(listed)], warnings)


def delete_notebook(memory: OpenMemory, name: str) -> Deleted:
    """Erase a whole notebook for good. Owner only."""
    store = memory.service.store
    prompt_queue.clear(notebook_name(name))
    store.conversations(name).delete()
    return Deleted(store.delete(name))
