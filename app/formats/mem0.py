"""What mem0's `get_all` returns."""

from ..domain.note import CATEGORIES, repeat_key
from .coerce import add_note, tag_list
from .fields import LooseFields, Record, as_text, stripped
from .json_records import Document
from .reading import FileReading
from .report import quoted

LISTS = ("results", "memories")
SIGNS = ("memory",)

_DEFAULT_PAGE = 20


def read(document: Document, reading: FileReading) -> None:
    reading.batch.format = "mem0"
    users: dict[str, None] = {}  # in order
    first_user: dict[int, str] = {}  # by the hash of a text
    for _, value in document.records(*LISTS):
        if not isinstance(value, dict):
            reading.skip("it is not an object", value)
            continue
        record = Record(value)
        user = _name(record.take("userid"))
        fields = _fields(reading, record, user)
        if user:
            users[user] = None
        # Two people may both like tea. Without a name, the second would be skipped as a repeat.
        text = fields["text"] if isinstance(fields["text"], str) else ""
        if user and text.strip() and first_user.setdefault(hash(repeat_key(text[:500])), user) != user:
            fields["text"] = f"{user}: {text}"
        add_note(reading, fields)
    document.leave_out_others(*LISTS, "count", "next", "previous")
    if len(users) > 1:
        names = ", ".join(map(quoted, list(users)[:5])) + (" and others" if len(users) > 5 else "")
        reading.announce(
            f"The file holds the memories of {len(users):,} users ({names}), which share one notebook, tagged "
            "user:NAME. To keep them apart, export each user_id by itself and import it into its own notebook."
        )
    _check_whole(document, reading)


def _fields(reading: FileReading, record: Record, user: str) -> LooseFields:
    agent = _name(record.take("agentid"))
    tags = [f"{kind}:{name}" for kind, name in (("user", user), ("agent", agent)) if name]
    tags += tag_list(reading, record.take("categories"))
    fields: LooseFields = {
        "id": record.take("id"),
        "text": record.take("memory", "text"),
        "created": record.take("createdat"),
        "last_stated": record.take("updatedat"),
        "source": record.take("runid", "sessionid"),
        "replaced_by": record.take("replacedby"),
        "metadata": record.take("metadata") or None,
        "tags": tags,
    }
    metadata = fields["metadata"] if isinstance(fields["metadata"], dict) else {}
    for name, value in metadata.items():
        key = name.lower()
        text = str(value).lower() if isinstance(value, bool) else as_text(value)
        if key == "tags":
            tags += tag_list(reading, value)
        elif key in ("category", "source", "replaced_by") and not fields.get(key):
            fields[key] = value
        elif text is not None:
            tags.append(f"{name}:{text}")
    fields["archived"] = bool(fields["replaced_by"])
    fields.setdefault("category", next((tag for tag in tags if tag.lower() in CATEGORIES), None))
    rest = record.rest("hash", "score")  # both derived: the score is a search's, not the memory's
    reading.leave_out(*(name for name, value in rest.items() if value not in (None, "", [], {})))
    return fields


def _name(value: object) -> str:
    return stripped(value)[:200]


def _check_whole(document: Document, reading: FileReading) -> None:
    rows = document.count
    count = document.member("count")
    if isinstance(count, int) and count > rows:
        reading.announce(
            f"This is one page, {rows:,} of {quoted(count)} memories. Export and import the other pages too."
        )
    elif document.member("next"):
        reading.announce("This is one page of several. Export and import the other pages too.")
    elif rows == _DEFAULT_PAGE and count is None:
        reading.announce(
            f"The file holds exactly {_DEFAULT_PAGE} memories, which is one page of get_all by default. "
            "If there are more, export again with a higher limit."
        )
