"""Hooks that let a coding agent recall and capture by itself. docs/agents.md describes them."""
