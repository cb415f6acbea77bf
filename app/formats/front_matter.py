"""What the front matter of a Markdown file says about its notes."""

import re
from itertools import chain

from ..domain.note import CATEGORIES
from ..language import lead_ins
from .coerce import kept_tags, tag_list
from .fields import LooseFields, field_name
from .reading import FileReading

_TAG_MARKS = re.compile(r"""[\[\]#"']""")
_SETTING = re.compile(r"(?P<indent>\s*+)(?P<name>[^\W\d][^:]*+):(?P<value>.*)")


def read(lines: list[str], reading: FileReading) -> tuple[str, str, list[str], LooseFields]:
    """The file's title, its description, and the labels and the fields that all its notes share."""
    title = description = ""
    labels = []
    shared: LooseFields = {}
    settings = _settings(lines)
    applies_always = settings.pop("alwaysapply", "").lower() == "true"
    tags = []
    for name, value in settings.items():
        bare = _TAG_MARKS.sub("", value).strip()
        if name in ("date", "created", "createdat"):
            shared["created"] = value
        elif name in ("modified", "updated", "updatedat"):
            shared["last_stated"] = value
        elif name in ("title", "name") and not title and len(value) <= 100:
            title = value
        elif name in ("description", "summary") and not description:
            description = value
        elif name in ("globs", "paths", "applyto"):
            if not applies_always and bare not in ("", "*", "**", "**/*"):
                labels.append(f"In `{bare}`")
        elif name in ("category", "type") and value.lower() in CATEGORIES:
            shared["category"] = value
        else:
            if prohibition := lead_ins.in_field(name, bare):
                labels.append(prohibition)
            if name in ("tags", "category", "type"):
                tags.append(bare)
            elif value and not prohibition:
                reading.leave_out(name)
    # Once, here: a long list would cost its length again for every note in the file.
    shared["tags"] = list(kept_tags(reading, tag_list(reading, ",".join(tags))))
    return title, description, labels, shared


def _settings(lines: list[str]) -> dict[str, str]:
    """Each `name: value`, with the list or text below it. YAML would refuse the colons that agents leave bare."""
    settings: dict[str, str] = {}
    name = ""
    in_metadata = False  # Claude Code nests its settings there
    for line in chain.from_iterable(map(_unfolded, lines)):
        setting = _SETTING.fullmatch(line)
        if setting and (in_metadata or not setting["indent"]):
            name = field_name(setting["name"])
            in_metadata = bool(setting["indent"]) or name == "metadata"
            if name in settings:
                name += " (again)"  # so that it is reported as left out
            value = setting["value"].strip()
            settings[name] = "" if value in (">", "|", ">-", "|-") else value.strip("\"'")
        elif more := line.strip():
            joint = "," if more.startswith("- ") else " "
            settings[name] = (settings.get(name, "") + joint + more.removeprefix("- ")).strip(", ")
    return settings


def _unfolded(line: str) -> list[str]:
    """`metadata: {a: 1, b: 2}` as it is written on several lines."""
    if inline := re.fullmatch(r"metadata:\s*\{(.*)\}\s*", line):
        return ["metadata:", *(f" {part}" for part in inline[1].replace('"', "").split(","))]
    return [line]
