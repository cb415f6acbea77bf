"""Settings, read once from the environment. docs/settings.md describes each."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .domain.curve import Curve, NotebookSettings
from .domain.errors import BadSetting
from .domain.note import MAX_STABILITY

DEFAULT_NOTEBOOK = "default"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Wide enough for the ids that sign-in providers give their users, such as auth0|12345.
NOTEBOOK_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+|:=~-]{0,63}")

_HEADER_SAFE = re.compile(r"[!-~]+")
# A variable that no shell has expanded, as in an MCP client's settings: ${HOME}, or $HOME or %HOME% as a whole name.
_UNEXPANDED = re.compile(r"\$\{[^}]*\}|(?<![^/])\$\w+(?![^/])|(?<![^/])%\w+%")
_TOKENS_ENTRY = re.compile(r"(?P<notebook>[^:]+):(?P<token>[^:]*)(?P<access>:read|:read:conversations)?")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", re.ASCII)
_RATE = r"[1-9]\d* *(/|per) *([1-9]\d* *)?(second|minute|hour|day)s?"
_RATES_OR_OFF = re.compile(rf"off|{_RATE}(\s*[;,]\s*{_RATE})*", re.ASCII | re.IGNORECASE)
# Each host that wipes its disk, by a variable that it sets.
_WIPING_HOSTS = {"RENDER": "Render", "K_SERVICE": "Cloud Run", "SPACE_ID": "Hugging Face Spaces"}

# What a variable must be, and the test for that. An error never repeats a value, which may hold a password.
_RULES: dict[str, tuple[str, Callable[[str], object]]] = {
    "EBBNOTE_DATABASE_URL": ("a URL that starts with postgresql://", re.compile("postgres(ql)?://").match),
    "EBBNOTE_STABILITY": (f"a number above 0 and at most {MAX_STABILITY:g}", lambda n: 0 < float(n) <= MAX_STABILITY),
    "EBBNOTE_LLM_TIMEOUT": ("a number above 0 and at most 3600", lambda n: 0 < float(n) <= 3600),
    "EBBNOTE_HEARTBEAT_OK": ("one line of printable text", str.isprintable),
    "EBBNOTE_RATE_LIMIT": ("off or a rate such as 120/minute", _RATES_OR_OFF.fullmatch),
    "EBBNOTE_TRUST_DISK": ("true or false", lambda word: word.lower() in ("true", "1", "false", "0")),
}


@dataclass(frozen=True)
class Grant:
    """What a token opens. The owner's has no notebook, and opens them all."""

    token: str = field(repr=False)
    notebook: str | None = None
    read_only: bool = False
    sees_conversations: bool = True


@dataclass(frozen=True)
class LlmSettings:
    url: str
    model: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 20.0
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    path: Path
    archive: Path
    database_url: str | None = field(repr=False)
    grants: tuple[Grant, ...]
    llm: LlmSettings | None
    embeddings: str | None
    new_curve: Curve  # of a notebook that does not exist yet
    stability: float
    heartbeat_ok: str
    rate_limit: str | None
    public_url: str | None
    wiping_host: str | None  # a host that wipes its disk, unless the user has accepted the loss

    def check_store(self) -> None:
        """Raise BadSetting if the chosen store cannot keep notes here."""
        if self.database_url and not (find_spec("psycopg") and find_spec("psycopg_pool")):
            raise BadSetting("EBBNOTE_DATABASE_URL needs the postgres extra: in a checkout, pip install '.[postgres]'.")
        if self.wiping_host and not self.database_url:
            raise BadSetting(
                f"{self.wiping_host} wipes its disk, and your notes with it. Set EBBNOTE_DATABASE_URL, "
                "or EBBNOTE_TRUST_DISK=true if the notebook is on a lasting disk or may be lost."
            )


def without_blanks(environ: Mapping[str, str]) -> dict[str, str]:
    """A blank variable counts as unset."""
    return {name: value.strip() for name, value in environ.items() if value.strip()}


