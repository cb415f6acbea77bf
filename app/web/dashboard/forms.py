"""What a person has typed into a form, and which of it they changed.

A browser does not send back what it was given: it rewrites line ends, and drops them from inputs. So the edit form
carries a digest of each field as shown, and only the fields that differ from theirs are saved. The digests also tell
whether an agent changed the same field while the page was open.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from flask import request
from werkzeug.datastructures import MultiDict

from ...api import replies, schemas
from ...domain.errors import Conflict, Invalid
from ...domain.note import Note, to_json
from .. import limits
from .wording import label

FIELDS = ("text", "tags", "score", "category", "source", "kind", "about", "ends", "metadata")
NEW_NOTE = (*FIELDS, "pinned", "project", "created")
_WHEN_BLANK: dict[str, Any] = {"about": None, "ends": None, "metadata": {}}
_LINE_END = re.compile("\r\n?")


def chosen(*names: str) -> dict[str, str]:
    """These fields of the address, less the blank ones, which a form sends too."""
    return {name: value for name in names if (value := request.args.get(name, "").strip())}


def shown(note: Note | replies.Note) -> dict[str, str]:
    needs_list = any("," in tag or tag.startswith(("[", "#")) for tag in note.tags)
    values = {name: str(getattr(note, name) or "") for name in FIELDS} | {
        "tags": json.dumps(note.tags, ensure_ascii=False) if needs_list else ", ".join(note.tags),
        "score": str(note.score),
        "source": re.sub("[\r\n]+", " ", note.source),
        "metadata": to_json(note.metadata) if note.metadata else "",
        "replaced_by": note.replaced_by or "",
    }
    return values | {f"was_{name}": _digest(value) for name, value in values.items()}


def draft(form: Mapping[str, str]) -> dict[str, str]:
    """The typing in a form that is not stored yet. `editing` is the id of the note that it is for, if any."""
    typed = {name: _LINE_END.sub("\n", value) for name, value in form.items()}
    if not typed.get("editing"):
        return {name: typed[name] for name in (*NEW_NOTE, "prompt", "curve", "tz") if typed.get(name)}
    edited = [name for name in FIELDS if name in typed and _digest(typed[name]) != typed.get(f"was_{name}")]
    if not edited and "drop_original" not in typed:
        return {}
    kept = [*edited, *(f"was_{name}" for name in edited), "drop_original", "editing", "was_replaced_by"]
    return {name: typed[name] for name in kept if name in typed}


def selection(form: MultiDict[str, str]) -> list[str]:
    """The ids to act on. A note's own button sends `id`, and leaves the ticked notes alone."""
    given = form.get("id") or ",".join(form.getlist("ids"))
    if not given:
        raise Invalid("No note was selected. Tick at least one.")
    checked = schemas.load(schemas.Ids(), {"ids": given})
    limits.queue(checked, is_read=False)
    return list(checked["ids"])


def fields(typed: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """These fields of a draft, as the API takes them."""
    return {name: without_hashes(typed[name]) if name == "tags" else typed[name] for name in names if name in typed}


def edits(typed: Mapping[str, str]) -> dict[str, Any]:
    given = {name: value or _WHEN_BLANK.get(name, "") for name, value in fields(typed, FIELDS).items()}
    if "drop_original" in typed:
        given["original"] = None
    return schemas.load(schemas.Edit(), given)


def without_hashes(tags: str) -> str:
    """Tags are shown as #one #two, so people type them so. A JSON list is taken as it is."""
    if tags.startswith("#"):
        return re.sub(r"(?:^|[\s,])#", ",", tags)
    return tags if tags.startswith("[") else re.sub(", ?#", ",", tags)  # "bug #12" is one tag


def clashes(typed: Mapping[str, str], note: Note | replies.Note) -> dict[str, str]:
    """The present value of each typed field that someone else has changed to something else."""
    now = shown(note)
    clashing = {}
    for name in (*FIELDS, "replaced_by"):
        has_changed = typed.get(f"was_{name}") not in (None, now[f"was_{name}"])
        is_as_typed = name in typed and _digest(typed[name]) == now[f"was_{name}"]
        if has_changed and not is_as_typed:
            clashing[name] = now[name]
    return clashing


def refuse_clashes(typed: Mapping[str, str], note: Note) -> None:
    if clashes(typed, note):
        raise Conflict("This note changed while you were editing it, so nothing was saved.")


def side_effects(typed: Mapping[str, str], before: replies.Note, after: replies.Note) -> list[str]:
    """A sentence for each field that an edit changed though it was not typed, as a new text can change the day."""
    old, new = shown(before), shown(after)
    changed = [name for name in FIELDS if name not in typed and old[name] != new[name]]
    return [f"{label(name)} changed too, from {old[name] or 'none'} to {new[name] or 'none'}." for name in changed]


def _digest(value: str) -> str:
    return hashlib.sha256(_LINE_END.sub("\n", value).encode()).hexdigest()[:16]
