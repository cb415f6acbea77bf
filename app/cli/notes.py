"""The commands about single notes."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from .. import operations
from ..api import replies
from ..api.conversations import exchange_page, forgotten, quotation
from ..api.text import WIDTH, captured, found_line, note_line, one_line, replaced
from ..domain.errors import Invalid, NotFound
from ..domain.exchange import CONVERSATION_OR_EXCHANGE_ID
from ..domain.note import CATEGORIES, MAX_TEXT
from ..operations import Operation
from .context import Run, command

# Ids are printed in brackets, and get pasted with them.
_id = click.argument("id", callback=lambda _context, _parameter, id: id.strip("[]"))
_ids = click.argument(
    "ids", metavar="ID...", nargs=-1, required=True, callback=lambda _context, _, ids: [id.strip("[]") for id in ids]
)


@command(options_of=operations.REMEMBER, tags="tag", pinned="pin")
@click.argument("text")
def add(run: Run, text: str, category: str = "", tags: str = "", **given: Any) -> None:
    """Remember TEXT, or standard input if it is -. An unknown category becomes a tag."""
    if text == "-":
        data = sys.stdin.buffer.read(8 * MAX_TEXT)
        if len(data) == 8 * MAX_TEXT:
            raise Invalid(f"Standard input is over the limit of {MAX_TEXT:,} characters. Try `ebbnote import -`.")
        text = data.decode("utf-8-sig", "surrogateescape").strip()
    category, warnings = category.strip(), []
    if category and category.lower() not in CATEGORIES:
        warnings.append(f"The category {category!r} is not one of {', '.join(CATEGORIES)}, so it became a tag.")
        tags, category = f"{tags},{category}", ""
    reply = run.call(operations.REMEMBER, text=text, category=category or None, tags=tags or None, **given)
    reply.warnings = [*warnings, *reply.warnings, *run.finish_vectors()]
    verb = "Already known" if reply.outcome == "repeated" else "Added"
    replacing = [f"It replaces {given['replaces']}, which is now archived."] if "replaces" in given else []
    run.show(reply, [_said(verb, reply.note), *replacing])
    for close in reply.similar:
        run.remark(f"Similar: {note_line(close, WIDTH)}")
    for doubt in reply.doubts:
        run.remark(f"In doubt. If it is outdated: ebbnote replace {doubt.old.id} {doubt.new.id}")


@command(options_of=operations.CAPTURE)
@click.argument("file", type=click.Path(allow_dash=True))
def capture(run: Run, file: str, **given: Any) -> None:
    """Keep what matters of the conversation in FILE: a JSON list of messages, or the user's own words."""
    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    try:
        said = data.decode(json.detect_encoding(data))
        is_json = file.lower().endswith(".json") or re.match(r'\s*(\{\s*"|\[\s*[\]{])', said)
        read = json.loads(said) if is_json else [{"role": "user", "content": said}]
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file} cannot be read ({error}). For a whole export, use `ebbnote import`.") from None
    if not isinstance(read, dict):
        fields = {"messages": read}
    elif "role" in read:
        fields = {"messages": [read]}
    else:  # a request to Ebbnote or to a model, which has the messages among its fields
        fields = {name: value for name, value in read.items() if name in operations.CAPTURE.arguments.fields}
    reply = run.call(operations.CAPTURE, **fields | given)
    run.show(reply, [*captured(reply), *(["Nothing was stored: this is a dry run."] if "dry_run" in given else [])])


@command(options_of=operations.ASK_BY_POST)
@click.argument("question")
def ask(run: Run, question: str, **given: Any) -> None:
    """Find the notes and the exchanges that answer QUESTION, best first."""
    # With no server to do it in the background, notes that were converted or added by hand get their vectors here.
    warnings = run.finish_vectors()
    run.embed_new_exchanges()
    reply = run.call(operations.ASK_BY_POST, q=question, **given)
    reply.warnings = [*warnings, *reply.warnings]
    run.warn_if_missing()
    run.show(reply, [*map(found_line, reply.notes), *map(quotation, reply.exchanges)])
    if reply.omitted:
        run.remark(f"{reply.omitted} more left out to fit the budget.")
    elif not (reply.notes or reply.exchanges):
        run.remark("No note is relevant.")


