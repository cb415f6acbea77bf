"""How an import names what it skipped or changed: briefly, however much of it there is."""

import json
from dataclasses import dataclass, field

from ..api.text import counted

_MAX_EXAMPLES = 5


@dataclass
class Tally:
    """How often something happened, with the first few examples."""

    sentence: str = ""
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, example: str) -> None:
        self.count += 1
        if len(self.examples) < _MAX_EXAMPLES:
            self.examples.append(example)

    def __str__(self) -> str:
        return ", ".join(self.examples) + (" and others" if self.count > len(self.examples) else "")


def warnings_of(noun: str, *tallies: Tally) -> list[str]:
    """The sentence of each that happened, with its count in the {}."""
    return [f"{tally.sentence.format(counted(tally.count, noun))}: {tally}." for tally in tallies if tally.count]


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough to show in a message."""
    text = json.dumps(value[:61] if isinstance(value, str) else value, ensure_ascii=False, default=str)
    if len(text) > 60:
        text = text[:58] + ('…"' if isinstance(value, str) else "…")
    return "".join(character if character.isprintable() else "\ufffd" for character in text)
