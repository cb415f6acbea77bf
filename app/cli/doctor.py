"""`ebbnote doctor`: check each part, and say how to repair it."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from .. import operations
from ..api.schemas import MAX_LIMIT
from ..api.text import counted, one_line
from ..client.callers import open_caller
from ..domain.errors import BadSetting, Damaged, EbbnoteError, Forbidden
from ..domain.times import utc_now, write_time
from ..hooks.agents import AGENTS, are_hooks_off
from ..hooks.install import hook_problems
from ..hooks.state import is_failing, last_event, last_failure
from ..service import OpenMemory
from ..store.file.rescue import rescue_notebook
from ..user import place, prompt_queue
from .context import Run, command

_NO_TOKEN = "No token is set: only this machine is served."
_TRIAL_TEXT = "We agreed in today's meeting that the staging database will move to port 6543 before the next release."


class Check(NamedTuple):
    name: str
    ok: bool
    message: str


@command()
def doctor(run: Run) -> None:
    """Check the settings, store, model, LLM and hooks.

    If the notebook is damaged, its readable notes are saved to a new file beside it.
    """
    checks = list(_checks(run))
    failed = list(dict.fromkeys(check.name for check in checks if not check.ok))
    lines = (f"{'ok' if ok else 'FAIL':6}{name:10}{one_line(message)}" for name, ok, message in checks)
    run.show({"ok": not failed, "checks": [check._asdict() for check in checks]}, lines)
    if failed:
        raise EbbnoteError(f"These need attention: {', '.join(failed)}.")


def _checks(run: Run) -> Iterator[Check]:
    try:
        memory = run.caller.memory
    except BadSetting as error:
        yield Check("settings", False, f"{error} The other checks need this corrected first.")
        return
    if memory is None:
        yield _server(run)
    else:
        yield Check("settings", True, "The server asks for a token." if memory.settings.grants else _NO_TOKEN)
        yield from _store(memory, run.path)
        yield _model(memory)
        yield _llm(memory)
    yield from _hooks()


def _server(run: Run) -> Check:
    try:
        stats = run.call(operations.STATS)
    except EbbnoteError as error:
        return Check("server", False, str(error))
    held = f"It runs Ebbnote {stats.version}, and the notebook holds {counted(stats.notes)}."
    return Check("server", not stats.warnings, " ".join([held, *stats.warnings]))


def _hooks() -> Iterator[Check]:
    if record := place.recorded():
        yield from (_agent(name, choices) for name, choices in record.agents.items())
        yield _kept_lately(record)
    said = []
    if waiting := prompt_queue.prompt_times():
        said.append(f"{counted(len(waiting), 'prompt')} not yet captured.")
    if failure := last_failure():
        said.append(f"Their last failure was at {failure}")
    if is_failing():
        said.append("Mend any other FAIL, send the agent a prompt, and run this again.")
    if said:
        yield Check("hooks", not is_failing(), " ".join(said))


def _agent(name: str, choices: dict[str, bool]) -> Check:
    try:
        problems = hook_problems(name, keeps_conversations=choices.get("conversations", False))
    except (EbbnoteError, OSError) as error:
        problems = [str(error)]
    if are_hooks_off(os.environ):
        problems.append("EBBNOTE_HOOKS turns them off for an agent that is started from here.")
    last = last_event(name)
    said = list(problems) if problems else [f"They are on for {name}."]
    said.append(f"The last event was at {write_time(last)}." if last else f"None has run. {AGENTS[name].next_step}")
    if choices.get("capture") and "conversations" not in choices:
        said.append(f"No conversation is kept until you run `ebbnote setup {name}` again.")
    return Check("hooks", not problems, " ".join(said))


def _kept_lately(record: place.Place) -> Check:
    """In the agents' notebook, which need not be the one that this command's variables name."""
    lately = {"since": write_time(utc_now() - timedelta(days=7)), "limit": MAX_LIMIT}
    try:
        with closing(open_caller(record)) as caller:
            notes = caller.call(operations.LIST_NOTES, lately).total
            conversations = []
            with suppress(Forbidden):  # the token may be for notes alone
                conversations = caller.call(operations.LIST_CONVERSATIONS, lately).conversations
    except EbbnoteError as error:
        return Check("hooks", False, f"Their notebook cannot be read. {error}")
    exchanges = counted(sum(one.exchanges for one in conversations), "exchange")
    kept = f"{counted(notes)} and {counted(len(conversations), 'conversation')} with {exchanges}"
    return Check("hooks", True, f"In the last 7 days their notebook got {kept}.")


def _store(memory: OpenMemory, path: Path | None) -> Iterator[Check]:
    try:
        count = memory.notebook.count()
    except EbbnoteError as error:
        yield Check("store", False, str(error))
        if isinstance(error, Damaged) and path:
            yield from _rescue(memory, path)
        return
    yield from (Check("store", False, warning) for warning in memory.notebook.warnings())
    if path and (folder := _unwritable_folder(path)):
        yield Check("store", False, f"This user cannot write in {folder}. Change its owner, or set EBBNOTE_PATH.")
    elif path and not path.exists():
        yield Check("store", True, f"{path} does not exist yet. The first note will create it.")
    else:
        held = f"{counted(count.live)}, and {count.archived:,} archived"
        yield Check("store", True, f"{path or 'PostgreSQL'} holds {held}.")
    try:  # they are all read, since damage may be anywhere in their file
        if exchanges := sum(1 for _ in memory.conversations.scan()):
            yield Check("store", True, f"Its conversations hold {counted(exchanges, 'exchange')}.")
    except EbbnoteError as error:
        yield Check("store", False, str(error))


def _unwritable_folder(path: Path) -> Path | None:
    folder = next(folder for folder in path.parents if folder.exists())
    return None if folder.is_dir() and os.access(folder, os.W_OK | os.X_OK) else folder


def _rescue(memory: OpenMemory, path: Path) -> Iterator[Check]:
    try:
        rescue = rescue_notebook(path, memory.settings.stability)
    except (EbbnoteError, OSError) as error:
        yield Check("store", False, f"Its readable notes could not be saved. {error}")
        return
    if rescue is None:
        return
    yield from (Check("store", False, warning) for warning in rescue.warnings)
    saved = (
        f"Saved {counted(rescue.saved)} to {rescue.path}. To go on with them, stop any server, move {path.name} and "
        f"{path.name}.journal to another folder, and rename {rescue.path.name} to {path.name}."
    )
    yield Check("store", False, saved if rescue.saved else "No note in it can be read. Restore a backup.")


def _model(memory: OpenMemory) -> Check:
    model = memory.service.model
    if model.name is None:
        return Check("model", True, "Off: notes are found by their words. Unset EBBNOTE_EMBEDDINGS to use meaning too.")
    if model.get(however_long=True):
        return Check("model", True, f"{model.name} loads.")
    cure = "Let this machine reach the Hugging Face hub once, or set EBBNOTE_EMBEDDINGS to a model's folder or to off."
    return Check("model", False, f"{model.problem} {cure}")


def _llm(memory: OpenMemory) -> Check:
    llm = memory.settings.llm
    if llm is None or memory.service.llm is None:
        advice = "Set EBBNOTE_LLM_URL to have one distil them."
        return Check("llm", True, f"None is set, so notes keep their wording. {advice}")
    trial = memory.service.llm.distill(_TRIAL_TEXT)
    if trial.distiller == "llm":
        return Check("llm", True, f"{llm.model} distilled a trial note.")
    cure = "Check EBBNOTE_LLM_URL, EBBNOTE_LLM_MODEL, EBBNOTE_LLM_KEY and EBBNOTE_LLM_TIMEOUT."
    return Check("llm", False, f"A trial note failed. {' '.join(trial.warnings)} {cure}")
