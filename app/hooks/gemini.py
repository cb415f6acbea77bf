"""Gemini CLI's events hold more than the user typed and the model finally replied. These take the rest out."""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from .agents import AGENTS

_PLACEHOLDER = re.compile(r"(\{\{args\}\}|[!@]\{[^\n]*\})")
_TAIL = 2**18  # bytes of a transcript, which hold its last message


def as_command(prompt: str, folder: str) -> str | None:
    """The custom command that was expanded to this prompt, as it was typed."""
    for commands in (Path(folder, ".gemini/commands"), AGENTS["gemini"].folder() / "commands"):
        for path in commands.rglob("*.toml"):
            with suppress(OSError, ValueError, KeyError, AttributeError):
                template = tomllib.loads(path.read_text("utf-8-sig"))["prompt"].strip()
                name = "/" + ":".join(path.relative_to(commands).with_suffix("").parts)
                if (arguments := _arguments(prompt, template, name)) is not None:
                    return f"{name} {arguments}".strip()
    return None


def _arguments(prompt: str, template: str, name: str) -> str | None:
    """None unless the template's own text stands in the prompt, in order."""
    pieces = [piece.strip() for piece in _PLACEHOLDER.split(template)]
    texts, placeholders = pieces[::2], pieces[1::2]
    if not any(texts) or not prompt.startswith(texts[0]):
        return None
    arguments = ""
    rest = prompt.removeprefix(texts[0])
    for placeholder, following in zip(placeholders, texts[1:], strict=True):
        if following not in rest:
            return None
        filling, _, rest = rest.partition(following) if following else (rest, "", "")
        if placeholder == "{{args}}":
            arguments = filling
    return (arguments or rest.partition(f"\n\n{name}")[2]).strip()  # with no {{args}}, the command is appended


def final_reply(response: str, transcript: str) -> str:
    """The event joins all that the model said between its tool calls. The transcript has the last part alone."""
    if response in ("", "[no response text]"):
        return ""
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        for line in reversed(file.readlines()):
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                if (message := json.loads(line))["type"] == "gemini":
                    last: str = message["content"].strip()
                    return last if last and response.rstrip().endswith(last) else response
    return response
