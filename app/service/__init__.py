"""The use cases. Each is a function of an OpenMemory and checked fields, and returns the route's reply."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import TYPE_CHECKING

from ..config import DEFAULT_NOTEBOOK, Settings
from ..domain.curve import AsOf, NotebookSettings
from ..domain.times import Clock, moment_of
from ..domain.warnings import CodedWarning
from ..embedding.model import Model
from ..store import Notebook, Reader, Store
from ..store.conversations import Conversations
from .backfill import Backfill

if TYPE_CHECKING:
    from ..distill.llm import LlmDistiller

_UNREAD = CodedWarning(
    "pending", "Some notes have yet to be read for their kind and day, so a plan or a doubt may be missing."
)


class Service:
    """The collaborators, built once."""

    def __init__(
        self, settings: Settings, store: Store, model: Model, llm: "LlmDistiller | None", clock: Clock
    ) -> None:
        self.settings, self.store, self.model, self.llm, self.clock = settings, store, model, llm, clock
        self.backfill = Backfill(store, model, clock)

    def open(self, notebook: str, *, sees_conversations: bool = True) -> "OpenMemory":
        return OpenMemory(self, notebook, sees_conversations)

    def close(self) -> None:
        self.backfill.close()
        self.store.close()


@dataclass(frozen=True)
class OpenMemory:
    """One open notebook, with the store, model and clock that it uses."""

    service: Service
    name: str
    sees_conversations: bool = True  # false for a caller whose access was given for notes

    @property
    def notebook(self) -> Notebook:
        return self.service.store.notebook(self.name)

    @property
    def conversations(self) -> Conversations:
        return self.service.store.conversations(self.name)

    @property
    def settings(self) -> Settings:
        return self.service.settings

    def notebook_settings(self, reader: Reader | None = None) -> NotebookSettings:
        """The notebook's settings or, if it does not exist yet, those that it will begin with."""
        return (reader or self.notebook).settings() or NotebookSettings(self.settings.new_curve)

    def now(self) -> datetime:
        return self.service.clock()

    def as_of(self, now: date | None = None, tz: tzinfo | None = None, stored: NotebookSettings | None = None) -> AsOf:
        """The present and the notebook's own zone, unless the caller names others. `stored` spares a read."""
        present = AsOf.of(stored or self.notebook_settings(), self.now(), tz)
        return AsOf(moment_of(now, present.zone), present.curve, present.zone) if now else present

    def warn_if_missing(self) -> list[str]:
        """The warning for an empty result, which looks the same from a mistyped notebook as from the right one."""
        if self.notebook.settings():
            return []
        # The default name cannot be mistyped, so it gets no sentence. Hooks learn from the code that it was deleted.
        if self.name == DEFAULT_NOTEBOOK:
            return [CodedWarning("no_notebook", "")]
        advice = "Check the name: a notebook begins with its first note."
        return [CodedWarning("no_notebook", f"There is no notebook named {self.name}. {advice}")]

    def backfill_later(self) -> None:
        self.service.backfill.request(self.name)

    def catch_up(self) -> list[str]:
        """Give waiting notes their kinds, days and doubts. Return a warning if some still lack them."""
        return [_UNREAD] if self.service.backfill.catch_up(self.name) else []
