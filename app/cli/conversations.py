"""The commands that read a file of messages, and the list of conversations. `show` and `forget` take their ids too."""

import json
import re
from typing import Any

import click

from .. import operations
from ..api.conversations import conversation_page, kept
from ..api.text import captured
from ..domain.errors import Invalid
from .context import Run, command, decoded

_START_OF_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\]{])')  # an object, or a list of objects


@command(options_of=operations.LIST_CONVERSATIONS)
def conversations(run: Run, **given: Any) -> None:
    """List conversations, the latest first. `ebbnote show ID` reads one."""
    reply = run.call(operations.LIST_CONVERSATIONS, **given)
    run.warn_if_missing()
    run.show(reply, conversation_page(reply))


@command(options_of=operations.KEEP_CONVERSATION)
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--source", required=True, help="Your own id for the conversation.")
def keep(run: Run, file: str, **given: Any) -> None:
    """Keep the conversation in FILE, a JSON list of messages. For exports and transcripts, use `import`."""
    fields = _fields_in(file, _read(file), operations.KEEP_CONVERSATION)
    reply = run.call(operations.KEEP_CONVERSATION, **fields | given)
    reply.warnings += run.index(exchange_seconds=2)
    run.show(reply, kept(reply))


@command(options_of=operations.CAPTURE)
@click.argument("file", type=click.Path(allow_dash=True))
def capture(run: Run, file: str, **given: Any) -> None:
    """Keep what matters of the conversation in FILE: a JSON list of messages, or the user's own words."""
    said = _read(file)
    if file.lower().endswith(".json") or _START_OF_JSON.match(said):
        fields = _fields_in(file, said, operations.CAPTURE)
    else:
        fields = {"messages": [{"role": "user", "content": said}]}
    reply = run.call(operations.CAPTURE, **fields | given)
    ending = ["Nothing was stored: this is a dry run."] if "dry_run" in given else []
    run.show(reply, captured(reply) + ending)


def _read(file: str) -> str:
    with click.open_file(file, "rb") as opened:
        return decoded(opened.read())


def _fields_in(file: str, text: str, operation: operations.Operation[Any]) -> dict[str, Any]:
    """The JSON is a list of messages, one message, or a request to Ebbnote or to a model."""
    try:
        read = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file} is not JSON ({error}). For a whole export, use `ebbnote import`.") from None
    if not isinstance(read, dict):
        return {"messages": read}
    if "role" in read:
        return {"messages": [read]}
    return {name: value for name, value in read.items() if name in operation.arguments.fields}
