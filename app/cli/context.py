"""What the commands share: their options, the notebook, and the way a reply is shown."""

import functools
import json
import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click
from marshmallow import fields, missing

from ..api.field_types import Choice, DaysOrForever, IdList, Pairs, Whole
from ..api.replies import with_codes
from ..client.callers import Caller, open_caller
from ..config import DEFAULT_NOTEBOOK
from ..domain.errors import EbbnoteError, Invalid
from ..domain.times import utc_now
from ..operations import Operation
from ..store.file import FileStore
from ..user.place import for_command
from ..user.projects import project_of
from . import terminal

R = TypeVar("R")

# For `--help`. Any other kind of field goes by the name of its class.
_METAVARS = {Whole: "N", fields.Float: "N", DaysOrForever: "N|forever", IdList: "ID", Pairs: "KEY:VALUE"}


class Run:
    """One run of a command."""

    def __init__(self, notebook: str | None, as_json: bool) -> None:
        self.notebook = notebook
        self.as_json = as_json

    @functools.cached_property
    def caller(self) -> Caller:
        context = click.get_current_context()
        caller = open_caller(for_command(), self.notebook, context.obj or utc_now)
        context.call_on_close(caller.close)
        return caller

    @property
    def file_store(self) -> FileStore | None:
        memory = self.caller.memory
        return memory.service.store if memory and isinstance(memory.service.store, FileStore) else None

    @property
    def path(self) -> Path | None:
        """The notebook's file. None on a server and in PostgreSQL."""
        return self.file_store.paths(self.caller.name)[0].resolve() if self.file_store else None

    def call(self, operation: Operation[R], **given: object) -> R:
        return self.caller.call(operation, {name: _as_typed(value) for name, value in given.items()})

    def missing_file(self) -> list[str]:
        """A warning if the notebook's file is missing, since a result from the wrong folder only looks empty."""
        if not self.path or self.path.exists():
            return []
        option = "" if self.caller.name == DEFAULT_NOTEBOOK else f" --notebook {self.caller.name}"
        return [f"There is no notebook at {self.path}. Set EBBNOTE_PATH, or create one with `ebbnote status{option}`."]

    def warn_if_missing(self) -> None:
        terminal.warn(self.missing_file())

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

    def index(self, exchange_seconds: float = math.inf) -> list[str]:
        """Index the notes that wait, and then exchanges for about this long, as a server does in the background.

        It returns warnings, and never fails the command, whose notes are already stored.
        """
        if not (memory := self.caller.memory):
            return []
        backfill, model = memory.service.backfill, memory.service.model
        try:
            with terminal.progress("Indexing notes by meaning" if model.name else "Comparing notes") as tell:
                warnings = backfill.finish(memory.name, tell)
            if exchange_seconds and not warnings and backfill.pending_exchanges(memory.name):
                if not model.get(however_long=exchange_seconds == math.inf):
                    return [model.problem or ""]
                with terminal.progress("Indexing exchanges by meaning (safe to stop)") as tell:
                    backfill.finish_exchanges(memory.name, tell, exchange_seconds)
        except (EbbnoteError, KeyboardInterrupt) as error:
            return [f"The rest is found by its words, and is indexed when the notebook is next used. {error}".strip()]
        return warnings


def command(
    name: str | None = None, options_of: Operation[Any] | None = None, help: str | None = None, **flags: str | None
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes a Run, and then the arguments and the options that were given.

    Each optional field of the operation is an option. `flags` renames a field's option, or with None leaves it out.
    """
    operation_fields = options_of.arguments.fields if options_of else {}

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(notebook: str | None, as_json: bool, **options: Any) -> None:
            given = {key: _as_field(key, value) for key, value in options.items() if value not in (None, ())}
            with terminal.quiet():
                function(Run(notebook, as_json), **given)

        made = click.command(name, help=help)(run)
        for key, field in operation_fields.items():
            flag = flags.get(key, key.replace("_", "-"))
            if flag and not field.required and key != "format":
                made.params.append(_option(key, flag, field))
        made.params.append(click.Option(["--notebook"], metavar="NAME", help="Use this notebook."))
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print the route's reply."))
        return made

    return decorate


def decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise Invalid("The input is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None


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


def _as_field(key: str, value: Any) -> Any:
    if key in ("tag", "tags", "exclude"):  # each use of such an option may hold several values
        return ",".join(value)
    if key in ("about", "ends") and value.lower() == "null":
        return None
    if key == "project" and value == ".":
        if project := project_of(os.getcwd()):
            return project
        raise click.UsageError("This folder is in no project. Give --project a name, or leave it out.")
    return value


def _as_typed(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_as_typed, value))
    if isinstance(value, str):  # under an ASCII locale, other letters reach us as escaped bytes
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value
