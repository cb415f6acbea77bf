"""What the front matter of a Markdown file says about its notes."""

import re
from itertools import chain

from ..domain.note import CATEGORIES
from .coerce import kept_tags, tag_list
from .fields import LooseFields, field_name
from .reading import FileReading

_TAG_MARKS = re.compile(r"""[\[\]#"']""")
_SETTING = re.compile(r"(\s*+)([^\W\d][^:]*+):(.*)")


def read(lines: list[str], reading: FileReading) -> tuple[str, str, str, LooseFields]:
    """The file's title, its description, the files that its rules are for, and the fields that all its notes share."""
    title = description = scope = tags = ""
    shared: LooseFields = {}
    settings = _settings(lines)
    applies_always = settings.pop("alwaysapply", "").lower() == "true"
    for name, value in settings.items():
        if name in ("date", "created", "createdat"):
            shared["created"] = value
        elif name in ("modified", "updated", "updatedat"):
            shared["last_stated"] = value
        elif name in ("title", "name") and not title and len(value) <= 100:
            title = value
        elif name in ("description", "summary") and not description:
            description = value
        elif name in ("category", "type") and value.lower() in CATEGORIES:
            shared["category"] = value
        elif name in ("tags", "category", "type"):
            tags += f",{_TAG_MARKS.sub('', value)}"
        elif name in ("globs", "paths", "applyto"):
            patterns = _TAG_MARKS.sub("", value).strip()
            scope = "" if applies_always or patterns in ("", "*", "**", "**/*") else f"In `{patterns}`"
        elif value:
            reading.leave_out(name)
    # Once, here: a long list would cost its length again for every note in the file.
    shared["tags"] = list(kept_tags(reading, tag_list(reading, tags)))
    return title, description, scope, shared


def _settings(lines: list[str]) -> dict[str, str]:
    """Each `name: value`, with the list or text below it. YAML would refuse the colons that agents leave bare."""
    settings: dict[str, str] = {}
    name, in_metadata = "", False
    for line in chain.from_iterable(map(_unfolded, lines)):
        if (setting := _SETTING.fullmatch(line)) and (in_metadata or not setting[1]):
            name, value = field_name(setting[2]), setting[3].strip()
            in_metadata = bool(setting[1]) or name == "metadata"  # Claude Code nests its settings there
            if name in settings:
                name += " (again)"  # so that it is reported as left out
            settings[name] = "" if value in (">", "|", ">-", "|-") else value.strip("\"'")
        elif line.strip():
            joint = "," if line.lstrip().startswith("- ") else " "
            settings[name] = f"{settings.get(name, '')}{joint}{line.strip().removeprefix('- ')}".strip(", ")
    return settings


def _unfolded(line: str) -> list[str]:
    """`metadata: {a: 1, b: 2}` as it is written on several lines."""
    inline = re.fullmatch(r"metadata:\s*\{(.*)\}\s*", line)
    return ["metadata:", *(" " + part for part in inline[1].replace('"', "").split(","))] if inline else [line]
