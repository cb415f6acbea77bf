"""Raw text in; a note, three tags and a score out."""

from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Distilled:
    text: str
    tags: tuple[str, ...]
    score: float
    distiller: Literal["llm", "builtin", "none"]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Usage:
    """What this process has asked of the LLM since it started."""

    calls: int = 0
    failures: int = 0
    tokens: int = 0


class Distiller(Protocol):
    def distill(self, text: str) -> Distilled:
        """Never fails: a distiller that cannot do its best falls back, and says why in the warnings."""

    def usage(self) -> Usage: ...
