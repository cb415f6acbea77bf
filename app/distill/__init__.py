"""Raw text in; a note, three tags and a score out."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from ..language.importance import importance
from ..language.keywords import keywords


@dataclass(frozen=True)
class Distilled:
    text: str
    tags: tuple[str, ...]
    score: float
    distiller: Literal["llm", "builtin", "none"]
    warnings: tuple[str, ...] = ()
    kind: str | None = None  # only an LLM gives the kind and the days
    about: date | None = None
    ends: date | None = None


def distill_builtin(text: str) -> Distilled:
    """With no LLM: it keeps the wording, tags it with key words and scores it by plain cues."""
    return Distilled(text, keywords(text), importance(text), "builtin")


@dataclass(eq=False)
class LlmFailure(Exception):
    """Why the LLM gave no note."""

    reason: str  # in our own words, and so safe to log or to show to anyone
    quote: str = ""  # in the provider's, which may hold the key or the note's text
    retry: bool = False  # whether the same request may work in a moment
    wait: float = 0.0  # seconds that the provider asks us to wait


class Unusable(LlmFailure):
    """The provider works, but its reply for this text is of no use."""


class BadRequest(LlmFailure):
    """The provider objects to something in the request, which may be a parameter that we can do without."""
