"""A notebook's own settings."""

from datetime import tzinfo

from msgspec.structs import replace

from ..domain.curve import Curve, NotebookSettings
from . import OpenMemory


def get_settings(memory: OpenMemory) -> NotebookSettings:
    return memory.notebook.settings() or NotebookSettings()


def change_settings(memory: OpenMemory, *, curve: Curve | None = None, tz: tzinfo | None = None) -> NotebookSettings:
    with memory.notebook.transaction() as changes:
        old = changes.settings() or NotebookSettings()
        new = replace(old, curve=curve or old.curve, tz=str(tz or old.tz))
        if curve or tz:
            changes.put_settings(new)
    return new