def read_settings(environ: Mapping[str, str]) -> Settings:
    """Raise BadSetting for the first bad value."""
    env = without_blanks(environ)
    for name, (must_be, test) in _RULES.items():
        if name in env and not _passes(test, env[name]):
            raise BadSetting(f"{name} must be {must_be}.")
    path = _notebook_path(env)
    rate_limit = env.get("EBBNOTE_RATE_LIMIT", "off").lower()
    trusts_disk = env.get("EBBNOTE_TRUST_DISK", "").lower() in ("true", "1")
    wiping_host = next((host for name, host in _WIPING_HOSTS.items() if name in env), None)
    return Settings(
        path=path,
        archive=_archive_path(env, path),
        database_url=env.get("EBBNOTE_DATABASE_URL"),
        grants=_grants(env),
        llm=_llm(env),
        embeddings=_embeddings(env),
        new_curve="classic" if _is_the_skills(env, path) else NotebookSettings().curve,
        stability=float(env.get("EBBNOTE_STABILITY", 1)),
        heartbeat_ok=env.get("EBBNOTE_HEARTBEAT_OK", "HEARTBEAT_OK"),
        rate_limit=None if rate_limit == "off" else rate_limit,
        public_url=_public_url(env),
        wiping_host=None if trusts_disk else wiping_host,
    )


def _passes(test: Callable[[str], object], value: str) -> bool:
    try:
        return bool(test(value))
    except ValueError:
        return False


def _file(env: Mapping[str, str], *names: str) -> Path | None:
    for name in names:
        if name in env:
            path = _path(env, name)
            if os.path.isdir(path) or env[name].endswith("/"):
                raise BadSetting(f"{name} must name a file, but {path} is a folder.")
            return path
    return None


