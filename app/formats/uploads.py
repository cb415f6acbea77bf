"""What the command has read, on its way to a server: a zip with a document for each batch, shaped like an export.

The command reads the files itself, since only it knows their projects, and since secrets must not leave the machine.
"""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart, Message, Transcript, storable
from ..domain.lines import FORMAT
from ..domain.note import Note
from . import notebooks
from .batch import Batch, Collector, Side
from .json_records import Document

# The command does not know the stability that the server gives a new note. It reads with this one, and leaves it out.
SERVERS_STABILITY = math.nextafter(1, 2)
_EXCHANGES_A_RECORD = 400  # a request has a limit on the size of a record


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


def packed(batches: Iterable[Batch], masked: Iterator[ConversationPart]) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, batch in enumerate(batches):
            document = {
                "format": FORMAT,
                "upload": msgspec.convert(batch, _Upload, from_attributes=True),
                **({"settings": batch.settings} if batch.settings else {}),
                "notes": list(map(_note_record, batch.notes)),
                "transcripts": [record for part in islice(masked, len(batch.transcripts)) for record in _records(part)],
                "forgotten": batch.forgettings,
                "conversations": batch.parts,
            }
            archive.writestr(f"{number:04}.json", msgspec.json.encode(document))
    return output.getvalue()


def read(document: Document, notes: Collector) -> None:
    """Its notes and messages are checked as those of any other file are."""
    try:
        upload = msgspec.convert(document.member("upload"), _Upload)
        notebooks.read(document, notes, "upload", "transcripts")
        for _, record in document.records("transcripts"):
            notes.add_transcript(_transcript(storable(msgspec.convert(record, ConversationPart))))
    except (msgspec.ValidationError, ValueError) as error:
        raise Invalid(f"The upload is not as this release of the command writes it: {error}.") from None
    for name, value in msgspec.structs.asdict(upload).items():
        setattr(notes.batch, name, value)


def _note_record(note: Note) -> Note | dict[str, Any]:
    return msgspec.structs.asdict(note) | {"stability": None} if note.stability == SERVERS_STABILITY else note


def _transcript(part: ConversationPart) -> Transcript:
    messages = []
    for said in part.exchanges:
        messages += [Message("user", said.prompt, said.created), Message("assistant", said.reply)]
    return Transcript(part.source, messages, part.project, part.title)


def _records(part: ConversationPart) -> Iterator[ConversationPart]:
    for start in range(0, len(part.exchanges), _EXCHANGES_A_RECORD):
        yield msgspec.structs.replace(part, exchanges=part.exchanges[start : start + _EXCHANGES_A_RECORD])
