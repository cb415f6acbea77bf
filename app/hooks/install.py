"""Putting the hooks and the MCP server into an agent's settings, and taking them out. Nothing else there changes."""

import json
import os
import re
import shlex
import sys
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from ..domain.errors import Invalid
from ..place import write_private
from .agents import AGENTS

Document = MutableMapping[str, Any]

_MCP = ["mcp", "--recorded"]
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_STATE_HOME")


class Change(NamedTuple):
    path: Path
    data: bytes | None  # None where nothing but our entries was in the file

    def apply(self) -> None:
        real = self.path.resolve()  # it may be a link into the user's dotfiles
        if self.data is None and not self.path.is_symlink():
            real.unlink()
        else:
            empty = b"" if real.suffix == ".toml" else b"{}\n"
            write_private(real, self.data or empty, real.stat().st_mode & 0o777 if real.exists() else 0o600)


def changes(name: str, *, remove: bool) -> tuple[list[Change], list[str]]:
    """The files that must change, and warnings. One file that cannot be read stops them all."""
    agent = AGENTS[name]
    hooks_path, servers_path = agent.path(agent.hooks_file), agent.path(agent.servers_file)
    documents = {path: _load(path) for path in (hooks_path, servers_path)}
    before = {path: _dump(path, document) for path, document in documents.items()}
    _set_hooks(name, _Settings(hooks_path, documents[hooks_path]), remove)
    warnings = _set_server(name, _Settings(servers_path, documents[servers_path]), remove)
    after = {path: _dump(path, document) for path, document in documents.items()}
    return [Change(path, data) for path, data in after.items() if data != before[path]], warnings


class _Settings(NamedTuple):
    path: Path
    document: Document

    def checked(self, value: Any, kind: type, name: str) -> Any:
        if not isinstance(value, kind):
            raise Invalid(
                f"{self.path} has a `{name}` of a shape that the agent does not document. Nothing was changed."
            )
        return value


def _set_hooks(name: str, settings: _Settings, remove: bool) -> None:
    agent, document = AGENTS[name], settings.document
    hook = {"command": shlex.join([*_program(), "hook", name])}
    entry = hook if name == "cursor" else {"hooks": [{"type": "command", **hook, "timeout": agent.timeout}]}
    events = settings.checked(document.get("hooks", {}), dict, "hooks")
    had_any = bool(events)
    for event in agent.events:
        entries = settings.checked(events.get(event, []), list, event)
        others = [kept for one in entries if (kept := _without_ours(one, name)) is not None]
        if not remove and (entry not in entries or len(entries) != len(others) + 1):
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
    return None if re.search(rf"\bebbnote'? hook {name}$", str(entry.get("command"))) else entry


def _set_server(name: str, settings: _Settings, remove: bool) -> list[str]:
    key, document = "mcp_servers" if name == "codex" else "mcpServers", settings.document
    servers = settings.checked(document.get(key, {}), dict, key)
    old = settings.checked(servers.get("ebbnote", {}), dict, f"{key}.ebbnote")
    if old and _MCP[-1] not in old.get("args", ()):
        return [f"{settings.path} has an MCP server named ebbnote that setup did not add. It was left as it is."]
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
        if folders := {name: value for name, value in os.environ.items() if name in _FOLDERS}:
            entry["env"] = {**old.get("env", {}), **folders}
        if any(old.get(field) != value for field, value in entry.items()):
            if key not in document:
                document[key] = tomlkit.table(is_super_table=True) if name == "codex" else {}
            document[key]["ebbnote"] = dict(old) | entry
    return []


def _program() -> list[str]:
    """By its whole path, since an agent's PATH is not the user's. -P keeps the agent's folder off Python's path."""
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name == "ebbnote" and script.is_file() else [sys.executable, "-P", "-m", "ebbnote"]


def _load(path: Path) -> Document:
    data = path.read_bytes() if path.exists() else b""
    try:
        document = (
            tomlkit.parse(data.decode("utf-8-sig")) if path.suffix == ".toml" else json.loads(data.strip() or "{}")
        )
        if not isinstance(document, dict):
            raise ValueError("it is not an object")
    except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        raise Invalid(f"{path} cannot be parsed ({error}). Nothing was changed. Correct it, and try again.") from None
    return document


def _dump(path: Path, document: Document) -> bytes | None:
    if isinstance(document, tomlkit.TOMLDocument):
        written = tomlkit.dumps(document).rstrip()
        # A table that is added among dotted keys takes in the keys after it.
        if tomlkit.parse(written).unwrap() != document.unwrap():
            raise Invalid(f"{path} names its servers by dotted keys. Write them as tables. Nothing was changed.")
    else:
        written = json.dumps(document, indent=2, ensure_ascii=False) if document else ""
    return f"{written}\n".encode(errors="backslashreplace") if written else None