@command(options_of=operations.GET_CONVERSATION)
@_id
def show(run: Run, id: str, **given: Any) -> None:
    """Print a note with those that it replaced, a conversation, or an exchange with those around it."""
    try:
        reply = run.call(operations.GET_NOTE, id=id)
    except NotFound:
        if not CONVERSATION_OR_EXCHANGE_ID.fullmatch(id):
            raise
        page = run.call(operations.GET_CONVERSATION, id=id, **given)
        run.show(page, exchange_page(page))
        return
    fields = msgspec.to_builtins(reply.note) | {"tags": ", ".join(reply.note.tags)}
    lines = [f"{name + ':':15}{one_line(str(value))}" for name, value in fields.items() if value not in (None, "", {})]
    run.show(reply, [*lines, *(f"{'replaced:':15}{note_line(old)}" for old in reply.history)])


@command(options_of=operations.FORGET_MANY, ids=None)
@click.argument("ids", metavar="[ID]...", nargs=-1)
def forget(run: Run, ids: tuple[str, ...] = (), **given: Any) -> None:
    """Erase notes, exchanges and conversations for good."""
    if bool(ids) == ("mentioning" in given):
        raise click.UsageError("Give either ids or --mentioning TEXT.")
    reply = run.call(operations.FORGET_MANY, ids=[id.strip("[]") for id in ids] or None, **given)
    run.show(reply, forgotten(reply))


@command()
@click.argument("old")
@click.argument("new")
def replace(run: Run, old: str, new: str) -> None:
    """Archive the note OLD, which the note NEW makes outdated."""
    reply = run.call(operations.REPLACE, old=old.strip("[]"), new=new.strip("[]"))
    run.show(reply, replaced(reply))


@command(options_of=operations.EDIT, tags="tag", pinned=None, original=None)
@_id
def edit(run: Run, id: str, **given: Any) -> None:
    """Correct a note's text or its other fields."""
    reply = run.call(operations.EDIT, id=id, **given)
    run.show(reply, [_said("Saved", reply.note)])


def _for_one(name: str, help: str, verb: str, operation: Operation[replies.OneNote], **fields: bool) -> click.Command:
    @_id
    def change(run: Run, id: str) -> None:
        reply = run.call(operation, id=id, **fields)
        run.show(reply, [_said(verb, reply.note)])

    return command(name, help=help)(change)


def _for_many(name: str, help: str, verb: str, operation: Operation[replies.ManyNotes]) -> click.Command:
    @_ids
    def change(run: Run, ids: list[str]) -> None:
        reply = run.call(operation, ids=ids)
        as_the_route = replies.OneNote(reply.notes[0], reply.warnings) if len(ids) == 1 else reply
        run.show(as_the_route, (_said(verb, note) for note in reply.notes))

    return command(name, help=help)(change)


review = _for_many("review", "Renew notes, and slow their fading.", "Reviewed", operations.REVIEW_MANY)
archive = _for_many("archive", "Put notes out of sight, until you `restore` them.", "Archived", operations.ARCHIVE_MANY)
restore = _for_many("restore", "Bring back archived or replaced notes.", "Restored", operations.RESTORE_MANY)
pin = _for_one("pin", "Keep a note from fading.", "Pinned", operations.EDIT, pinned=True)
unpin = _for_one("unpin", "Let a pinned note fade again.", "Unpinned", operations.EDIT, pinned=False)


def _said(verb: str, note: replies.Note) -> str:
    return f"{verb} [{note.id}] {one_line(note.text, WIDTH)}"
