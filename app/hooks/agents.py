"""Each agent's files, events and way of taking context."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Agent:
    title: str
    folder_name: str  # of its settings, in the user's home
    hooks_file: str
    servers_file: str
    start: str = "SessionStart"
    prompt: str = "UserPromptSubmit"
    reply: str = "Stop"
    compaction: str | None = None  # where a start does not follow one
    timeout: int = 10  # in the agent's own unit. The hook gives up long before.
    folder_variable: str = ""
    home_variable: str = ""
    approvals: tuple[str, str, str] | None = None  # the table and the list of allowed tools, and our tools' prefix
    next_step: str = "Start a new conversation."

    @property
    def events(self) -> list[str]:
        return [event for event in (self.start, self.prompt, self.reply, self.compaction) if event]

    @property
    def folder(self) -> Path:
        home = os.environ.get(self.home_variable) or Path.home()
        return Path(os.environ.get(self.folder_variable) or Path(home, self.folder_name))

    def path(self, file: str) -> Path:
        # Claude Code keeps its servers beside its folder, unless that was moved.
        is_moved = os.environ.get(self.folder_variable)
        return self.folder / Path(file).name if is_moved else Path(os.path.normpath(self.folder / file))


AGENTS = {
    "claude": Agent(
        "Claude Code",
        ".claude",
        "settings.json",
        "../.claude.json",
        folder_variable="CLAUDE_CONFIG_DIR",
        approvals=("permissions", "allow", "mcp__ebbnote__"),
    ),
    "codex": Agent(
        "Codex",
        ".codex",
        "hooks.json",
        "config.toml",
        folder_variable="CODEX_HOME",
        next_step="Start Codex, and trust Ebbnote's hooks in /hooks.",
    ),
    "gemini": Agent(
        "Gemini CLI",
        ".gemini",
        "settings.json",
        "settings.json",
        prompt="BeforeAgent",
        reply="AfterAgent",
        compaction="PreCompress",
        timeout=10_000,
        home_variable="GEMINI_CLI_HOME",
        approvals=("tools", "allowed", "mcp_ebbnote_"),
    ),
    "cursor": Agent(
        "Cursor",
        ".cursor",
        "hooks.json",
        "mcp.json",
        start="sessionStart",
        prompt="beforeSubmitPrompt",
        reply="afterAgentResponse",
        next_step="Start a new conversation. Cursor asks about each tool until you allow it there.",
    ),
}


def are_hooks_off(env: Mapping[str, str]) -> bool:
    return env.get("EBBNOTE_HOOKS", "").strip().lower() in ("off", "0", "false", "no")


def output(agent: str, event: str, context: str = "", message: str = "") -> str:
    """What a hook prints: `context` for the model, and `message` for the user. With neither, the agent just goes on."""
    if agent == "cursor":
        said = {} if event in (AGENTS[agent].start, AGENTS[agent].reply) else {"continue": True}
        return json.dumps(said | {"additional_context": context} if context else said)
    if agent == "gemini":  # it escapes angle brackets
        context = context.replace("<ebbnote-memory>", "[ebbnote-memory]")
        context = context.replace("</ebbnote-memory>", "[/ebbnote-memory]")
    fields: dict[str, object] = {"systemMessage": message} if message else {}
    if context:
        fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    needs_json = agent == "gemini" or (agent, event) == ("codex", "Stop")
    return json.dumps(fields) if fields or needs_json else ""