def _path(env: Mapping[str, str], name: str) -> Path:
    """The path in a variable, made absolute. It need not exist yet."""

    def value_of(reference: re.Match[str]) -> str:
        value = os.path.expandvars(reference[0])
        if value == reference[0] or not value.strip():
            raise BadSetting(f"{name} holds {reference[0]!r}, which cannot be expanded. Write the path in full.")
        return value

    written = env[name]
    if not os.path.exists(written):  # one that exists as it is written may hold notes
        written = _UNEXPANDED.sub(value_of, written)
    try:
        path = Path(written).expanduser().absolute()
        with suppress(FileNotFoundError, PermissionError):
            path.stat()
    except (OSError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "its home folder is unknown"
        raise BadSetting(f"{name} must be a usable path, not {env[name]!r} ({cause}).") from None
    return path


def _notebook_path(env: Mapping[str, str]) -> Path:
    ours, skills = Path("memory.json").absolute(), Path("memory_db.json").absolute()
    default = skills if skills.exists() and not ours.exists() else ours
    return _file(env, "EBBNOTE_PATH", "EBBINGHAUS_DB") or default


def _is_the_skills(env: Mapping[str, str], path: Path) -> bool:
    """Whether the notebook was found the way that the memory-ebbinghaus skill finds its own."""
    if "EBBNOTE_PATH" in env or "EBBNOTE_DATABASE_URL" in env:
        return False
    return "EBBINGHAUS_DB" in env or path.name == "memory_db.json"


def _archive_path(env: Mapping[str, str], notebook: Path) -> Path:
    like_the_skill = "EBBINGHAUS_DB" in env and "EBBNOTE_PATH" not in env
    folder = Path.cwd() if like_the_skill else notebook.parent
    archive = _file(env, "EBBNOTE_ARCHIVE", "EBBINGHAUS_ARCHIVE") or folder / "MEMORY.md"
    if archive.resolve() == notebook.resolve():
        raise BadSetting("EBBNOTE_ARCHIVE and EBBNOTE_PATH must name different files.")
    return archive


def header_safe(name: str, value: str) -> str:
    if not _HEADER_SAFE.fullmatch(value):
        raise BadSetting(f"{name} must be printable ASCII with no spaces, since it travels in a header.")
    if value.startswith("${") and value.endswith("}"):  # anyone could guess such a token
        raise BadSetting(f"{name} holds the name of a variable that was not expanded. Give its value.")
    return value


def _grants(env: Mapping[str, str]) -> tuple[Grant, ...]:
    grants = [Grant(header_safe("EBBNOTE_TOKEN", env["EBBNOTE_TOKEN"]))] if "EBBNOTE_TOKEN" in env else []
    entries = env["EBBNOTE_TOKENS"].removesuffix(",").split(",") if "EBBNOTE_TOKENS" in env else []
    for number, entry in enumerate(entries, 1):
        where = f"EBBNOTE_TOKENS, entry {number},"
        parts = _TOKENS_ENTRY.fullmatch(":".join(part.strip() for part in entry.split(":")))
        if not parts or not NOTEBOOK_NAME.fullmatch(parts["notebook"]):
            forms = "notebook:token, notebook:token:read or notebook:token:read:conversations"
            raise BadSetting(f"{where} must be {forms}.")
        token = header_safe(where, parts["token"])
        if any(grant.token == token for grant in grants):
            raise BadSetting(f"{where} uses a token that is already in use. Give each entry its own.")
        access = parts["access"]
        grants.append(Grant(token, parts["notebook"], read_only=bool(access), sees_conversations=access != ":read"))
    return tuple(grants)


def _llm(env: Mapping[str, str]) -> LlmSettings | None:
    if not (url := web_address(env, "EBBNOTE_LLM_URL", "http://localhost:11434/v1")):
        return None
    if "EBBNOTE_LLM_MODEL" not in env:
        raise BadSetting("EBBNOTE_LLM_MODEL must name a model when EBBNOTE_LLM_URL is set.")
    key = header_safe("EBBNOTE_LLM_KEY", env["EBBNOTE_LLM_KEY"]) if "EBBNOTE_LLM_KEY" in env else None
    extra = env.get("EBBNOTE_LLM_EXTRA", "{}")
    if not _passes(lambda text: isinstance(json.loads(text), dict), extra):
        raise BadSetting('EBBNOTE_LLM_EXTRA must be a JSON object, such as {"temperature": 0}.')
    timeout = float(env.get("EBBNOTE_LLM_TIMEOUT", LlmSettings.timeout))
    return LlmSettings(url, env["EBBNOTE_LLM_MODEL"], key, timeout, json.loads(extra))


def web_address(env: Mapping[str, str], name: str, example: str) -> str | None:
    if name not in env:
        return None
    with suppress(ValueError):
        parts = urlsplit(env[name])
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return env[name].rstrip("/")
    raise BadSetting(f"{name} must be an http(s) base URL, such as {example}.")


def _public_url(env: Mapping[str, str]) -> str | None:
    url = web_address(env, "EBBNOTE_PUBLIC_URL", "https://notes.example.com")
    if url and (url.endswith("/mcp") or re.search("[?#@]", url)):
        raise BadSetting("EBBNOTE_PUBLIC_URL must be the server's own address, with no /mcp, query or user name.")
    return url


def _embeddings(env: Mapping[str, str]) -> str | None:
    value = env.get("EBBNOTE_EMBEDDINGS", DEFAULT_MODEL)
    if value.lower() == "off":
        return None
    # A folder that is missing now may be mounted later. That is an outage of the model, not a bad setting.
    if value.startswith(("/", ".", "~")) or os.path.isdir(value):
        return str(_path(env, "EBBNOTE_EMBEDDINGS"))
    if not _HUB_NAME.fullmatch(value):
        raise BadSetting("EBBNOTE_EMBEDDINGS must be a hub name (owner/model), a folder, or off.")
    return value
