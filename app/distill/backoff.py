"""When to pause calls to a failing provider, so that notes do not each wait for its timeout. Time is an argument."""

import math
import threading

from .failure import Failure, Outage

_MOST_FAILURES = 3  # notes in a row
_FIRST_PAUSE = 30.0
_LONGEST_PAUSE = 600.0


class Backoff:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._pause = _FIRST_PAUSE
        self._until = -math.inf
        self._trial_until = -math.inf
        self._reason = ""

    def admit(self, now: float, deadline: float) -> None:
        """Raise Failure during a pause. After one, admit a single trial, which has until `deadline` to report."""
        with self._lock:
            until = max(self._until, self._trial_until)
            if now < until:
                raise Failure(f"calls are paused for {math.ceil(until - now)} s more, since {self._reason}")
            if self._failures >= _MOST_FAILURES:
                self._trial_until = deadline

    def served(self) -> None:
        with self._lock:
            self._failures, self._pause, self._trial_until = 0, _FIRST_PAUSE, -math.inf

    def failed(self, outage: Outage, now: float) -> None:
        with self._lock:
            self._failures += 1
            self._trial_until = -math.inf
            # Never the provider's words: they may quote this note, and the next caller may be someone else.
            self._reason = outage.reason
            # Calls that were in flight together fail together, and must not each double the pause.
            if self._failures >= _MOST_FAILURES and now >= self._until:
                self._until = now + self._pause
                self._pause = min(self._pause * 2, _LONGEST_PAUSE)
            self._until = max(self._until, now + min(outage.wait, _LONGEST_PAUSE))
