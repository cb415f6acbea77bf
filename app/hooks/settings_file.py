"""One of an agent's settings files, in JSON or TOML."""

from pathlib import Path
from typing import Any

import tomlkit

from ..domain.errors import Invalid
from ..user.files import write_private
from . import json_text


class SettingsFile:
    """Change `document`, and then save."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_toml = path, path.suffix == ".toml"
        data = path.read_bytes() if path.exists() else b""
        self._line_end = "\r\n" if b"\r\n" in data else "\n"
        try:
            self._given = data.decode("utf-8-sig").replace("\r\n", "\n").strip() or ("" if self.is_toml else "{}")
            document = tomlkit.parse(f"{self._given}\n") if self.is_toml else json_text.parse(self._given)
            if not isinstance(document, dict):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            raise self._refusal(f"cannot be parsed ({error}). Correct it, and try again") from None
        self.document: Any = document
        self._before = self._text()

    def part(self, parent: dict[str, Any], name: str, kind: type) -> Any:
        """The table or list of that name, or an empty one."""
        if not isinstance(part := parent.get(name, kind()), kind):
            raise self._refusal(f"has a `{name}` of a shape that the agent does not document")
        return part

    def is_changed(self) -> bool:
        return self._text() != self._before

    def save(self) -> None:
        """A file that held nothing but our entries is removed, unless it is a link into the user's dotfiles."""
        text, real = self._text(), self.path.resolve()
        if "".join(text.split()) in ("", "{}") and not self.path.is_symlink():
            real.unlink()
        else:
            mode = real.stat().st_mode & 0o777 if real.exists() else 0o600
            text = f"{text}\n".replace("\n", self._line_end) if text else ""
            write_private(real, text.encode(errors="backslashreplace"), mode)

    def _text(self) -> str:
        if not self.is_toml:
            return json_text.changed(self._given, self.document)
        text = tomlkit.dumps(self.document).strip()
        # A table that is added among dotted keys takes in the keys after it.
        if tomlkit.parse(text).unwrap() != self.document.unwrap():
            raise self._refusal("names its servers by dotted keys. Write them as tables")
        return text

    def _refusal(self, cause: str) -> Invalid:
        return Invalid(f"{self.path} {cause}. Nothing was changed.")
