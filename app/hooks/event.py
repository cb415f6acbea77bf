"""Reading one of an agent's events."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..domain.errors import Invalid
from ..domain.note import MAX_PROJECT, MAX_SOURCE, MAX_TEXT
from ..language.secrets import without_secrets
from .agents import Agent


class Event(NamedTuple):
    name: str
    conversation: str
    subagent: str
    project: str | None
    prompt: str  # with no secret in it. Empty unless this is the event of a prompt.
    clears_context: bool  # whether the agent loses the notes that it was shown


def read_event(agent: Agent, data: bytes) -> Event:
    fields = _text_fields(data)
    name = fields.get("hook_event_name", "")
    prompt = _shortened(without_secrets(fields.get("prompt", "")))
    is_new_start = name == agent.start and fields.get("source") != "resume"
    return Event(
        name=name,
        conversation=(fields.get("session_id") or fields.get("conversation_id") or "")[:MAX_SOURCE],
        subagent=fields.get("agent_id", ""),
        project=_project(fields.get("cwd") or os.getcwd()),
        prompt=prompt if name == agent.prompt and prompt.strip() else "",
        clears_context=is_new_start or name in ("PreCompact", "PreCompress", "preCompact"),
    )


def _text_fields(data: bytes) -> dict[str, str]:
    try:
        fields = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The event on standard input is not a JSON object.") from None
    if isinstance(roots := fields.get("workspace_roots"), list) and roots:
        fields.setdefault("cwd", roots[0])
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    return {name: value.replace("\0", "").encode(errors="replace").decode() for name, value in texts.items()}


def _shortened(prompt: str) -> str:
    """People write before and after what they paste."""
    half = MAX_TEXT // 2 - 1
    return prompt if len(prompt) <= MAX_TEXT else f"{prompt[:half]}\n\n{prompt[-half:]}"


def _project(cwd: str) -> str | None:
    """The repository's name, also from one of its worktrees. Outside any, the folder's own."""
    folder = Path(cwd).absolute()
    root = next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), folder)
    if root == Path.home():
        return None
    link = (root / ".git").read_text(errors="replace") if os.path.isfile(root / ".git") else ""
    main = re.search(r"([^/]+?)/?\.git/worktrees/", link)
    return (main[1] if main else root.name)[:MAX_PROJECT].strip() or None
