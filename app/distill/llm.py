"""The distiller that asks an OpenAI-compatible endpoint, and falls back on the built-in one."""

import json
import logging
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import TypeVar

from ..config import LlmSettings
from ..domain.warnings import CodedWarning
from ..language.secrets import without_secrets
from . import Distilled, Usage
from .backoff import Backoff
from .builtin import BuiltinDistiller
from .checks import checked
from .completion import Completion
from .failure import BadRequest, Failure, Outage
from .parameters import adapted, first_parameters
from .prompt import Prompt, excerpt, note_prompt
from .reply import read_draft
from .transport import post

log = logging.getLogger(__name__)
T = TypeVar("T")

_RETRY_DELAYS = (0.25, 0.75)


class LlmDistiller:
    def __init__(self, settings: LlmSettings, *, slots: int) -> None:
        """At most `slots` callers wait for the LLM at once. Keep it below the number of the server's threads."""
        self._settings = settings
        self._refusals: list[str] = []  # the provider's complaints about parameters, which shape every later request
        self._slots = threading.BoundedSemaphore(slots)
        self._backoff = Backoff()
        self._usage: Counter[str] = Counter()
        self._counting = threading.Lock()

    def distill(self, text: str, today: date | None = None) -> Distilled:
        masked = without_secrets(text)
        shown = excerpt(masked)
        try:
            result = self.ask(note_prompt(shown, today), lambda content: checked(read_draft(content), shown, today))
        except Failure as failure:
            warning = CodedWarning("no_llm", f"The text was kept as written, without the LLM: {self.explain(failure)}")
            return replace(BuiltinDistiller().distill(text), warnings=(warning,))
        if result.text == shown or masked != text:
            result = replace(result, text=text)
        if len(shown) == len(masked):
            return result
        kept = "as the note" if result.text == text else "as the note's original"
        cut = f"The LLM read only the first {len(shown):,} characters. The whole text is kept {kept}."
        return replace(result, warnings=(*result.warnings, cut))

    def usage(self) -> Usage:
        with self._counting:
            return Usage(**self._usage)

    def ask(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        """What `read` makes of the model's reply. Raises only Failure, and within the timeout."""
        if not self._slots.acquire(blocking=False):
            raise Failure("it is busy with other notes")
        try:
            now = time.monotonic()
            self._backoff.admit(now, now + self._settings.timeout)
            return self._call(prompt, read, now + self._settings.timeout)
        finally:
            self._slots.release()

    def explain(self, failure: Failure) -> str:
        return failure.explanation(self._settings.key or "")

    def _call(self, prompt: Prompt, read: Callable[[str], T], deadline: float) -> T:
        self._count(calls=1)
        try:
            result = read(self._complete_with_retries(prompt, deadline))
        except Exception as error:
            # Even a bug of ours must not lose the note. Its message could hold the text, so only its type is shown.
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

    def _complete_with_retries(self, prompt: Prompt, deadline: float) -> str:
        for delay in _RETRY_DELAYS:
            try:
                return self._complete(prompt, deadline)
            except Failure as failure:
                wait = max(failure.wait, delay * random.uniform(0.75, 1.25))
                if not failure.retry or time.monotonic() + wait >= deadline:
                    raise
                time.sleep(wait)
        return self._complete(prompt, deadline)

    def _complete(self, prompt: Prompt, deadline: float) -> str:
        """Each refusal removes a parameter, so the loop ends."""
        settings, refusals = self._settings, self._refusals
        first = parameters = adapted(first_parameters(settings.extra, prompt.schema), refusals)
        while True:
            body = json.dumps({**parameters, "model": settings.model, "messages": prompt.messages})
            completion = Completion(post(settings.url, settings.key, body.encode(), deadline))
            self._count(tokens=completion.tokens)
            try:
                content = completion.content()
            except BadRequest as refusal:
                if (fewer := adapted(parameters, [refusal.quote])) == parameters:
                    raise
                parameters, refusals = fewer, [*refusals, refusal.quote]
                continue
            # Remembered only once it has worked: a complaint may name a parameter merely by quoting the note.
            if parameters is not first:
                self._refusals = refusals
                log.warning("The LLM refuses %s; asking without.", ", ".join(sorted(first.keys() - parameters.keys())))
            return content

    def _count(self, **amounts: int) -> None:
        with self._counting:
            self._usage.update(amounts)
