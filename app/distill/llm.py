"""The distiller that asks an OpenAI-compatible endpoint, and falls back on the built-in one."""

import json
import logging
import random
import threading
import time
from dataclasses import replace

from ..config import LlmSettings
from . import Distilled, Usage
from .backoff import Backoff
from .builtin import BuiltinDistiller
from .checks import checked
from .completion import Completion
from .failure import BadRequest, Failure, Outage, Unusable
from .parameters import adapted, first_parameters
from .prompt import excerpt, messages
from .reply import read_draft
from .transport import Endpoint

log = logging.getLogger(__name__)

_RETRY_DELAYS = (0.25, 0.75)
_LONGEST_QUOTE = 160
_KEY_PIECE = 4  # providers show a masked key by its last four characters


class LlmDistiller:
    def __init__(self, settings: LlmSettings, *, slots: int) -> None:
        """At most `slots` callers wait for the LLM at once. Keep it below the number of the server's threads."""
        self._settings = settings
        self._endpoint = Endpoint(settings.url, settings.key)
        self._parameters = first_parameters(settings.extra)
        self._slots = threading.BoundedSemaphore(slots)
        self._backoff = Backoff()
        self._usage = Usage()
        self._counting = threading.Lock()

    def distill(self, text: str) -> Distilled:
        if not self._slots.acquire(blocking=False):
            return self._fall_back(text, Failure("it is busy with other notes"))
        try:
            now = time.monotonic()
            deadline = now + self._settings.timeout
            self._backoff.admit(now, deadline)
            return self._call(text, deadline)
        except Failure as failure:
            return self._fall_back(text, failure)
        finally:
            self._slots.release()

    def usage(self) -> Usage:
        return self._usage

    def _call(self, text: str, deadline: float) -> Distilled:
        """Ask for one note, and account for how it went."""
        self._count(calls=1)
        try:
            result = self._ask(text, deadline)
        except Exception as error:
            # Even a fault of ours must not cost the note. Its message could hold the text, so only its type is told.
            failure = error if isinstance(error, Failure) else Outage(f"the call raised {type(error).__name__}")
            self._count(failures=1)
            log.warning("The LLM gave no note: %s.", failure.reason)
            if isinstance(failure, Outage):
                self._backoff.failed(failure, time.monotonic())
            else:
                self._backoff.served()
            raise failure from None
        self._backoff.served()
        return result

    def _ask(self, text: str, deadline: float) -> Distilled:
        shown = excerpt(text)
        result = checked(read_draft(self._complete_with_retries(shown, deadline)), shown)
        if result.text == shown:
            result = replace(result, text=text)
        if len(shown) == len(text):
            return result
        kept = "as the note" if result.text == text else "as the note's original"
        warning = f"The LLM read only the first {len(shown):,} characters. The whole text is kept {kept}."
        return replace(result, warnings=(warning,))

    def _complete_with_retries(self, text: str, deadline: float) -> str:
        for delay in _RETRY_DELAYS:
            try:
                return self._complete(text, deadline)
            except (Outage, Unusable) as failure:
                wait = max(failure.wait, delay * random.uniform(0.75, 1.25))
                if not failure.passing or time.monotonic() + wait >= deadline:
                    raise
                time.sleep(wait)
        return self._complete(text, deadline)

    def _complete(self, text: str, deadline: float) -> str:
        """Each refusal costs the request a parameter, so the loop ends."""
        first = parameters = self._parameters
        while True:
            body = {**parameters, "model": self._settings.model, "messages": messages(text)}
            response = self._endpoint.post(json.dumps(body).encode(), deadline)
            completion = Completion(response)
            self._count(tokens=completion.tokens)
            try:
                content = completion.content()
            except BadRequest as refusal:
                fewer = adapted(parameters, refusal.quote)
                if fewer is None:
                    raise
                parameters = fewer
                continue
            # Remembered only once it has worked: a complaint may name a parameter merely by quoting the note.
            if parameters is not first:
                self._parameters = parameters
                log.warning("The LLM refuses %s; asking without.", ", ".join(sorted(first.keys() - parameters.keys())))
            return content

    def _count(self, *, calls: int = 0, failures: int = 0, tokens: int = 0) -> None:
        with self._counting:
            old = self._usage
            self._usage = Usage(old.calls + calls, old.failures + failures, old.tokens + tokens)

    def _fall_back(self, text: str, failure: Failure) -> Distilled:
        warning = f"The text was kept as written, without the LLM: {failure.reason}."
        if quote := _showable(failure.quote, self._settings.key or ""):
            warning += f' The provider said: "{quote}"'
        return replace(BuiltinDistiller().distill(text), warnings=(warning,))


def _showable(quote: str, key: str) -> str:
    """One short, printable line, without any word that holds the key, a long piece of it, or its masked form."""
    pieces = {key[start : start + 2 * _KEY_PIECE] for start in range(len(key) - 2 * _KEY_PIECE + 1)}
    if key:
        pieces.add(key[-_KEY_PIECE:])
    printable = "".join(letter if letter.isprintable() else " " for letter in quote[: 10 * _LONGEST_QUOTE])
    line = " ".join("[key]" if any(piece in word for piece in pieces) else word for word in printable.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 1]}…"
