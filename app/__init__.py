"""Ebbnote, a memory for AI agents. The routes, the command and the settings are public; this package is not."""

__version__ = "0.1.0"
