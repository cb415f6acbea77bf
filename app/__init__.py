"""Ebbnote, a memory for AI agents. Of this package, only `Memory` and `Error` are public."""

import os
from typing import TYPE_CHECKING

from .domain.errors import EbbnoteError as Error

__all__ = ["Error", "Memory"]
__version__ = "0.3.0"

# Our matrices are tiny, and on a busy machine a pool of threads for them makes a search ten times slower. numpy reads
# this when it is first imported, which any of our modules may be the one to do.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

if TYPE_CHECKING:
    from .client.memory import Memory
else:

    def __getattr__(name: str) -> object:
        """Every command imports this package, and few need the class."""
        if name != "Memory":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .client.memory import Memory

        return Memory
