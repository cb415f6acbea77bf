"""Conversations as plain text. What was said is a quotation on one line, so it cannot pose as anything else."""

from ..domain.exchange import Conversation, Exchange
from . import replies, text
from .text import WIDTH, counted, note_line, one_line

_RECENT_ASKED, _RECENT_ENDING = 60, 80  # bytes: three such lines then fit 150 tokens


def quoted(said: str, width: int | None = None) -> str:
    return '"' + one_line(said, width).replace('"', '\\"') + '"'


def quotation(found: replies.FoundExchange) -> str:
    start = f"[{found.id}] (said on {found.said_on})"
    if found.said_by == "user":
        return f"{start} The user said: {quoted(found.passage)}"
    return f"{start} The user said: {quoted(found.prompt)} The assistant replied: {quoted(found.passage)}"


def recent_line(recent: replies.RecentConversation) -> str:
    asked, ending = _within(recent.title, _RECENT_ASKED), _within(recent.ending, _RECENT_ENDING)
    start = f"[{recent.id}] ({recent.said_on}) Conversation {asked}"
    return f"{start} ended: {ending}" if recent.ending else f"{start} ended with no reply"


def _within(said: str, size: int) -> str:
    width = size
    while len(quoted(said, width).encode()) > size + 4:
        width -= 1
    return quoted(said, width)


def conversation_line(conversation: Conversation) -> str:
    details = [str(conversation.last.date()), conversation.project, counted(conversation.exchanges, "exchange")]
    return f"[{conversation.id}] ({one_line(', '.join(filter(None, details)))}) {quoted(conversation.title)}"


def exchange_lines(exchange: Exchange) -> list[str]:
    """Whole, with its line breaks. Each line of it is marked as a quotation."""
    lines = [f"[{exchange.id}] ({exchange.created:%Y-%m-%d %H:%M} UTC)"]
    for speaker, said in (("The user said:", exchange.prompt), ("The assistant replied:", exchange.reply)):
        if said:
            lines.append(speaker)
        for line in said.splitlines():
            indent = " " * (len(line) - len(line.lstrip()))
            lines.append(f"> {indent}{one_line(line)}".rstrip())
    return lines


def answer(reply: replies.AskReply) -> list[str]:
    """Empty when there is nothing to say, so that it can go into a prompt as it is."""
    return [*map(text.found_line, reply.notes), *map(quotation, reply.exchanges), *text.omitted_lines(reply.omitted)]


def briefing(reply: replies.Briefing) -> list[str]:
    return [*map(text.briefing_line, reply.notes), *text.omitted_lines(reply.omitted), *map(recent_line, reply.recent)]


def forgotten(reply: replies.Forgotten) -> list[str]:
    if reply.counts is None:
        return [f"Forgot [{id}]" for id in reply.forgotten]
    counts = [counted(count, name.removesuffix("s")) for name, count in reply.counts.items() if count]
    found = " and ".join(counts) or "nothing"
    if reply.applied:  # their words are not repeated, since an agent's transcript would keep them
        return [f"Forgot {found}."]
    notes = [note_line(note, WIDTH) for note in reply.notes or ()]
    exchanges = [
        f"[{one.id}] (said on {one.created.date()}) {quoted(one.prompt, WIDTH)}" for one in reply.exchanges or ()
    ]
    return [*notes, *exchanges, f"It is mentioned in {found}. Nothing was erased. To erase it, pass `apply` (--apply)."]


def kept(reply: replies.KeptConversation) -> list[str]:
    where = f" in {conversation_line(reply.conversation)}" if reply.conversation else ""
    return [f"Kept {counted(reply.added, 'exchange')} and skipped {reply.skipped:,}{where}"]


def conversation_page(reply: replies.ConversationPage) -> list[str]:
    summary = f"{len(reply.conversations):,} of {counted(reply.total, 'conversation')}."
    return [*map(conversation_line, reply.conversations), " ".join([summary, *_more(reply.next)])]


def exchange_page(reply: replies.ExchangePage) -> list[str]:
    lines = [line for exchange in reply.exchanges for line in ("", *exchange_lines(exchange))]
    return [conversation_line(reply.conversation), *lines, *_more(reply.next)]


def _more(cursor: str | None) -> list[str]:
    return [f"For more, pass the cursor {cursor}"] if cursor else []
