"""Changing a JSON document in its own text, so that the user's comments and layout stay."""

import json
import re
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_MEMBER = re.compile(rf"\s*(?P<comma>,?)\s*(?P<key>{_STRING})\s*:\s*")


def parse(text: str) -> Any:
    return json.loads(_blanked(text))


def changed(text: str, document: dict[str, Any]) -> str:
    """`text` holds an object."""
    bare = _blanked(text)
    start, end = bare.index("{"), bare.rindex("}") + 1
    return text[:start] + _changed_value(text[start:end], bare[start:end], document, "\n") + text[end:]


def _blanked(text: str) -> str:
    """With spaces in place of comments, so that everything else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), text)


def _changed_value(text: str, bare: str, new: Any, new_line: str) -> str:
    old = json.loads(bare)
    if old == new:
        return text
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return _written(new, new_line)
    inner = f"{new_line}  "
    members = []
    position = 1
    comments = ""  # those before a member that is removed, which go to the next
    while member := _MEMBER.match(bare, position):
        key = json.loads(member["key"])
        _, position = json.JSONDecoder().raw_decode(bare, member.end())
        space = text[member.start() : member.start("comma")] + text[member.end("comma") : member.start("key")]
        if key in new:
            value = _changed_value(text[member.end() : position], bare[member.end() : position], new[key], inner)
            members.append(comments + space + text[member.start("key") : member.end()] + value)
            comments = ""
        elif space.strip():
            comments += space
    members += [f"{inner}{json.dumps(key)}: {_written(value, inner)}" for key, value in new.items() if key not in old]
    ending = comments + text[position:]
    if ending.strip() == "}":
        ending = f"{new_line}}}" if members else "}"
    return "{" + ",".join(members) + ending


def _written(value: Any, new_line: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", new_line)
