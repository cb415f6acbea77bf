"""Choosing the notebook that agents share, and getting it ready for them."""

import os
from contextlib import closing
from dataclasses import replace

import tzlocal

from .. import operations
from ..api.schemas import notebook_name
from ..client.callers import Caller, open_caller
from ..config import read_settings
from ..domain.errors import BadSetting, EbbnoteError, Forbidden
from ..domain.times import zone_named
from ..user.files import folder, open_private
from ..user.place import Place
from .state import unmade_mark

_MODEL = ("EBBNOTE_EMBEDDINGS", "EBBNOTE_STABILITY", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")


def chosen(old: Place | None, notebook: str | None, llm: bool) -> Place:
    """The place that the environment names, else the one already recorded, else a new one."""
    given = Place(dict(os.environ))
    new = replace(old) if old else Place({})
    if given.address or not old:
        named = Place(_location(given))
        if named.address == new.address:
            new.env |= named.env
        else:
            new = Place(named.env, agents=new.agents)
    if notebook:
        new.notebook = notebook_name(notebook)
    if new.server:
        return new
    recorded = (*_MODEL, "EBBNOTE_LLM_") if llm else _MODEL
    new.env |= {name: value for name, value in given.env.items() if name.startswith(recorded)}
    settings = read_settings(new.env)
    if "EBBNOTE_EMBEDDINGS" in new.env:  # a folder, by its whole path
        new.env["EBBNOTE_EMBEDDINGS"] = settings.embeddings or "off"
    if llm and not settings.llm:
        raise BadSetting("--llm needs an LLM. Set EBBNOTE_LLM_URL and EBBNOTE_LLM_MODEL, and run it again.")
    return new


def _location(given: Place) -> dict[str, str]:
    """Variables that lead to the same notebook from any folder."""
    if server := given.server:
        return {"EBBNOTE_SERVER": server[0], "EBBNOTE_TOKEN": server[1] or ""}
    default = {} if given.address else {"EBBNOTE_PATH": str(folder("DATA") / "memory.json")}
    settings = read_settings(given.env | default)
    if settings.database_url:
        return {"EBBNOTE_DATABASE_URL": settings.database_url}
    return {"EBBNOTE_PATH": str(settings.path), "EBBNOTE_ARCHIVE": str(settings.archive)}


def prepare(place: Place) -> list[str]:
    """Make the notebook if there is none, and get the model, for which a hook has no time. Return warnings."""
    with closing(open_caller(place)) as caller:
        try:
            if not caller.memory and place.any_agent("capture"):  # find out now whether the token may write
                caller.call(operations.CAPTURE, {"messages": []})
            if _is_new(caller):
                caller.call(operations.CHANGE_SETTINGS, {"tz": _this_zone()})
            if not caller.memory:
                return []
            service = caller.memory.service
            if service.model.problem and not service.model.get(however_long=True):
                return [service.model.problem]
            return service.backfill.finish(caller.name)
        except Forbidden as error:
            return [f"{error} With a token that only reads, set up with --no-capture."]
        except EbbnoteError as error:
            open_private(unmade_mark()).close()
            return [f"The notebook could not be prepared. {error}"]


def _is_new(caller: Caller) -> bool:
    if caller.memory:
        return caller.memory.notebook.settings() is None
    is_empty = not caller.call(operations.LIST_NOTES, {"archived": "any", "limit": 1}).total
    return is_empty and caller.call(operations.GET_SETTINGS, {}).tz == "UTC"


def _this_zone() -> str:
    try:
        return str(zone_named(tzlocal.get_localzone_name()))
    except (ValueError, LookupError):
        return "UTC"
