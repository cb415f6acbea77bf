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
Json = dict[str, Any]

# Some agents fill every optional argument with a blank or a zero. Only for these does a zero or false mean something.
_MAY_BE_ZERO = {"score", "distill", "passages"}
_CLEARED: Json = {"tags": [], "pinned": False, "about": None}
_MOST_BRIEFED = 5  # projects


def _of(type: str, description: str = "", **more: Any) -> Json:
    return {"type": type} | ({"description": description} if description else {}) | more


_TEXT, _WHOLE, _FLAG = _of("string"), _of("integer"), _of("boolean")
_TAGS, _KIND, _DAY = _of("array", items=_TEXT), _of("string", enum=list(KINDS)), _of("string", "YYYY-MM-DD")
_ID = {"id": _TEXT}
_FILTERS = {"tag": _TAGS, "since": _DAY, "until": _DAY}
_DESCRIBED = {
    "text": _TEXT,
    "tags": _TAGS,
    "score": _of("number", "Importance, 0 to 1."),
    "pinned": _of("boolean", "Never fades."),
    "about": _of("string", "A plan's day, YYYY-MM-DD."),
}
_ALL_PROJECTS = {"all_projects": _of("boolean", "Look beyond this project.")}
_SCOPE = {
    "scope": _of("string", "`person` if it holds in every project. Default: project.", enum=["project", "person"])
}


@dataclass(frozen=True)
class Tool:
    operation: Operation[Any]
    description: str
    shown: Json
    required: tuple[str, ...] = ()
    in_project: Json = field(default_factory=dict)  # the field that it gains where the server knows its project
    defaults: Json = field(default_factory=dict)  # in place of the route's

    def run(self, call: Call, arguments: Json, project: str | None) -> str:
        given = {name: value for name, value in arguments.items() if self._is_meant(name, value)}
        keeps_to_project = self.in_project and _keeps_to_project(given)
        if keeps_to_project and project and not (project == NO_PROJECT and self.operation is operations.REMEMBER):
            given.setdefault("project", project)
        if self.operation is operations.BRIEFING and project and "project" not in given:
            return _briefing_of_projects(call, given, project)
        if self.operation is operations.EDIT:
            cleared = _cleared(arguments, given.pop("clear", []))
            given = _with_project_tags(call, given | cleared)
        if self.operation is operations.FORGET_MANY and "id" in given:
            given["ids"] = [given.pop("id")]
        reply = call(self.operation, self.defaults | given)
        said = self.operation.text(reply)
        if isinstance(reply, AskReply | Briefing) and len(said.splitlines()) == len(reply.warnings):
            return f"No relevant notes.\n{said}".strip()
        return f"{said}\nThe note that it replaces is now archived." if "replaces" in given else said

    def _is_meant(self, name: str, value: object) -> bool:
        if name in self.required or name not in {*self.operation.arguments.fields, *self.shown, *self.in_project}:
            return True
        if value == 0:
            return name in _MAY_BE_ZERO
        parts = value if isinstance(value, list) else [value]
        return any(part.strip() if isinstance(part, str) else part for part in parts)

    def described(self, name: str, *, has_project: bool) -> Json:
        schema = {"type": "object", "properties": self.shown | (self.in_project if has_project else {})}
        return {
            "name": name,
            "description": self.description,
            "inputSchema": schema | ({"required": list(self.required)} if self.required else {}),
            "annotations": {
                "readOnlyHint": not self.operation.writes,
                "destructiveHint": self.operation is operations.FORGET_MANY,
                "idempotentHint": True,
                "openWorldHint": False,
            },
        }


def _keeps_to_project(given: Json) -> bool:
    """It takes out the fields that say so, which the routes do not have."""
    scope, all_projects = given.pop("scope", "project"), given.pop("all_projects", False)
    if scope not in ("project", "person"):
        raise Invalid.of_fields({"scope": ["Must be project or person."]})
    return scope == "project" and all_projects in (False, "false")


