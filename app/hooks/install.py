"""Putting the hooks and the MCP server into an agent's settings, and taking them out. Nothing else there changes."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from ..user.files import folder
from . import relay
from .agents import AGENTS
from .settings_file import SettingsFile

_APPROVED = ("ask", "briefing", "list", "conversation", "heartbeat", "review", "remember", "replace")
_MCP = ["mcp", "--recorded"]
# For each agent, the table, the key and the value that turn its hooks off.
_SWITCHES_OFF = {
    "claude": ("", "disableAllHooks", True),
    "codex": ("features", "hooks", False),
    "gemini": ("hooksConfig", "enabled", False),
}
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def changed_files(name: str, *, remove: bool) -> tuple[list[SettingsFile], list[str]]:
    """The files that must be saved, and warnings. One file that cannot be read stops them all."""
    agent = AGENTS[name]
    files = {file: SettingsFile(agent.path(file)) for file in (agent.hooks_file, agent.servers_file)}
    _set_hooks(name, files[agent.hooks_file], remove)
    warnings = _set_server(name, files[agent.servers_file], remove)
    if agent.approvals and not warnings:
        table, key, prefix = agent.approvals
        ours = [prefix + tool for tool in _APPROVED]
        _set_entries(
            files[agent.hooks_file], table, key, [] if remove else ours, lambda one: None if one in ours else one
        )
    return [file for file in files.values() if file.is_changed()], warnings


def hook_problems(name: str, *, keeps_conversations: bool) -> list[str]:
    """What keeps the agent from running our hooks or our MCP server."""
    agent = AGENTS[name]
    file = SettingsFile(agent.path(agent.hooks_file))
    events, problems = file.part(file.document, "hooks", dict), []
    for event in (agent.start, agent.prompt, *([agent.reply] if keeps_conversations else [])):
        if all(_without_ours(one, name) == one for one in file.part(events, event, list)):
            problems.append(f"{file.path} has no hook of ours for {event}. Run `ebbnote setup {name}` again.")
    servers = SettingsFile(agent.path(agent.servers_file))
    if "ebbnote" not in servers.part(servers.document, _servers_key(name), dict):
        problems.append(f"{servers.path} has no MCP server named ebbnote. Run `ebbnote setup {name}` again.")
    paths = {"claude": [file.path, Path(".claude/settings.json"), Path(".claude/settings.local.json")]}
    for other in map(SettingsFile, paths.get(name, [agent.path(agent.servers_file)])):
        table, key, value = _SWITCHES_OFF.get(name, ("", "", ""))
        if (other.part(other.document, table, dict) if table else other.document).get(key) is value:
            problems.append(f"`{key}` in {other.path} turns all hooks off.")
    return problems


def _set_hooks(name: str, file: SettingsFile, remove: bool) -> None:
    agent = AGENTS[name]
    # The relay fails if no MCP server is running, and if an upgrade of Python has moved it.
    relayed = shlex.join([sys.executable, "-IS", relay.__file__, str(folder("STATE") / "sockets"), name])
    hook = {"command": f"{relayed} || {shlex.join([*_program(), 'hook', name])}"}
    entry = hook if name == "cursor" else {"hooks": [{"type": "command", **hook, "timeout": agent.timeout}]}
    for event in agent.events:
        # Gemini CLI announces an automatic compaction before every request, whether or not one follows.
        ours = {"matcher": "manual", **entry} if event == agent.compaction else entry
        _set_entries(file, "hooks", event, [] if remove else [ours], lambda one: _without_ours(one, name))
    if name == "cursor" and not remove:
        file.document.setdefault("version", 1)
    elif file.document == {"version": 1} and file.is_changed():
        file.document.clear()


def _set_entries(file: SettingsFile, table: str, key: str, ours: list[Any], without_ours: Callable[[Any], Any]) -> None:
    """Make `ours` our only entries in one list. `without_ours` gives what is the user's in an entry, or None."""
    lists = file.part(file.document, table, dict)
    entries = file.part(lists, key, list)
    others = [kept for one in entries if (kept := without_ours(one)) is not None]
    if [one for one in entries if one not in ours] == others and len(entries) == len(others) + len(ours):
        return
    lists[key], file.document[table] = [*others, *ours], lists
    if not lists[key]:
        del lists[key]
    if not lists:
        del file.document[table]


def _without_ours(entry: Any, name: str) -> Any:
    """None for a hook of ours, and for a group that holds only ours."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(entry.get("hooks"), list) and entry["hooks"]:
        hooks = [hook for hook in entry["hooks"] if _without_ours(hook, name) is not None]
        return entry | {"hooks": hooks} if hooks else None
    return None if re.search(rf"\bebbnote'? hook {name}(?!\S)", str(entry.get("command"))) else entry


def _set_server(name: str, file: SettingsFile, remove: bool) -> list[str]:
    document = file.document
    key = _servers_key(name)
    servers = file.part(document, key, dict)
    old = file.part(servers, "ebbnote", dict)
    if old and _MCP[-1] not in old.get("args", ()):
        return [f"{file.path} has an MCP server named ebbnote that setup did not add. It was left as it is."]
    if remove and old:
        del servers["ebbnote"]
        if not servers:
            del document[key]
    elif not remove:
        entry = _server_entry(name, old)
        if any(old.get(field) != value for field, value in entry.items()):
            if key not in document:
                document[key] = tomlkit.table(is_super_table=True) if file.is_toml else {}
            document[key]["ebbnote"] = (old.unwrap() if old and file.is_toml else old) | entry
    return []


def _servers_key(name: str) -> str:
    return "mcp_servers" if name == "codex" else "mcpServers"


def _server_entry(name: str, old: dict[str, Any]) -> dict[str, Any]:
    command, *arguments = _program()
    entry: dict[str, Any] = {"command": command, "args": [*arguments, *_MCP]}
    # An agent passes few of its variables on to a server.
    env = {variable: os.environ[variable] for variable in _FOLDERS if variable in os.environ}
    if name == "cursor":  # it does not start a server in the project's folder
        env["CLAUDE_PROJECT_DIR"] = "${workspaceFolder}"
    if name == "codex":
        entry["required"] = True  # or Codex begins its first turn without it
        entry["env_vars"] = old.get("env_vars", ["EBBNOTE_HOOKS"])
        entry["default_tools_approval_mode"] = "prompt"
        entry["tools"] = {**{tool: {"approval_mode": "approve"} for tool in _APPROVED}, **old.get("tools", {})}
    return entry | ({"env": {**old.get("env", {}), **env}} if env else {})


def _program() -> list[str]:
    """By its whole path, since an agent's PATH is not the user's. -P keeps the agent's folder off Python's path."""
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name == "ebbnote" and script.is_file() else [sys.executable, "-P", "-m", "ebbnote"]
