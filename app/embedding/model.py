"""The embedding model as the service sees it: off, loading, ready, or down and worth another try.

`python -m ebbnote.embedding.model` gets the default one ready ahead of time.
"""

from __future__ import annotations

import gc
import logging
import sys
import threading
import time
from typing import TYPE_CHECKING

from .. import heap
from ..config import DEFAULT_MODEL
from ..domain.warnings import CodedWarning
from . import download

if TYPE_CHECKING:
    from .embedder import Embedder

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 600.0  # seconds between tries
# A request waits this long into a load. Loading takes under a second, but ten on a tenth of a core; a first
# download may take minutes, and notes are found by their words meanwhile.
_PATIENCE = 15.0


class Model:
    def __init__(self, name: str | None) -> None:
        self.name = name
        self.is_default = (name or "").partition("@")[0] == DEFAULT_MODEL  # the fitted rules read only its vectors
        self.key = download.model_key(name) if name else None
        self._embedder: Embedder | None = None
        self._failure: str | None = None
        self._starting = threading.Lock()
        self._loader: threading.Thread | None = None
        self._started = self._next_try = 0.0
        self._pause = _FIRST_PAUSE

    @property
    def is_ready(self) -> bool:
        return self._embedder is not None

    @property
    def is_loading(self) -> bool:
        return self._loader is not None and self._loader.is_alive()

    @property
    def problem(self) -> str | None:
        """A warning for a caller who had to do without the model, unless that is what the owner chose."""
        if self.name is None:
            return None
        cause = f"cannot load ({self._failure})" if self._failure else "is still loading"
        effect = "so notes are found by their words until it has loaded"
        return CodedWarning("no_model", f"The embedding model {self.name} {cause}, {effect}.")

    def start(self) -> None:
        """Begin to load, unless it is loaded or loading, or failed a moment ago."""
        with self._starting:
            is_due = time.monotonic() >= self._next_try
            if self.name and is_due and not (self.is_ready or self.is_loading):
                self._started = time.monotonic()
                self._loader = threading.Thread(target=self._load, args=[self.name], name="model", daemon=True)
                self._loader.start()

    def get(self, *, however_long: bool = False) -> Embedder | None:
        if embedder := self._embedder:
            return embedder
        self.start()
        # Once a load has failed, the next may well hang on the same cause, so requests no longer wait.
        if self._loader and (however_long or not self._failure):
            self._loader.join(None if however_long else max(0, self._started + _PATIENCE - time.monotonic()))
        return self._embedder

    def unload(self) -> None:
        """Give back the model's memory. Calls that are using it finish, and the next `get` loads it again."""
        self._embedder = None
        gc.collect()
        heap.release()

    def _load(self, name: str) -> None:
        try:
            files = download.find(name) or download.fetch(name)
            from .embedder import Embedder

            self._embedder = Embedder(files, is_default=self.is_default)
            self._failure, self._pause = None, _FIRST_PAUSE
        except Exception as error:  # whatever is wrong with the model, the service runs on words
            self._failure = str(error).strip().partition("\n")[0][:300] or type(error).__name__
            self._next_try = time.monotonic() + self._pause
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
            log.warning("%s", self.problem)


if __name__ == "__main__":
    sys.exit(Model(DEFAULT_MODEL).get(however_long=True) is None)
