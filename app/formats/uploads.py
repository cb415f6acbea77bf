"""What the command has read, on its way to a server: a zip with a JSON document for each batch.

The command reads the files itself, since only it knows their projects, and since secrets must not leave the machine.
"""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart, storable
from ..domain.lines import FORMAT
from .batch import Batch, Entry
from .coerce import add_note
from .json_records import Document
from .notebooks import BACKUP_LISTS, add_backup_record
from .reading import FileReading

# The command does not know the stability that the server gives a new note. This one stands for it.
SERVERS_STABILITY = math.nextafter(1, 2)
_EXCHANGES_A_RECORD = 400  # a request has a limit on the size of a record


def packed(batches: Iterable[Batch]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, batch in enumerate(batches):
            document = {
                "format": FORMAT,
                "upload": batch.emptied(),
                "notes": batch.entries,
                "transcripts": [record for part in batch.transcripts for record in _records(part)],
                "forgotten": batch.forgettings,
                "conversations": batch.parts,
            }
            archive.writestr(f"{number:04}.json", msgspec.json.encode(document))
    return output.getvalue()


def _records(part: ConversationPart) -> Iterator[ConversationPart]:
    for start in range(0, len(part.exchanges), _EXCHANGES_A_RECORD):
        yield replace(part, exchanges=part.exchanges[start : start + _EXCHANGES_A_RECORD])


def read(document: Document, reading: FileReading) -> None:
    """Anyone may send one, so its records are checked as those of an export are."""
    try:
        sent = msgspec.convert(document.member("upload"), Batch)
        reading.batch = replace(sent.emptied(), is_export=True)
        for name, record in document.records("notes", "transcripts", *BACKUP_LISTS):
            if name == "notes":
                _add_entry(reading, record)
            elif name == "transcripts":
                reading.add_transcript(storable(msgspec.convert(record, ConversationPart)))
            else:
                add_backup_record(reading, name, record)
    except (msgspec.ValidationError, ValueError, LookupError, TypeError) as error:
        raise Invalid(f"The upload is not as this release of the command writes it: {error}.") from None
    reading.batch.is_export = sent.is_export


def _add_entry(reading: FileReading, record: dict[str, Any]) -> None:
    fields = dict(record["note"])
    if fields.get("stability") == SERVERS_STABILITY:
        del fields["stability"]
    if checked := add_note(reading, fields):
        reading.batch.entries[-1] = msgspec.convert(record | {"note": checked.note}, Entry)
