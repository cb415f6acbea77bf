"""The operations that an agent needs, as tools: the routes' own fields in, their text forms out.

Every agent pays for the list of tools in every request. So it shows a tool's common fields, briefly, though a tool
takes all of its route's.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .. import operations
from ..api.replies import AskReply, Briefing
from ..domain.errors import Invalid
from ..domain.note import KINDS, NO_PROJECT, PROJECT
from ..operations import Operation

Call = Callable[[Operation[Any], Mapping[str, Any]], Any]
JsonObject = dict[str, Any]

# Some agents fill every optional argument with a blank or a zero. Only for these does a zero or false mean something.
_MAY_BE_ZERO = {"score", "distill", "passages"}
_CLEARED: JsonObject = {"tags": [], "pinned": False, "about": None}
_MOST_BRIEFED = 5  # projects
_NOTHING = "No relevant notes."

# How each field is shown. Any other is a plain string.
_SCHEMAS: dict[str, JsonObject] = {
    **{name: {"type": "integer"} for name in ("top_k", "exchanges", "limit")},
    **{name: {"type": "array", "items": {"type": "string"}} for name in ("tag", "tags")},
    **{name: {"type": "string", "description": "YYYY-MM-DD"} for name in ("since", "until")},
    "budget": {"type": "integer", "description": "In tokens."},
    "score": {"type": "number", "description": "Importance, 0 to 1."},
    "pinned": {"type": "boolean", "description": "Never fades."},
    "about": {"type": "string", "description": "A plan's day, YYYY-MM-DD."},
    "replaces": {"type": "string", "description": "The id of a note that this makes untrue."},
    "kind": {"type": "string", "enum": list(KINDS)},
    "archived": {"type": "string", "enum": ["true", "any"]},
    "clear": {"type": "array", "items": {"type": "string", "enum": list(_CLEARED)}},
    "apply": {"type": "boolean"},
    "all_projects": {"type": "boolean", "description": "Look beyond this project."},
    "scope": {
        "type": "string",
        "description": "`person` if it holds in every project. Default: project.",
        "enum": ["project", "person"],
    },
}
_PROJECT_FIELDS = {"all_projects", "scope"}  # shown only where the server knows its project


@dataclass(frozen=True)
class Tool:
    operation: Operation[Any]
    description: str
    shown: list[str]
    defaults: JsonObject = field(default_factory=dict)  # in place of the route's

    @property
    def required(self) -> list[str]:
        return [name for name, field in self.operation.arguments.fields.items() if field.required]

    def run(self, call: Call, arguments: JsonObject, project: str | None) -> str:
        given = self.defaults | {name: value for name, value in arguments.items() if self._is_meant(name, value)}
        keeps_to_project = _PROJECT_FIELDS.intersection(self.shown) and _keeps_to_project(given)
        # Outside any project, reading keeps to what has none, and a new note is for everywhere.
        if keeps_to_project and project and not (project == NO_PROJECT and self.operation.writes):
            given.setdefault("project", project)
        match self.operation:
            case operations.BRIEFING if project and "project" not in given:
                return _briefing_of_projects(call, given, project)
            case operations.EDIT:
                cleared = _cleared(arguments, given.pop("clear", []))
                given = _with_project_tags(call, given | cleared)
            case operations.FORGET_MANY if "id" in given:
                given["ids"] = [given.pop("id")]
        reply = call(self.operation, given)
        said = self.operation.text(reply)
        if isinstance(reply, AskReply | Briefing) and len(said.splitlines()) == len(reply.warnings):
            return f"{_NOTHING}\n{said}".strip()
        return f"{said}\nThe note that it replaces is now archived." if "replaces" in given else said

    def _is_meant(self, name: str, value: object) -> bool:
        is_known = name in self.shown or name in self.operation.arguments.fields
        if name in self.required or not is_known:
            return True
        if value == 0:
            return name in _MAY_BE_ZERO
        parts = value if isinstance(value, list) else [value]
        return any(part.strip() if isinstance(part, str) else part for part in parts)

    def described(self, *, has_project: bool) -> JsonObject:
        shown = [name for name in self.shown if has_project or name not in _PROJECT_FIELDS]
        schema = {"type": "object", "properties": {name: _SCHEMAS.get(name, {"type": "string"}) for name in shown}}
        return {
            "description": self.description,
            "inputSchema": schema | ({"required": self.required} if self.required else {}),
            "annotations": {
                "readOnlyHint": not self.operation.writes,
                "destructiveHint": self.operation is operations.FORGET_MANY,
                "idempotentHint": True,
                "openWorldHint": False,
            },
        }


def _keeps_to_project(given: JsonObject) -> bool:
    """It takes out the fields that say so, which the routes do not have."""
    scope, all_projects = given.pop("scope", "project"), given.pop("all_projects", False)
    if scope not in ("project", "person"):
        raise Invalid.of_fields({"scope": ["Must be project or person."]})
    return scope == "project" and all_projects in (False, "false")


def _briefing_of_projects(call: Call, given: JsonObject, own: str) -> str:
    """The route gives a project's ordinary notes and recent work only when it is named, so each is asked for."""
    conversations = call(operations.LIST_CONVERSATIONS, {}).conversations
    notes = call(operations.LIST_NOTES, {"sort": "newest", "limit": 200}).notes
    tagged = (tag.removeprefix(PROJECT) for note in notes for tag in note.tags if tag.startswith(PROJECT))
    projects = [*dict.fromkeys(filter(None, [own, *(one.project for one in conversations), *tagged]))][:_MOST_BRIEFED]
    named = {f"In {one}:": {"project": one} for one in projects}
    parts: dict[str, JsonObject] = {"": {"project": NO_PROJECT}, **named, "Elsewhere:": {}}
    if "budget" in given:
        given["budget"] = operations.BRIEFING.checked(given)["budget"] // len(parts)
    lines: list[str] = []
    for heading, part in parts.items():
        said = operations.BRIEFING.text(call(operations.BRIEFING, given | part)).splitlines()
        if new := [line for line in said if line not in lines]:
            lines += [heading, *new]
    return "\n".join(lines).strip() or _NOTHING


