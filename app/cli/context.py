"""What the commands share: their options, the service, and the way a reply is shown."""

import functools
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click
from marshmallow import fields, missing

from ..api.field_types import Choice, DaysOrForever, IdList, Pairs, Whole
from ..api.replies import with_codes
from ..client.callers import Caller, Local, open_caller
from ..config import DEFAULT_NOTEBOOK
from ..domain.errors import EbbnoteError
from ..domain.times import utc_now
from ..operations import Operation
from ..service import OpenMemory
from ..store.file import FileStore
from ..user.place import Place, for_command
from ..user.projects import project_of
from . import terminal

R = TypeVar("R")

# For `--help`. Any other kind of field goes by the name of its class.
_METAVARS = {Whole: "N", fields.Float: "N", DaysOrForever: "N|forever", IdList: "ID", Pairs: "KEY:VALUE"}


class Run:
    """One run of a command."""

    def __init__(self, context: click.Context, notebook: str | None, as_json: bool) -> None:
        self.as_json, self._context, self._notebook = as_json, context, notebook

    @functools.cached_property
    def place(self) -> Place:
        return for_command()

    @functools.cached_property
    def caller(self) -> Caller:
        caller = open_caller(self.place, self._notebook, self._context.obj or utc_now)
        self._context.call_on_close(caller.close)
        return caller

    @property
    def local(self) -> OpenMemory | None:
        """None where the notebook is on a server."""
        return self.caller.memory if isinstance(self.caller, Local) else None

    @property
    def file_store(self) -> FileStore | None:
        store = self.local.service.store if self.local else None
        return store if isinstance(store, FileStore) else None

    @property
    def path(self) -> Path | None:
        """The notebook's file. None on a server and in PostgreSQL."""
        return self.file_store.paths(self.local.name)[0].resolve() if self.local and self.file_store else None

    def call(self, operation: Operation[R], **given: object) -> R:
        return self.caller.call(operation, {name: _as_typed(value) for name, value in given.items()})

    def missing_file(self) -> str | None:
        """A warning if the notebook's file is missing, since a result from the wrong folder only looks empty."""
        if not self.local or not self.path or self.path.exists():
            return None
        option = "" if self.local.name == DEFAULT_NOTEBOOK else f" --notebook {self.local.name}"
        return f"There is no notebook at {self.path}. Set EBBNOTE_PATH, or create one with `ebbnote status{option}`."

    def warn_if_missing(self) -> None:
        if missing := self.missing_file():
            terminal.warn([missing])

    def show(self, reply: object, lines: Iterable[str]) -> None:
        """Print the route's reply, or these lines with its warnings on standard error."""
        reply = with_codes(reply)
        if self.as_json:
            click.echo(terminal.json_text(reply))
            return
        if text := "\n".join(lines):
            click.echo(text)
        terminal.warn(getattr(reply, "warnings", ()))

    def remark(self, line: str) -> None:
        """Print a line for a person. It stays off standard output, where scripts look for ids in brackets."""
        if not self.as_json:
            click.echo(line, err=True)

    def finish_kinds(self) -> None:
        """Give waiting notes their kinds and days. A server does that in the background, but a command has none."""
        if self.local and self.local.service.backfill.unclassified(self.local.name):
            terminal.warn(self.finish_vectors())

    def embed_new_exchanges(self) -> None:
        """Embed exchanges for two seconds, since a long history takes many minutes. Words find the rest meanwhile."""
        with suppress(EbbnoteError):  # the ask reports it
            if self.local:
                self.local.service.backfill.finish_exchanges(self.local.name, lambda done, total: None, seconds=2)

    def finish_vectors(self, *, with_exchanges: bool = False) -> list[str]:
        """Index what waits, and return warnings. This never fails the command, whose notes are already stored."""
        if not (memory := self.local):
            return []
        backfill, model = memory.service.backfill, memory.service.model
        try:
            with terminal.progress("Indexing notes by meaning" if model.name else "Comparing notes") as tell:
                warnings = backfill.finish(memory.name, tell)
            if with_exchanges and not warnings and backfill.pending_exchanges(memory.name):
                if not model.get(however_long=True):
                    return [model.problem or ""]
                with terminal.progress("Indexing exchanges by meaning (safe to stop)") as tell:
                    backfill.finish_exchanges(memory.name, tell)
        except (EbbnoteError, KeyboardInterrupt) as error:
            return [f"The rest is found by its words, and is indexed when the notebook is next used. {error}".strip()]
        return warnings


def command(
    name: str | None = None, options_of: Operation[Any] | None = None, help: str | None = None, **flags: str | None
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes a Run, and then the arguments and the options that were given.

    Each optional field of the operation is an option. `flags` renames a field's option, or with None leaves it out.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(notebook: str | None, as_json: bool, **options: Any) -> None:
            given = {key: value for key, value in options.items() if value is not None and value != ()}
            for key in given.keys() & {"tag", "tags", "exclude"}:  # each use of such an option may hold several values
                given[key] = ",".join(given[key])
            given |= {key: None for key in given.keys() & {"about", "ends"} if given[key].lower() == "null"}
            if given.get("project") == ".":
                given["project"] = _this_project()
            with terminal.quiet():
                function(Run(click.get_current_context(), notebook, as_json), **given)

        made = click.command(name, help=help)(run)
        for key, field in options_of.arguments.fields.items() if options_of else ():
            flag = flags.get(key, key.replace("_", "-"))
            if flag and not field.required and key != "format":
                made.params.append(_option(key, flag, field))
        made.params += [
            click.Option(["--notebook"], metavar="NAME", help="Use this notebook."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print the route's reply."),
        ]
        return made

    return decorate


def _this_project() -> str:
    if project := project_of(os.getcwd()):
        return project
    raise click.UsageError("This folder is in no project. Give --project a name, or leave it out.")


def _option(key: str, flag: str, field: fields.Field[Any]) -> click.Option:
    """The option passes on what was typed, for the operation's schema to check."""
    help = field.metadata.get("description", "")
    if isinstance(field, fields.Boolean):
        names = f"--{flag}" if field.load_default is False else f"--{flag}/--no-{flag}"
        return click.Option([names, key], is_flag=True, default=None, help=help)
    if field.load_default is not missing:
        help += f"  [default: {field.load_default}]"
    kind = type(field)
    metavar = "|".join(field.choices) if isinstance(field, Choice) else _METAVARS.get(kind, kind.__name__.upper())
    return click.Option([f"--{flag}", key], multiple=isinstance(field, fields.List), metavar=metavar, help=help.strip())


def _as_typed(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_as_typed, value))
    # Under an ASCII locale, as in a cron job, other letters reach us as escaped bytes.
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value
