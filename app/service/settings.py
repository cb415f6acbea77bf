"""A notebook's own settings."""

from typing import Any

from msgspec.structs import replace

from ..domain.curve import NotebookSettings
from . import OpenMemory


def get_settings(memory: OpenMemory) -> NotebookSettings:
    return memory.notebook.settings() or NotebookSettings()


def change_settings(memory: OpenMemory, **given: Any) -> NotebookSettings:
    if "tz" in given:
        given["tz"] = str(given["tz"])
    with memory.notebook.transaction() as changes:
        new = replace(changes.settings() or NotebookSettings(), **given)
        if given:
            changes.put_settings(new)
    return new
