"""How an import names what it skipped or changed: briefly, however much of it there is."""

import json
import re
from dataclasses import dataclass, field

from ..api.text import counted

_MOST_EXAMPLES = 5


@dataclass
class Tally:
    """How often something happened, with the first few examples."""

    sentence: str
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, example: str, count: int = 1) -> None:
        self.count += count
        if example and len(self.examples) < _MOST_EXAMPLES:
            self.examples.append(example)

    def as_total(self) -> str:
        """The count goes before the noun in the sentence's braces: "Skipped {note}"."""
        sentence = re.sub(r"\{(.*)\}", lambda noun: counted(self.count, noun[1]), self.sentence)
        return f"{sentence}: {self._listed()}." if self.examples else f"{sentence}."

    def as_first_and_rest(self) -> str:
        """The sentence tells of the first case, and the count is of those after it."""
        return f"{self.sentence} Likewise {self.count:,} more: {self._listed()}." if self.count else self.sentence

    def _listed(self) -> str:
        return ", ".join(self.examples) + (" and others" if self.count > len(self.examples) else "")


class Tallies(dict[str, Tally]):
    """A tally for each sentence, over a whole import."""

    skipped = 0

    def add(self, sentence: str, example: str = "", count: int = 1) -> None:
        if count:
            self.setdefault(sentence, Tally(sentence)).add(example, count)

    def skip(self, sentence: str, example: str = "", count: int = 1) -> None:
        self.add(sentence, example, count)
        self.skipped += count


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough to show in a message."""
    text = json.dumps(value[:61] if isinstance(value, str) else value, ensure_ascii=False, default=str)
    if len(text) > 60:
        text = text[:58] + ('…"' if isinstance(value, str) else "…")
    return text if text.isprintable() else "".join(each if each.isprintable() else "\ufffd" for each in text)
