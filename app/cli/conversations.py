"""The commands about conversations. `show` and `forget` take their ids too."""

import json
from typing import Any, BinaryIO

import click

from .. import operations
from ..api.conversations import conversation_page, kept
from ..domain.errors import Invalid
from .context import Run, command


@command(options_of=operations.LIST_CONVERSATIONS)
def conversations(run: Run, **given: Any) -> None:
    """List conversations, the latest first. `ebbnote show ID` reads one."""
    reply = run.call(operations.LIST_CONVERSATIONS, **given)
    run.warn_if_missing()
    run.show(reply, conversation_page(reply))


@command(options_of=operations.KEEP_CONVERSATION)
@click.argument("file", type=click.File("rb"))
@click.option("--source", required=True, help="Your own id for the conversation.")
def keep(run: Run, file: BinaryIO, **given: Any) -> None:
    """Keep the conversation in FILE, a JSON list of messages. For exports and transcripts, use `import`."""
    try:
        read = json.load(file)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file.name} is not JSON ({error}).") from None
    messages = read.get("messages") if isinstance(read, dict) else read
    reply = run.call(operations.KEEP_CONVERSATION, messages=messages, **given)
    run.embed_new_exchanges()
    run.show(reply, kept(reply))
