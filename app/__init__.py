"""Ebbnote, a memory for AI agents. The routes, the command and the settings are public; this package is not."""

import os

__version__ = "0.1.0"

# Our matrices are tiny, and on a busy machine a pool of threads for them makes a search ten times slower. numpy reads
# this when it is first imported, which any of our modules may be the one to do.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
