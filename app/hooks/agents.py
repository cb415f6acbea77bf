"""Each agent's files, events and way of taking context."""

import json
import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Agent:
    folder: str  # of its settings, in the user's home
    hooks_file: str
    servers_file: str
    start: str = "SessionStart"
    prompt: str = "UserPromptSubmit"
    compaction: str | None = None  # where a start does not follow one
    timeout: int = 10  # in the agent's own unit. The hook gives up long before.
    folder_variable: str = ""
    next_step: str = "Start a new conversation."

    @property
    def events(self) -> list[str]:
        return [event for event in (self.start, self.prompt, self.compaction) if event]

    def path(self, file: str) -> Path:
        moved = os.environ.get(self.folder_variable)
        # Claude Code keeps its servers beside its folder, unless that was moved.
        return Path(moved, Path(file).name) if moved else Path(os.path.normpath(Path.home() / self.folder / file))


AGENTS = {
    "claude": Agent(".claude", "settings.json", "../.claude.json", folder_variable="CLAUDE_CONFIG_DIR"),
    "codex": Agent(
        ".codex",
        "hooks.json",
        "config.toml",
        folder_variable="CODEX_HOME",
        next_step="Start Codex, and trust the two hooks in /hooks.",
    ),
    "gemini": Agent(
        ".gemini", "settings.json", "settings.json", prompt="BeforeAgent", compaction="PreCompress", timeout=10_000
    ),
    "cursor": Agent(".cursor", "hooks.json", "mcp.json", start="sessionStart", prompt="beforeSubmitPrompt"),
}


def output(agent: str, event: str, context: str) -> str:
    """What a hook prints. With no context, it is what lets the agent go on."""
    if agent == "cursor":
        said = {} if event == AGENTS[agent].start else {"continue": True}
        return json.dumps(said | {"additional_context": context} if context else said)
    if context:
        return json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
    return "{}" if agent == "gemini" else ""
