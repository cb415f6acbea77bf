"""Putting the hooks and the MCP server into an agent's settings, and taking them out. Nothing else there changes."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

import tomlkit

from .agents import AGENTS
from .settings_file import SettingsFile

_MCP = ["mcp", "--recorded"]
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_STATE_HOME")


def changed_files(name: str, *, remove: bool) -> tuple[list[SettingsFile], list[str]]:
    """The files that must be saved, and warnings. One file that cannot be read stops them all."""
    agent = AGENTS[name]
    files = {file: SettingsFile(agent.path(file)) for file in (agent.hooks_file, agent.servers_file)}
    _set_hooks(name, files[agent.hooks_file], remove)
    warnings = _set_server(name, files[agent.servers_file], remove)
    return [file for file in files.values() if file.is_changed()], warnings


def _set_hooks(name: str, file: SettingsFile, remove: bool) -> None:
    agent, document = AGENTS[name], file.document
    hook = {"command": shlex.join([*_program(), "hook", name])}
    entry = hook if name == "cursor" else {"hooks": [{"type": "command", **hook, "timeout": agent.timeout}]}
    events = file.part(document, "hooks", dict)
    had_any = bool(events)
    for event in agent.events:
        entries = file.part(events, event, list)
        others = [kept for one in entries if (kept := _without_ours(one, name)) is not None]
        is_up_to_date = entry in entries and len(entries) == len(others) + 1
        if not remove and not is_up_to_date:
            events[event] = [*others, entry]
        elif remove and others != entries:
            events[event] = others
            if not others:
                del events[event]
    if events:
        document["hooks"] = events
        if name == "cursor":
            document.setdefault("version", 1)
    elif had_any:
        del document["hooks"]
        if document == {"version": 1}:
            document.clear()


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
    key = "mcp_servers" if name == "codex" else "mcpServers"
    servers = file.part(document, key, dict)
    old = file.part(servers, "ebbnote", dict)
    if old and _MCP[-1] not in old.get("args", ()):
        return [f"{file.path} has an MCP server named ebbnote that setup did not add. It was left as it is."]
    if remove and old:
        del servers["ebbnote"]
        if not servers:
            del document[key]
    elif not remove:
        command, *arguments = _program()
        entry: dict[str, Any] = {"command": command, "args": [*arguments, *_MCP]}
        if name == "codex":
            entry["required"] = True  # or Codex begins its first turn without it
        # An agent passes few of its variables on to a server.
        if folders := {variable: os.environ[variable] for variable in _FOLDERS if variable in os.environ}:
            entry["env"] = {**old.get("env", {}), **folders}
        if any(old.get(field) != value for field, value in entry.items()):
            if key not in document:
                document[key] = tomlkit.table(is_super_table=True) if file.is_toml else {}
            document[key]["ebbnote"] = dict(old) | entry
    return []


def _program() -> list[str]:
    """By its whole path, since an agent's PATH is not the user's. -P keeps the agent's folder off Python's path."""
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name == "ebbnote" and script.is_file() else [sys.executable, "-P", "-m", "ebbnote"]
