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
from ..domain.exchange import ConversationPart, Transcript
from ..formats.report import Tallies
from .keeping import KeptCounts, keepable_part

KEPT_OUT = "Left out {exchange}, off the record or forgotten"
_CUT = "Cut {exchange} to 4,000 characters of prompt and of reply"
_WORTH_A_PROCESS = 700_000  # characters. Masking them takes about as long as starting one.


class Masker(ExitStack):
    """Only the command may start a process, since the new one imports the main module of the program again."""

    def __init__(self, tallies: Tallies, reports_cuts: bool, may_start_process: bool) -> None:
        super().__init__()
        self._tallies, self._may_start_process, self._reports_cuts = tallies, may_start_process, reports_cuts
        self._characters = 0

    def parts(self, transcripts: Sequence[Transcript]) -> Iterator[ConversationPart]:
        """One for each transcript, in order."""
        self._characters += sum(len(message.text) for one in transcripts for message in one.messages)
        pool = self._pool if self._may_start_process and self._characters > _WORTH_A_PROCESS else None
        try:
            for part, counts in pool.map(_masked, transcripts) if pool else list(map(_masked, transcripts)):
                self._tallies.add(KEPT_OUT, count=counts.skipped)
                self._tallies.add(_CUT, count=counts.cut if self._reports_cuts else 0)
                yield part
        except BrokenExecutor:
            raise Unavailable("The import's second process was ended. Run it again to import the rest.") from None

    @cached_property
    def _pool(self) -> Executor | None:
        with suppress(OSError, NotImplementedError):  # some containers have no semaphores
            return self.enter_context(ProcessPoolExecutor(1, get_context("spawn"), _end_with_parent))
        return None


def _masked(transcript: Transcript) -> tuple[ConversationPart, KeptCounts]:
    counts = KeptCounts()
    return keepable_part(transcript, counts), counts


def _end_with_parent() -> None:
    """Ctrl-C is the parent's to handle. If the parent is killed, nothing else would end this process."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
