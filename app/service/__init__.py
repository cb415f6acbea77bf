"""The use cases. Each is a function of a Memory and checked fields, and returns the route's reply."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from ..config import Settings
from ..distill import Distiller
from ..domain.times import Clock
from ..embedding.model import Model
from ..store import Notebook, Store
from .backfill import Backfill, fill


class Service:
    """The collaborators, built once."""

    def __init__(self, settings: Settings, store: Store, model: Model, distiller: Distiller, clock: Clock) -> None:
        self.settings, self.store, self.model, self.distiller, self.clock = settings, store, model, distiller, clock
        self.backfill = Backfill(store, model)

    def open(self, notebook: str) -> "Memory":
        return Memory(self, notebook)

    def close(self) -> None:
        self.backfill.close()
        self.store.close()


@dataclass(frozen=True)
class Memory:
    """One open notebook, with the store, model and clock that it uses."""

    service: Service
    name: str

    @property
    def notebook(self) -> Notebook:
        return self.service.store.notebook(self.name)

    @property
    def settings(self) -> Settings:
        return self.service.settings

    def now(self) -> datetime:
        return self.service.clock()

    def backfill_later(self) -> None:
        """Have missing vectors made in the background, if this process runs long enough to have a background."""
        self.service.backfill.request(self.name)

    def backfill_now(self, progress: Callable[[int, int], None] | None = None) -> list[str]:
        """Make the missing vectors, telling `progress` how many are done and of how many. Return warnings."""
        model = self.service.model
        total = self.notebook.count_pending() if model.name else 0
        embedder = model.get(however_long=True) if total else None
        if embedder is None:
            return [model.problem] if total and model.problem else []
        for done in fill(self.service.store, self.name, embedder):
            if progress:
                progress(min(done, total), total)
        return []
