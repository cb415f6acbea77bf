"""One of an agent's settings files, in JSON or TOML."""

from pathlib import Path
from typing import Any

import tomlkit

from ..domain.errors import Invalid
from ..user.files import write_private
from . import json_text


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_toml = path.suffix == ".toml"
        data = path.read_bytes() if path.exists() else b""
        self._line_end = "\r\n" if b"\r\n" in data else "\n"
        try:
            self._given = data.decode("utf-8-sig").replace("\r\n", "\n").strip()
            document = tomlkit.parse(f"{self._given}\n") if self._is_toml else json_text.parse(self._given or "{}")
            if not isinstance(document, dict):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            raise self._refusal(f"cannot be parsed ({error}). Correct it, and try again") from None
        self.document: Any = document
        self._before = self._text()

    def table(self, *keys: str) -> dict[str, Any]:
        """The table that these keys lead to, or an empty one."""
        table: dict[str, Any] = self.document.unwrap() if self._is_toml else self.document
        for key in keys:
            table = self._part(table, key, dict)
        return table

    def entries(self, table: str, key: str) -> list[Any]:
        return list(self._part(self.table(table), key, list))

    def put(self, table: str, key: str, value: list[Any] | dict[str, Any]) -> None:
        """An empty value removes the key, and with it a table that held nothing else."""
        if value and value != self.table(table).get(key):
            if table not in self.document:
                self.document[table] = tomlkit.table(is_super_table=True) if self._is_toml else {}
            self.document[table][key] = value
        elif not value and self.table(table).get(key):
            del self.document[table][key]
            if not self.document[table]:
                del self.document[table]

    def put_entries(self, table: str, key: str, entries: list[Any]) -> None:
        """If the same entries are there already, they stay in the user's order."""
        old = self.entries(table, key)
        if len(entries) != len(old) or any(entry not in old for entry in entries):
            self.put(table, key, entries)

    def is_changed(self) -> bool:
        return self._text() != self._before

    def save(self) -> None:
        """A file that held nothing but our entries is removed, unless it is a link into the user's dotfiles."""
        text = self._text()
        real = self.path.resolve()
        if "".join(text.split()) in ("", "{}") and not self.path.is_symlink():
            real.unlink()
            return
        mode = real.stat().st_mode & 0o777 if real.exists() else 0o600
        text = f"{text}\n".replace("\n", self._line_end) if text else ""
        write_private(real, text.encode(errors="backslashreplace"), mode)

    def _part(self, parent: dict[str, Any], key: str, kind: type) -> Any:
        part = parent.get(key, kind())
        if not isinstance(part, kind):
            raise self._refusal(f"has a `{key}` of a shape that the agent does not document")
        return part

    def _text(self) -> str:
        if not self._is_toml:
            return json_text.changed(self._given or "{}", self.document)
        text = tomlkit.dumps(self.document).strip()
        # A table that is added among dotted keys takes in the keys after it.
        if tomlkit.parse(text).unwrap() != self.document.unwrap():
            raise self._refusal("names its servers by dotted keys. Write them as tables")
        return text

    def _refusal(self, cause: str) -> Invalid:
        return Invalid(f"{self.path} {cause}. Nothing was changed.")
