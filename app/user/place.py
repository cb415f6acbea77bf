"""Where a command or a hook finds its notebook: in the environment, the working folder, or the record of `setup`."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..config import header_safe, web_address, without_blanks
from ..domain.errors import BadSetting
from .files import folder, write_private

# The variables that say where a notebook is. Of several, the first counts.
VARIABLES = ("EBBNOTE_SERVER", "EBBNOTE_DATABASE_URL", "EBBNOTE_PATH", "EBBINGHAUS_DB")
_IN_FOLDER = ("memory.json", "memory_db.json", "memory.notebooks")


@dataclass
class Place:
    env: dict[str, str]  # settings, by their variables
    notebook: str | None = None
    agents: dict[str, dict[str, bool]] = field(default_factory=dict)  # `capture`, `conversations` and `llm` of each

    def __post_init__(self) -> None:
        self.env = without_blanks(self.env)
        self.agents = dict(self.agents)

    @property
    def address(self) -> str | None:
        """The URL or the path that the variables name."""
        return next((self.env[name] for name in VARIABLES if name in self.env), None)

    @property
    def server(self) -> tuple[str, str | None] | None:
        """The URL and the token, if the notebook is on a server."""
        if not (url := web_address(self.env, "EBBNOTE_SERVER", "https://notes.example.com")):
            return None
        if others := [name for name in VARIABLES[1:] if name in self.env]:
            raise BadSetting(f"EBBNOTE_SERVER and {others[0]} name two places for the notebook. Unset one of them.")
        token = self.env.get("EBBNOTE_TOKEN")
        return url, token and header_safe("EBBNOTE_TOKEN", token)

    def any_agent(self, choice: str) -> bool:
        return any(choices.get(choice) for choices in self.agents.values())

    def without_llm(self) -> dict[str, str]:
        return {name: value for name, value in self.env.items() if "_LLM_" not in name}


def is_in_folder() -> bool:
    return any(map(os.path.exists, _IN_FOLDER))


def for_command() -> Place:
    given = Place(dict(os.environ))
    if given.address or is_in_folder() or not (place := recorded()):
        return given
    env = place.without_llm() | given.env  # an LLM was recorded for the hooks alone
    if "EBBNOTE_TOKEN" in place.env:  # a recorded server goes with its own token
        env["EBBNOTE_TOKEN"] = place.env["EBBNOTE_TOKEN"]
    return Place(env, place.notebook)


def enter_recorded() -> Place:
    """For what an agent starts. Its folder and its variables may be someone else's, so both are left behind."""
    if not (place := recorded()):
        raise BadSetting("No notebook is recorded for agents. Run `ebbnote setup` with the agent's name.")
    os.chdir("/")
    for name in place.env:
        if name.startswith(("HF_", "HUGGINGFACE_")):
            os.environ.setdefault(name, place.env[name])
    return place


def record_path() -> Path:
    return folder("CONFIG") / "setup.json"


def recorded() -> Place | None:
    try:
        return Place(**json.loads(record_path().read_bytes()))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (ValueError, TypeError, AttributeError):
        raise BadSetting(f"{record_path()} cannot be read. Remove it, and run `ebbnote setup` again.") from None


def record(place: Place) -> None:
    if not place.any_agent("llm"):  # its key is kept no longer than it is needed
        place.env = place.without_llm()
    write_private(record_path(), json.dumps(asdict(place), indent=2).encode() + b"\n")
