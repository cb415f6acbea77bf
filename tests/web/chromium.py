"""The browser that tests drive."""

import shutil

import pytest

# The headless shell has no interface of its own to draw, and takes under half the time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _PROGRAMS)), None)

needs_chromium = pytest.mark.skipif(
    not CHROMIUM, reason="Chromium is not on PATH (on Debian: apt install chromium-headless-shell)"
)
