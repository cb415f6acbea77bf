"""Running the readers with no notebook."""

from datetime import UTC, datetime

from app.formats import read_file
from app.formats.files import Files
from app.formats.folders import in_memory
from app.formats.limits import Limits
from app.formats.reading import FileReading, ImportContext
from app.formats.text import FileText
from tests.formats.exports import encoded

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)


def read_one(content, name="", max_notes=None, stability=1.0):
    return read_file(FileReading(FileText.of(encoded(content)), ImportContext(NOW, stability, Limits(max_notes)), name))


def read_all(*sources, max_notes=None):
    """The batches of these paths or bytes, and all the warnings as one text."""
    context = ImportContext(NOW, 1.0, Limits(max_notes))
    with Files(context) as files:
        found = files.read(in_memory(source, "") if isinstance(source, bytes) else source for source in sources)
        batches = [batch for _, batch in found]
    return batches, " ".join(
        [
            *(each for batch in batches for each in batch.warnings),
            *(each.as_total() for each in context.tallies.values()),
        ]
    )


def exchanges(*batches):
    return [(said.prompt, said.reply) for batch in batches for one in batch.transcripts for said in one.exchanges]
