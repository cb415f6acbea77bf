"""What the command has read, on its way to a server: a zip with a document for each batch, shaped like an export.

The command reads the files itself, since only it knows their projects, and since secrets must not leave the machine.
"""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ..domain.errors import Invalid
from ..domain.exchange import Transcript
from ..domain.lines import FORMAT
from ..domain.note import Note
from ..language.keepable import keepable
from ..language.privacy import without_private
from ..language.secrets import without_secrets
from . import chats, notebooks
from .batch import Batch, Collector, Side
from .exchanges import KEPT_OUT, pairs_of
from .fields import Record
from .json_records import Document
from .report import Tallies

# The command does not know the stability that the server gives a new note. It reads with this one, and leaves it out.
SERVERS_STABILITY = math.nextafter(1, 2)
_MESSAGES_A_RECORD = 800  # a request has a limit on the size of a record


class _Upload(msgspec.Struct):
    """The fields of a batch that an export does not have."""

    name: str
    format: str
    project: str | None
    names_settings: bool
    is_export: bool
    is_history: bool
    piped: dict[str, Side]
    undated: set[str]
    derived: set[str]
    twins: set[str]
    raw: dict[str, bool]


def packed(batches: Iterable[Batch], tallies: Tallies) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, batch in enumerate(batches):
            document = {
                "format": FORMAT,
                "upload": msgspec.convert(batch, _Upload, from_attributes=True),
                **({"settings": batch.settings} if batch.settings else {}),
                "notes": list(map(_note_record, batch.notes)),
                "transcripts": [record for transcript in batch.transcripts for record in _masked(transcript, tallies)],
                "forgotten": batch.forgettings,
                "conversations": batch.parts,
            }
            archive.writestr(f"{number:04}.json", msgspec.json.encode(document))
    return output.getvalue()


def read(document: Document, notes: Collector) -> None:
    """Its notes and messages are checked as those of any other file are."""
    try:
        upload = msgspec.convert(document.member("upload"), _Upload)
    except msgspec.ValidationError as error:
        raise Invalid(f'"upload" is not as this release of the command writes it: {error}.') from None
    notebooks.read(document, notes, "upload", "transcripts")
    for _, record in document.records("transcripts"):
        chats.read_messages(Record(record if isinstance(record, dict) else {}), notes, {})
    for name, value in msgspec.structs.asdict(upload).items():
        setattr(notes.batch, name, value)


def _note_record(note: Note) -> Note | dict[str, Any]:
    return msgspec.structs.asdict(note) | {"stability": None} if note.stability == SERVERS_STABILITY else note


def _masked(transcript: Transcript, tallies: Tallies) -> Iterator[dict[str, Any]]:
    messages, title = [], without_secrets(without_private(transcript.title or ""))
    for prompt, reply in pairs_of(transcript):
        if kept := keepable(prompt.text, reply.text):
            messages.append({"role": "user", "content": kept.prompt, "created": prompt.created})
            messages.append({"role": "assistant", "content": kept.reply, "created": reply.created})
        tallies.add(KEPT_OUT, count=not kept)
        if not kept or without_private(prompt.text) != prompt.text:
            title = ""  # a model may have made it of what was left out
    head = {"source": transcript.source, "project": transcript.project, "title": title, "created": transcript.created}
    for start in range(0, len(messages), _MESSAGES_A_RECORD):
        yield head | {"messages": messages[start : start + _MESSAGES_A_RECORD]}
