"""Why the LLM gave no note."""


class Failure(Exception):
    """`reason` is in our own words, and is safe to log or to show to anyone.

    `quote` is in the provider's, and may hold the key or the note's text.
    """

    def __init__(self, reason: str, *, quote: str = "", passing: bool = False, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.quote = quote
        self.passing = passing  # whether the same request may work in a moment
        self.wait = wait  # seconds for which the provider wants to be left alone


class Unusable(Failure):
    """The provider works, but made nothing of this text. The next text may fare better."""


class Outage(Failure):
    """The provider did not serve the request."""


class BadRequest(Outage):
    """The provider objects to something in the request, which may be a parameter that we can do without."""
