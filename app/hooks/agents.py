"""How the agents differ: their files, their events, and the forms of a hook and of its output."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

APPROVED_TOOLS = ("ask", "briefing", "list", "conversation", "heartbeat", "review", "remember", "replace")


class Agent:
    """The defaults are Claude Code's, which the others follow in part."""

    title: str
    next_step = "Start a new conversation."

    start = "SessionStart"
    prompt = "UserPromptSubmit"
    reply = "Stop"

    folder_name: str  # in the user's home
    folder_variable = ""  # which moves that folder
    hooks_file = "settings.json"
    hooks_preamble: ClassVar[dict[str, Any]] = {}  # what that file needs beside its hooks
    servers_file = "settings.json"
    servers_table = "mcpServers"
    approvals: tuple[str, str, str] | None = None  # the table and the list of allowed tools, and our tools' prefix
    off_switch: tuple[Any, ...] = ()  # the keys that lead to a setting, and its value that turns all hooks off
    project_files: tuple[str, ...] = ()  # in the working folder, which may hold that setting too

    def folder(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.folder_name)

    def hooks_path(self) -> Path:
        return self.folder() / self.hooks_file

    def servers_path(self) -> Path:
        return self.folder() / self.servers_file

    def hook_entries(self, command: str, timeout: int = 10) -> dict[str, Any]:
        """Our entry for each event. The hook gives up long before the timeout, which is in seconds."""
        entry = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        return dict.fromkeys([self.start, self.prompt, self.reply], entry)

    def server_fields(self, old: dict[str, Any]) -> dict[str, Any]:
        """What our MCP server's entry needs beside its command. `old` is the entry that is there now."""
        return {}

    def output(self, event: str, context: str, message: str) -> str:
        """What a hook prints: `context` for the model, and `message` for the user."""
        fields: dict[str, object] = {"systemMessage": message} if message else {}
        if context:
            fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
        return json.dumps(fields) if fields else ""


class ClaudeCode(Agent):
    title = "Claude Code"
    folder_name = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    approvals = ("permissions", "allow", "mcp__ebbnote__")
    off_switch = ("disableAllHooks", True)
    project_files = (".claude/settings.json", ".claude/settings.local.json")

    def servers_path(self) -> Path:
        """It lies beside the folder, unless that was moved."""
        return Path(os.environ.get(self.folder_variable) or Path.home(), ".claude.json")


class Codex(Agent):
    title = "Codex"
    next_step = "Start Codex, and trust Ebbnote's hooks in /hooks."
    folder_name = ".codex"
    folder_variable = "CODEX_HOME"
    hooks_file = "hooks.json"
    servers_file = "config.toml"
    servers_table = "mcp_servers"
    off_switch = ("features", "hooks", False)

    def server_fields(self, old: dict[str, Any]) -> dict[str, Any]:
        return {
            "required": True,  # or Codex begins its first turn without it
            "env_vars": old.get("env_vars", ["EBBNOTE_HOOKS"]),
            "default_tools_approval_mode": "prompt",
            "tools": {tool: {"approval_mode": "approve"} for tool in APPROVED_TOOLS} | old.get("tools", {}),
        }

    def output(self, event: str, context: str, message: str) -> str:
        empty = "{}" if event == self.reply else ""
        return super().output(event, context, message) or empty


class GeminiCli(Agent):
    title = "Gemini CLI"
    prompt = "BeforeAgent"
    reply = "AfterAgent"
    approvals = ("tools", "allowed", "mcp_ebbnote_")
    off_switch = ("hooksConfig", "enabled", False)

    def folder(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")

    def hook_entries(self, command: str, timeout: int = 10) -> dict[str, Any]:
        entries = super().hook_entries(command, timeout * 1000)  # it counts milliseconds
        # No start follows a compaction. An automatic one is announced before every request, and seldom happens.
        return entries | {"PreCompress": {"matcher": "manual"} | entries[self.start]}

    def output(self, event: str, context: str, message: str) -> str:
        for mark in ("ebbnote-memory", "/ebbnote-memory"):  # it escapes angle brackets
            context = context.replace(f"<{mark}>", f"[{mark}]")
        return super().output(event, context, message) or "{}"


class Cursor(Agent):
    title = "Cursor"
    next_step = "Start a new conversation. Cursor asks about each tool until you allow it there."
    start = "sessionStart"
    prompt = "beforeSubmitPrompt"
    reply = "afterAgentResponse"
    folder_name = ".cursor"
    hooks_file = "hooks.json"
    hooks_preamble: ClassVar[dict[str, Any]] = {"version": 1}
    servers_file = "mcp.json"

    def hook_entries(self, command: str, timeout: int = 10) -> dict[str, Any]:
        return {event: {"command": command} for event in (self.start, self.prompt, self.reply)}

    def server_fields(self, old: dict[str, Any]) -> dict[str, Any]:
        """It does not start a server in the project's folder."""
        return {"env": old.get("env", {}) | {"CLAUDE_PROJECT_DIR": "${workspaceFolder}"}}

    def output(self, event: str, context: str, message: str) -> str:
        fields: dict[str, object] = {} if event in (self.start, self.reply) else {"continue": True}
        if context:
            fields["additional_context"] = context
        return json.dumps(fields)


AGENTS = {"claude": ClaudeCode(), "codex": Codex(), "gemini": GeminiCli(), "cursor": Cursor()}


def are_hooks_off(env: Mapping[str, str]) -> bool:
    return env.get("EBBNOTE_HOOKS", "").strip().lower() in ("off", "0", "false", "no")
