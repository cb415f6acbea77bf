"""A notebook's own settings."""

from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from ..domain.curve import NotebookSettings
from . import OpenMemory
from .conversations import current, require_access


def get_settings(memory: OpenMemory) -> NotebookSettings:
    """Get the notebook's settings."""
    return memory.notebook_settings()


def change_settings(memory: OpenMemory, **given: Any) -> NotebookSettings:
    """Set the notebook's curve, its zone, or how long conversations are kept."""
    if "conversation_days" in given:
        require_access(memory)
    if "tz" in given:
        given["tz"] = str(given["tz"])
    with memory.notebook.transaction() as changes:
        new = replace(memory.notebook_settings(changes), **given)
        if given:
            changes.put_settings(new)
    if given.get("conversation_days"):
        current(memory, delay=timedelta(0))
    return new
