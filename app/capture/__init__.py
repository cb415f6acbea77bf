"""A conversation in; what the user said that will matter later, out."""

from typing import Literal, NamedTuple


class Fact(NamedTuple):
    text: str
    original: str | None  # the user's own words, where an LLM reworded them
    is_about_work: bool  # if so, it is kept to the project in which it was said


class Extracted(NamedTuple):
    facts: list[Fact]
    distiller: Literal["llm", "builtin"]
    warnings: list[str]
    unsure: list[str]  # the user's sentences that may be worth keeping, and gave no fact