def _briefing_of_projects(call: Call, given: Json, own: str) -> str:
    """The route gives a project's ordinary notes and recent work only when it is named, so each is asked for."""
    conversations = call(operations.LIST_CONVERSATIONS, {}).conversations
    notes = call(operations.LIST_NOTES, {"sort": "newest", "limit": 200}).notes
    tagged = (tag.removeprefix(PROJECT) for note in notes for tag in note.tags if tag.startswith(PROJECT))
    projects = [*dict.fromkeys(filter(None, [own, *(one.project for one in conversations), *tagged]))][:_MOST_BRIEFED]
    named = {f"In {one}:": {"project": one} for one in projects}
    parts: dict[str, Json] = {"": {"project": NO_PROJECT}, **named, "Elsewhere:": {}}
    if "budget" in given:
        given["budget"] = operations.BRIEFING.checked(given)["budget"] // len(parts)
    lines: list[str] = []
    for heading, part in parts.items():
        said = operations.BRIEFING.text(call(operations.BRIEFING, given | part)).splitlines()
        if new := [line for line in said if line not in lines]:
            lines += [heading, *new]
    return "\n".join(lines).strip() or "No relevant notes."


def _cleared(arguments: Json, names: object) -> Json:
    """An empty list or a false clears its field, unless a blank text shows that the agent fills in every argument."""
    if not isinstance(names, list) or any(name not in list(_CLEARED) for name in names):
        raise Invalid.of_fields({"clear": [f"Must be a list of any of {', '.join(_CLEARED)}."]})
    literal = [] if "" in arguments.values() else [n for n in ("tags", "pinned") if arguments.get(n) == _CLEARED[n]]
    return {name: _CLEARED[name] for name in (*names, *literal)}


def _with_project_tags(call: Call, given: Json) -> Json:
    """An agent is not shown them, and a note that lost them would show in every project."""
    tags = operations.EDIT.checked(given).get("tags")
    if tags is None or any(tag.startswith(PROJECT) for tag in tags):
        return given
    note = call(operations.GET_NOTE, {"id": given["id"]}).note
    return given | {"tags": [*tags, *(tag for tag in note.tags if tag.startswith(PROJECT))]}


TOOLS = {
    "briefing": Tool(
        operations.BRIEFING, "Who the user is, their rules and plans, and recent work.", {}, in_project=_ALL_PROJECTS
    ),
    "ask": Tool(
        operations.ASK,
        "Search notes and earlier conversations by meaning, words and dates. Where they conflict, trust the newer.",
        {"q": _TEXT, "top_k": _WHOLE, "exchanges": _WHOLE, "budget": _of("integer", "In tokens."), **_FILTERS},
        ("q",),
        _ALL_PROJECTS,
    ),
    "conversation": Tool(
        operations.GET_CONVERSATION,
        "Read an earlier conversation by its id, or around an exchange by that one's id.",
        {**_ID, "limit": _WHOLE, "cursor": _TEXT},
        ("id",),
        defaults={"limit": 5},
    ),
    "remember": Tool(
        operations.REMEMBER,
        "Save a rule, decision, fix, fact or plan, as one sentence that stands alone.",
        {**_DESCRIBED, "replaces": _of("string", "The id of a note that this makes untrue.")},
        ("text",),
        _SCOPE,
    ),
    "replace": Tool(
        operations.REPLACE,
        "Archive an outdated note in favour of a newer one, by their ids. This settles a doubt.",
        {"old": _TEXT, "new": _TEXT},
        ("old", "new"),
    ),
    # A client sends a request again when its response was lost, and one review must not count as two.
    "review": Tool(
        operations.REVIEW, "Confirm that a note holds. This settles its doubt.", _ID, ("id",), defaults={"once_in": 60}
    ),
    "edit": Tool(
        operations.EDIT,
        "Correct or pin a note. Send only what changes.",
        {**_ID, **_DESCRIBED, "kind": _KIND, "clear": _of("array", items=_of("string", enum=list(_CLEARED)))},
        ("id",),
    ),
    "list": Tool(
        operations.LIST_NOTES,
        "List the newest notes, with no search.",
        {**_FILTERS, "kind": _KIND, "archived": _of("string", enum=["true", "any"]), "limit": _WHOLE, "cursor": _TEXT},
        in_project=_ALL_PROJECTS,
        defaults={"limit": 20, "sort": "newest"},
    ),
    "archive": Tool(operations.ARCHIVE, "Hide a note that no longer matters.", _ID, ("id",)),
    "restore": Tool(operations.RESTORE, "Bring back an archived or replaced note.", _ID, ("id",)),
    "forget": Tool(
        operations.FORGET_MANY,
        "Erase for good, only when the user asks: a note, exchange or conversation by `id`, or all that is "
        "`mentioning` a word or phrase, which is only listed until `apply`.",
        {**_ID, "mentioning": _TEXT, "apply": _FLAG},
    ),
    "heartbeat": Tool(
        operations.HEARTBEAT, "What needs the user: due plans, doubts and fading notes.", {}, in_project=_ALL_PROJECTS
    ),
}
