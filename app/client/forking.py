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

_STARTING_THREADS = ("model", "warm")
_PATIENCE = 15.0  # seconds. Only a first download of the model takes longer.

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
                    run_background(caller.memory.service, caller.memory.name)
            return self._caller

    def let_go(self) -> None:
        if isinstance(caller := self._caller, Local):
            self._caller = None
            self.close()
            caller.memory.service.model.unload()


def _before_fork() -> None:
    _opening.acquire()
    for thread in threading.enumerate():
        if thread.name in _STARTING_THREADS:  # they import modules, and each import holds a lock
            thread.join(_PATIENCE)
    for caller in list(_callers):
        caller.let_go()


os.register_at_fork(before=_before_fork, after_in_parent=_opening.release, after_in_child=_opening.release)
