"""Where a command or a hook finds its notebook: in the environment, the working folder, or the record of `setup`."""

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from .config import header_safe, web_address
from .domain.errors import BadSetting

LOCAL = ("EBBNOTE_PATH", "EBBINGHAUS_DB", "EBBNOTE_DATABASE_URL")
_IN_FOLDER = ("memory.json", "memory_db.json", "memory.notebooks")
_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state"}


@dataclass
class Place:
    env: dict[str, str]  # settings, by their variables
    notebook: str | None = None
    agents: dict[str, dict[str, bool]] = field(default_factory=dict)  # for each that is set up, `capture` and `llm`

    @property
    def server(self) -> tuple[str, str | None] | None:
        """The URL and the token, if the notebook is on a server."""
        env = given(self.env)
        url, token = web_address(env, "EBBNOTE_SERVER", "https://notes.example.com"), env.get("EBBNOTE_TOKEN")
        if url and (other := next((name for name in LOCAL if name in env), None)):
            raise BadSetting(f"EBBNOTE_SERVER and {other} name two places for the notebook. Unset one of them.")
        return (url, token and header_safe("EBBNOTE_TOKEN", token)) if url else None


def given(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in environ.items() if value.strip()}


def is_named(environ: Mapping[str, str]) -> bool:
    return not given(environ).keys().isdisjoint((*LOCAL, "EBBNOTE_SERVER"))


def for_command() -> Place:
    env = given(os.environ)
    if is_named(env) or any(map(os.path.exists, _IN_FOLDER)) or not (place := recorded()):
        return Place(env)
    # An LLM was recorded for the hooks alone, and a recorded server goes with its own token.
    own = {name: value for name, value in place.env.items() if "_LLM_" not in name}
    return Place(own | env | {name: own[name] for name in own.keys() & {"EBBNOTE_TOKEN"}}, place.notebook)


def enter_recorded() -> Place:
    """For what an agent starts. Its folder and its variables may be someone else's, so both are left behind."""
    if not (place := recorded()):
        raise BadSetting("No notebook is recorded for agents. Run `ebbnote setup` with the agent's name.")
    os.chdir("/")
    for name in place.env:
        if name.startswith(("HF_", "HUGGINGFACE_")):
            os.environ.setdefault(name, place.env[name])
    return place


def folder(kind: Literal["CONFIG", "DATA", "STATE"]) -> Path:
    home = os.environ.get(f"XDG_{kind}_HOME", "")
    return Path(home if os.path.isabs(home) else os.path.expanduser(f"~/{_FOLDERS[kind]}"), "ebbnote")


def record_path() -> Path:
    return folder("CONFIG") / "setup.json"


def recorded() -> Place | None:
    try:
        place = Place(**json.loads(record_path().read_bytes()))
        return Place(given(place.env), place.notebook, dict(place.agents))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (ValueError, TypeError, AttributeError):
        raise BadSetting(f"{record_path()} cannot be read. Remove it, and run `ebbnote setup` again.") from None


def record(place: Place) -> None:
    write_private(record_path(), json.dumps(asdict(place), indent=2).encode() + b"\n")


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Whole or not at all."""
    for step in (path.parent.parent, path.parent):
        step.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        try:
            draft.write(data)
            draft.flush()
            os.fchmod(draft.fileno(), mode)
            os.fsync(draft.fileno())
            os.replace(draft.name, path)
        except OSError:
            os.unlink(draft.name)
            raise
