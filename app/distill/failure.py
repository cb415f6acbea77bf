"""Why the LLM gave no note."""

_LONGEST_QUOTE = 160
_KEY_PIECE = 4  # providers show a masked key by its last four characters


class Failure(Exception):
    """`reason` is in our own words, and is safe to log or to show to anyone.

    `quote` is in the provider's, and may hold the key or the note's text.
    """

    def __init__(self, reason: str, *, quote: str = "", retry: bool = False, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.quote = quote
        self.retry = retry  # whether the same request may work in a moment
        self.wait = wait  # seconds that the provider asks us to wait

    def explanation(self, key: str) -> str:
        """The reason and a short, printable quote, without any word that holds the key or a piece of it."""
        pieces = {key[start : start + 2 * _KEY_PIECE] for start in range(len(key) - 2 * _KEY_PIECE + 1)}
        pieces |= {key[-_KEY_PIECE:]} - {""}
        printable = "".join(letter if letter.isprintable() else " " for letter in self.quote[: 10 * _LONGEST_QUOTE])
        line = " ".join("[key]" if any(piece in word for piece in pieces) else word for word in printable.split())
        line = line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 1]}…"
        return f'{self.reason}. The provider said: "{line}"' if line else f"{self.reason}."


class Unusable(Failure):
    """The provider works, but its reply for this text is of no use."""


class Outage(Failure):
    """The provider did not serve the request."""


class BadRequest(Outage):
    """The provider objects to something in the request, which may be a parameter that we can do without."""
