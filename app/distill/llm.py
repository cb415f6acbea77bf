"""The distiller that asks an OpenAI-compatible endpoint, and falls back on the built-in one."""

import json
import logging
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import TypeVar

from ..config import LlmSettings
from ..domain.unicode import truncated
from ..domain.warnings import CodedWarning
from ..language.privacy import is_off_the_record, without_private
from ..language.secrets import without_secrets
from . import BadRequest, Distilled, LlmFailure, Unusable, distill_builtin
from .checks import checked
from .prompt import Prompt, excerpt, note_prompt, read_draft
from .request import instead_of_refused, parameters, post

log = logging.getLogger(__name__)
T = TypeVar("T")

_RETRY_DELAYS = (0.25, 0.75)
_MOST_FAILURES = 3  # notes in a row, before a pause
_FIRST_PAUSE, _LONGEST_PAUSE = 30.0, 600.0
_LONGEST_QUOTE = 160
_KEY_PIECE = 4  # providers show a masked key by its last four characters


class Backoff:
    """Pauses calls to a failing provider, so that notes do not each wait for its timeout."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures, self._pause = 0, _FIRST_PAUSE
        self._until, self._reason = -math.inf, ""

    def admit(self, now: float) -> None:
        if now < self._until:
            raise LlmFailure(f"calls are paused for {math.ceil(self._until - now)} s more, since {self._reason}")

    def served(self) -> None:
        with self._lock:
            self._failures, self._pause = 0, _FIRST_PAUSE

    def failed(self, failure: LlmFailure, now: float) -> None:
        with self._lock:
            self._failures += 1
            # Never the provider's words: they may quote this note, and the next caller may be someone else.
            self._reason = failure.reason
            # Calls that were in flight together fail together, and must not each double the pause.
            if self._failures >= _MOST_FAILURES and now >= self._until:
                self._until = now + self._pause
                self._pause = min(self._pause * 2, _LONGEST_PAUSE)
            self._until = max(self._until, now + min(failure.wait, _LONGEST_PAUSE))


class LlmDistiller:
    def __init__(self, settings: LlmSettings, *, slots: int) -> None:
        """At most `slots` callers wait for the LLM at once. Keep it below the number of the server's threads."""
        self._settings = settings
        self._extra = dict(settings.extra)  # it gains a null for each parameter that the provider refuses
        self._slots = threading.BoundedSemaphore(slots)
        self._backoff = Backoff()
        self.usage = Counter(calls=0, failures=0, tokens=0)  # since this process started
        self._counting = threading.Lock()

    def distill(self, text: str, today: date | None = None) -> Distilled:
        """Never fails: it falls back, and warns. `today` is the day on which the text was written."""
        masked = without_secrets(without_private(text))
        if is_off_the_record(text) or not masked.strip():
            return distill_builtin(text)
        shown = excerpt(masked)
        try:
            result = self.ask(note_prompt(shown, today), lambda content: checked(read_draft(content), shown, today))
        except LlmFailure as failure:
            warning = CodedWarning("no_llm", f"The text was kept as written, without the LLM: {self.explain(failure)}")
            return replace(distill_builtin(text), warnings=(warning,))
        if result.text == shown or masked != text:
            result = replace(result, text=text)
        if len(shown) == len(masked):
            return result
        kept = "as the note" if result.text == text else "as the note's original"
        cut = f"The LLM read only the first {len(shown):,} characters. The whole text is kept {kept}."
        return replace(result, warnings=(*result.warnings, cut))

    def ask(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        """What `read` makes of the model's reply. Raises only LlmFailure, and within the timeout."""
        self._backoff.admit(time.monotonic())
        if not self._slots.acquire(blocking=False):
            raise LlmFailure("it is busy with other notes")
        try:
            self._count(calls=1)
            content = self._complete(prompt)
            self._backoff.served()
            return read(content)
        except Exception as error:
            # Even a bug of ours must not lose the note. Its message could hold the text, so only its type is shown.
            failure = error if isinstance(error, LlmFailure) else LlmFailure(f"the call raised {type(error).__name__}")
            self._count(failures=1)
            log.warning("The LLM gave no note: %s.", failure.reason)
            if isinstance(failure, Unusable):
                self._backoff.served()
            else:
                self._backoff.failed(failure, time.monotonic())
            raise failure from None
        finally:
            self._slots.release()

    def explain(self, failure: LlmFailure) -> str:
        """The reason and a short, printable quote, without any word that holds the key or a piece of it."""
        key = self._settings.key or ""
        pieces = {key[start : start + 2 * _KEY_PIECE] for start in range(len(key) - 2 * _KEY_PIECE + 1)}
        pieces |= {key[-_KEY_PIECE:]} - {""}
        quote = failure.quote[: 10 * _LONGEST_QUOTE]
        printable = "".join(letter if letter.isprintable() else " " for letter in quote)
        line = " ".join("[key]" if any(piece in word for piece in pieces) else word for word in printable.split())
        line = truncated(line, _LONGEST_QUOTE)
        return f'{failure.reason}. The provider said: "{line}"' if line else f"{failure.reason}."

    def _complete(self, prompt: Prompt) -> str:
        """Each further try uses up a delay or a parameter, so the loop ends."""
        settings = self._settings
        deadline = time.monotonic() + settings.timeout
        delays = [delay * random.uniform(0.75, 1.25) for delay in _RETRY_DELAYS]
        changes: dict[str, object] = {}
        while True:
            sent = parameters(self._extra | changes, prompt.schema)
            body = json.dumps({**sent, "model": settings.model, "messages": prompt.messages})
            try:
                completion = post(settings.url, settings.key, body.encode(), deadline)
                self._count(tokens=completion.tokens)
                content = completion.content()
                break
            except BadRequest as refusal:
                if not (change := instead_of_refused(sent, refusal.quote)):
                    raise
                changes |= change
            except LlmFailure as failure:
                wait = max(failure.wait, delays.pop(0)) if failure.retry and delays else math.inf
                if time.monotonic() + wait >= deadline:
                    raise
                time.sleep(wait)
        # Remembered only once it has worked: a complaint may name a parameter merely by quoting the note.
        if changes:
            self._extra = self._extra | changes
            log.warning("The LLM refuses %s; asking without.", ", ".join(name for name in changes if name not in sent))
        return content

    def _count(self, **amounts: int) -> None:
        with self._counting:
            self.usage.update(amounts)
