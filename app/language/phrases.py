"""Whether a text mentions a word or a phrase: as whole words in any case, and with or without accents."""

from collections.abc import Iterator

from .words import fold, without_symbols, words


def holds_phrase(phrase: list[str], *texts: str) -> bool:
    """`phrase` is as `words` gives it."""
    plain = map(without_symbols, texts)
    return any(phrase[0] in fold(text) and tuple(phrase) in phrases(text, len(phrase)) for text in plain)


def phrases(text: str, length: int) -> Iterator[tuple[str, ...]]:
    """Each run of so many words."""
    said = words(text)
    return (tuple(said[start : start + length]) for start in range(len(said) - length + 1))