def _cleared(arguments: JsonObject, names: object) -> JsonObject:
    """An empty list or a false clears its field, unless a blank text shows that the agent fills in every argument."""
    if not isinstance(names, list) or any(name not in list(_CLEARED) for name in names):
        raise Invalid.of_fields({"clear": [f"Must be a list of any of {', '.join(_CLEARED)}."]})
    if "" not in arguments.values():
        names = names + [name for name in ("tags", "pinned") if arguments.get(name) == _CLEARED[name]]
    return {name: _CLEARED[name] for name in names}


def _with_project_tags(call: Call, given: JsonObject) -> JsonObject:
    """An agent is not shown them, and a note that lost them would show in every project."""
    tags = operations.EDIT.checked(given).get("tags")
    if tags is None or any(tag.startswith(PROJECT) for tag in tags):
        return given
    note = call(operations.GET_NOTE, {"id": given["id"]}).note
    return given | {"tags": [*tags, *(tag for tag in note.tags if tag.startswith(PROJECT))]}


TOOLS = {
    "briefing": Tool(operations.BRIEFING, "Who the user is, their rules and plans, and recent work.", ["all_projects"]),
    "ask": Tool(
        operations.ASK,
        "Search notes and earlier conversations by meaning, words and dates. Where they conflict, trust the newer.",
        ["q", "top_k", "exchanges", "budget", "tag", "since", "until", "all_projects"],
    ),
    "conversation": Tool(
        operations.GET_CONVERSATION,
        "Read an earlier conversation by its id, or around an exchange by that one's id.",
        ["id", "limit", "cursor"],
        defaults={"limit": 5},
    ),
    "remember": Tool(
        operations.REMEMBER,
        "Save a rule, decision, fix, fact or plan, as one sentence that stands alone.",
        ["text", "tags", "score", "pinned", "about", "replaces", "scope"],
    ),
    "replace": Tool(
        operations.REPLACE,
        "Archive an outdated note in favour of a newer one, by their ids. This settles a doubt.",
        ["old", "new"],
    ),
    # A client sends a request again when its response was lost, and one review must not count as two.
    "review": Tool(operations.REVIEW, "Confirm that a note holds. This settles its doubt.", ["id"], {"once_in": 60}),
    "edit": Tool(
        operations.EDIT,
        "Correct or pin a note. Send only what changes.",
        ["id", "text", "tags", "score", "pinned", "about", "kind", "clear"],
    ),
    "list": Tool(
        operations.LIST_NOTES,
        "List the newest notes, with no search.",
        ["tag", "since", "until", "kind", "archived", "limit", "cursor", "all_projects"],
        defaults={"limit": 20, "sort": "newest"},
    ),
    "archive": Tool(operations.ARCHIVE, "Hide a note that no longer matters.", ["id"]),
    "restore": Tool(operations.RESTORE, "Bring back an archived or replaced note.", ["id"]),
    "forget": Tool(
        operations.FORGET_MANY,
        "Erase for good, only when the user asks: a note, exchange or conversation by `id`, or all that is "
        "`mentioning` a word or phrase, which is only listed until `apply`.",
        ["id", "mentioning", "apply"],
    ),
    "heartbeat": Tool(
        operations.HEARTBEAT, "What needs the user: due plans, doubts and fading notes.", ["all_projects"]
    ),
}
