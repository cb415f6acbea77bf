"""What reading a file gives: its notes and conversations, and an account of all that was changed or left out."""

from msgspec import Struct
from msgspec.structs import replace

from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, Forgetting
from ..domain.note import Note
from ..language.wrappers import Side
from .limits import MIB, MOST_RECORDS

TRANSCRIPT_FORMATS = ("claude-code", "codex", "gemini-cli")
CHAT_FORMATS = ("chatgpt", "claude", "messages")
_MOST_SIZE = 32 * MIB


class Entry(Struct, gc=False):
    """A note, with what its file did and did not say of it."""

    note: Note
    is_dated: bool = True
    has_score: bool = True
    has_derived_id: bool = False  # the id was made from the content
    is_twin: bool = False  # an earlier note of the export has the same text, and both belong
    unprohibited: tuple[str, str] | None = None  # its id and text without the prohibition that was put before it


class Batch(Struct):
    """A file's content, or as much of it as one commit takes."""

    format: str = ""
    name: str = ""  # of the file, where it is the notes' source and this is all of it
    project: str | None = None
    settings: NotebookSettings | None = None
    names_settings: bool = False  # they are not only what the format implies
    is_export: bool = False  # Ebbnote wrote it, so its notes come back exactly
    # For each source that may have had text piped in, the side of the typed words on which that text stands.
    piped: dict[str, Side] = {}

    entries: list[Entry] = []
    transcripts: list[ConversationPart] = []  # as they were said, and still to be masked
    parts: list[ConversationPart] = []  # an export's conversations
    forgettings: list[Forgetting] = []

    count: int = 0  # of its records
    size: int = 0  # the memory that storing it takes, roughly
    skipped: int = 0
    warnings: list[str] = []

    @property
    def notes(self) -> list[Note]:
        return [entry.note for entry in self.entries]

    @property
    def is_history(self) -> bool:
        """Whether a chat product or an agent wrote it. What was forgotten then stays out."""
        return self.format in TRANSCRIPT_FORMATS or self.format in CHAT_FORMATS

    @property
    def is_plain(self) -> bool:
        """Whether its notes are as someone typed them, and so get the built-in tags and score where they have none."""
        return self.format in ("json", "csv", "chatgpt")

    def emptied(self) -> "Batch":
        """The same description of the file, with no records."""
        return replace(self, entries=[], transcripts=[], parts=[], forgettings=[], count=0, size=0, skipped=0)


def fits_one_commit(count: int, size: int) -> bool:
    return count <= MOST_RECORDS and size <= _MOST_SIZE
