"""Masking an import's conversations. It takes as long as storing them, so a long history uses a second core."""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from functools import cached_property
from multiprocessing import get_context, parent_process

from ..domain.errors import Unavailable
from ..domain.exchange import ConversationPart
from ..formats.exchanges import KEPT_OUT
from ..formats.report import Tallies
from ..language.keepable import keepable_part

_CUT = "Cut {exchange} to 4,000 characters of prompt and of reply"
_WORTH_A_PROCESS = 700_000  # characters. Masking them takes about as long as starting one.


class Masker(ExitStack):
    """Only the command may start a process, since the new one imports the main module of the program again."""

    def __init__(self, tallies: Tallies, reports_cuts: bool, may_start_process: bool) -> None:
        super().__init__()
        self._tallies, self._reports_cuts, self._may_start_process = tallies, reports_cuts, may_start_process
        self._characters = 0

    def masked(self, parts: Sequence[ConversationPart]) -> Iterator[ConversationPart]:
        """What may be kept of each, in order."""
        self._characters += sum(len(said.prompt) + len(said.reply) for part in parts for said in part.exchanges)
        try:
            if self._may_start_process and self._characters > _WORTH_A_PROCESS and self._pool:
                results = self._pool.map(keepable_part, parts)
            else:  # all at once, and so before the caller takes the store's lock
                results = iter(list(map(keepable_part, parts)))
            for kept in results:
                self._tallies.add(KEPT_OUT, count=kept.left_out)
                if self._reports_cuts:
                    self._tallies.add(_CUT, count=kept.cut)
                yield kept.part
        except BrokenExecutor:
            raise Unavailable("The import's second process was ended. Run it again to import the rest.") from None

    @cached_property
    def _pool(self) -> Executor | None:
        with suppress(OSError, NotImplementedError):  # some containers have no semaphores
            return self.enter_context(ProcessPoolExecutor(1, get_context("spawn"), _end_with_parent))
        return None


def _end_with_parent() -> None:
    """Ctrl-C is the parent's to handle. If the parent is killed, nothing else would end this process."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
