"""Keeping a `Memory` usable on both sides of a fork().

A child has none of its parent's threads, so it would wait for ever on any lock that they held. So every notebook is
closed before a fork, and each process opens it again at its next call.
"""

import os
import threading
import weakref
from collections.abc import Callable

from ..bootstrap import run_background
from .callers import Caller, Local

_PATIENCE = 15.0  # seconds, for a notebook to load

_callers: "weakref.WeakSet[LibraryCaller]" = weakref.WeakSet()
_opening = threading.RLock()


class LibraryCaller:
    def __init__(self, open_caller: Callable[[], Caller]) -> None:
        self._open_caller = open_caller
        self._caller: Caller | None = None
        self.get()

    def get(self) -> Caller:
        with _opening:
            if self._caller is None:
                self._caller = caller = self._open_caller()
                self.close = weakref.finalize(self, caller.close)
                _callers.add(self)
                if isinstance(caller, Local):
                    self._loading = run_background(caller.memory.service, caller.name)
            return self._caller

    def let_go(self) -> None:
        """It waits for the notebook and the model to load, since those import modules, and an import holds a lock."""
        if isinstance(self._caller, Local):
            model = self._caller.memory.service.model
            self._caller = None
            self._loading.join(_PATIENCE)
            self.close()
            if model.is_loading:
                model.get()
            model.unload()


def _before_fork() -> None:
    _opening.acquire()
    for caller in list(_callers):
        caller.let_go()


os.register_at_fork(before=_before_fork, after_in_parent=_opening.release, after_in_child=_opening.release)
