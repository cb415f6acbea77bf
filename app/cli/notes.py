"""The commands about single notes."""

import sys
from typing import Any

import click
import msgspec

from .. import operations
from ..api import replies
from ..api.conversations import exchange_page, forgotten, quotation
from ..api.text import WIDTH, found_line, note_line, one_line, replaced
from ..domain.errors import Invalid, NotFound
from ..domain.exchange import CONVERSATION_OR_EXCHANGE_ID
from ..domain.note import CATEGORIES, MAX_TEXT
from .context import Run, command, decoded


@command(options_of=operations.REMEMBER, tags="tag", pinned="pin")
@click.argument("text")
def add(run: Run, text: str, category: str = "", tags: str = "", **given: Any) -> None:
    """Remember TEXT, or standard input if it is -. An unknown category becomes a tag."""
    if text == "-":
        data = sys.stdin.buffer.read(8 * MAX_TEXT)
        if len(data) == 8 * MAX_TEXT:
            raise Invalid(f"Standard input is over the limit of {MAX_TEXT:,} characters. Try `ebbnote import -`.")
        text = decoded(data).strip()
    category = category.strip()
    warnings = []
    if category and category.lower() not in CATEGORIES:
        warnings.append(f"The category {category!r} is not one of {', '.join(CATEGORIES)}, so it became a tag.")
        tags += f",{category}"
        category = ""
    reply = run.call(operations.REMEMBER, text=text, category=category or None, tags=tags or None, **given)
    reply.warnings = [*warnings, *reply.warnings, *run.index(exchange_seconds=0)]
    lines = [_said("Already known" if reply.outcome == "repeated" else "Added", reply.note)]
    if "replaces" in given or reply.outcome == "replaced":
        outdated = given.get("replaces", "a captured note that said the same")
        lines.append(f"It replaces {outdated}, which is now archived.")
    run.show(reply, lines)
    for close in reply.similar:
        run.remark(f"Similar: {note_line(close, WIDTH)}")
    for doubt in reply.doubts:
        run.remark(f"In doubt. If it is outdated: ebbnote replace {doubt.old.id} {doubt.new.id}")


@command(options_of=operations.ASK_BY_POST)
@click.argument("question")
def ask(run: Run, question: str, **given: Any) -> None:
    """Find the notes and the exchanges that answer QUESTION, best first."""
    warnings = run.index(exchange_seconds=2)  # a long history takes many minutes, and words find the rest meanwhile
    reply = run.call(operations.ASK_BY_POST, q=question, **given)
    reply.warnings = [*warnings, *reply.warnings]
    run.warn_if_missing()
    run.show(reply, [*map(found_line, reply.notes), *map(quotation, reply.exchanges)])
    if reply.omitted:
        run.remark(f"{reply.omitted} more left out to fit the budget.")
    elif not (reply.notes or reply.exchanges):
        run.remark("No note is relevant.")


@command(options_of=operations.GET_CONVERSATION)
@click.argument("id")
def show(run: Run, id: str, **given: Any) -> None:
    """Print a note with those that it replaced, a conversation, or an exchange with those around it."""
    try:
        reply = run.call(operations.GET_NOTE, id=id)
    except NotFound:
        if not CONVERSATION_OR_EXCHANGE_ID.fullmatch(id.strip("[]")):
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
    reply = run.call(operations.FORGET_MANY, ids=ids or None, **given)
    run.show(reply, forgotten(reply))


@command()
@click.argument("old")
@click.argument("new")
def replace(run: Run, **given: str) -> None:
    """Archive the note OLD, which the note NEW makes outdated."""
    reply = run.call(operations.REPLACE, **given)
    run.show(reply, replaced(reply))


@command(options_of=operations.EDIT, tags="tag", pinned=None, original=None)
@click.argument("id")
def edit(run: Run, **given: Any) -> None:
    """Correct a note's text or its other fields."""
    reply = run.call(operations.EDIT, **given)
    run.show(reply, [_said("Saved", reply.note)])


def _pinning(name: str, help: str, verb: str, *, pinned: bool) -> click.Command:
    @click.argument("id")
    def change(run: Run, id: str) -> None:
        reply = run.call(operations.EDIT, id=id, pinned=pinned)
        run.show(reply, [_said(verb, reply.note)])

    return command(name, help=help)(change)


def _for_ids(name: str, verb: str, operation: operations.Operation[replies.ManyNotes]) -> click.Command:
    @click.argument("ids", metavar="ID...", nargs=-1, required=True)
    def change(run: Run, ids: tuple[str, ...]) -> None:
        reply = run.call(operation, ids=ids)
        as_the_route = replies.OneNote(reply.notes[0], reply.warnings) if len(ids) == 1 else reply
        run.show(as_the_route, (_said(verb, note) for note in reply.notes))

    return command(name, help=operation.summary)(change)


review = _for_ids("review", "Reviewed", operations.REVIEW_MANY)
archive = _for_ids("archive", "Archived", operations.ARCHIVE_MANY)
restore = _for_ids("restore", "Restored", operations.RESTORE_MANY)
pin = _pinning("pin", "Keep a note from fading.", "Pinned", pinned=True)
unpin = _pinning("unpin", "Let a pinned note fade again.", "Unpinned", pinned=False)


def _said(verb: str, note: replies.Note) -> str:
    return f"{verb} [{note.id}] {one_line(note.text, WIDTH)}"
