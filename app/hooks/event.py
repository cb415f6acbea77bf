"""Reading one of an agent's events."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from ..domain.errors import Invalid
from ..domain.note import MAX_SOURCE, MAX_TEXT
from ..language.privacy import without_private
from ..language.prose import without_blocks
from ..language.secrets import without_secrets
from ..language.wrappers import without_piped, without_wrappers
from . import gemini
from .agents import AGENTS

_EMPTY_BLOCK = "\n```\n```\n"


class Event(NamedTuple):
    name: str
    kind: str  # start, prompt, reply, or other
    source: str  # the agent's id for the conversation
    subagent: str
    folders: list[str]  # the first names the project
    transcript: str
    prompt: str  # without the host's wrappers, so it is empty for a host's notice
    typed: str  # the prompt, less what was piped in
    reply: str
    trigger: str  # of a start or a compaction


def read_event(agent: str, data: bytes, env: Mapping[str, str]) -> Event:
    """`env` is the hook's own, with its working folder as PWD."""
    try:
        given = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The event on standard input is not a JSON object.") from None

    def text(*names: str) -> str:
        value = next((given[name] for name in names if given.get(name) and isinstance(given[name], str)), "")
        return value.replace("\0", "").encode(errors="replace").decode()

    own = AGENTS[agent]
    kinds = {own.start: "start", own.prompt: "prompt", own.reply: "reply"}
    roots = given["workspace_roots"] if isinstance(given.get("workspace_roots"), list) else []
    # Claude Code's `cwd` follows the agent, which may have left the project.
    named = [env.get("CLAUDE_PROJECT_DIR") if agent == "claude" else None, text("cwd"), *roots]
    folders = [folder for folder in named if folder and isinstance(folder, str)] or [env["PWD"]]

    prompt = typed = without_wrappers(text("prompt"))
    reply = text("last_assistant_message", "prompt_response", "text")
    if agent == "gemini":
        prompt = gemini.as_command(prompt, folders[0]) or prompt
        is_one_shot = text("prompt").startswith("<hook_context>")  # `gemini -p` puts the start's context first
        typed = without_piped(prompt, "before" if is_one_shot else None)
        reply = gemini.final_reply(reply, text("transcript_path"))
    elif agent == "claude" and env.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli":
        typed = without_piped(prompt, "after")
    return Event(
        name=text("hook_event_name"),
        kind=kinds.get(text("hook_event_name"), "other"),
        source=text("session_id", "conversation_id")[:MAX_SOURCE].strip(),
        subagent=text("agent_id"),
        folders=folders,
        transcript=text("transcript_path"),
        prompt=prompt,
        typed=typed,
        reply=reply,
        trigger=text("source", "trigger"),
    )


def for_capture(typed: str) -> str:
    """People write before and after what they paste. Blocks go before the cut, which could take one of their fences."""
    text = without_secrets(without_private(typed))
    if len(text) > MAX_TEXT:
        text = without_blocks(text, _EMPTY_BLOCK)
    if len(text) > MAX_TEXT:
        half = MAX_TEXT // 2
        text = text[:half].rpartition("\n")[0] + _EMPTY_BLOCK + text[-half:].partition("\n")[2]
    return text
