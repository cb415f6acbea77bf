"""JSON-RPC messages in, replies out, for both eras of MCP. It keeps no state and knows no transport.

The older revisions open with `initialize`. Since 2026-07-28 every request names its revision in `_meta`.
"""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeGuard

from .. import __version__
from ..domain.errors import EbbnoteError, Unavailable, unexpected
from .agent_text import instructions
from .tools import TOOLS, Call, JsonObject, Tool

CURRENT = "2026-07-28"
OLDER = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "ebbnote", "version": __version__}
_CACHEABLE = {"ttlMs": 3_600_000, "cacheScope": "private"}  # the tools depend on the token
_COMPLETE = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
_MOST_IN_BATCH = 20


class RpcReply(NamedTuple):
    body: JsonObject | list[JsonObject] | None  # None when nothing is owed
    status: int  # for HTTP


class _Refusal(Exception):
    def __init__(self, code: int, message: str, status: int = 400, data: JsonObject | None = None) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})
        self.status = status

    def answer(self, id: str | int | None = None) -> RpcReply:
        # An id that could not be read is left out: MCP's schema, unlike JSON-RPC's, allows no null.
        return RpcReply({"jsonrpc": "2.0", "error": self.error} | ({} if id is None else {"id": id}), self.status)


def refusal(message: str) -> RpcReply:
    return _Refusal(INVALID_REQUEST, message).answer()


def encode(body: JsonObject | list[JsonObject]) -> bytes:
    """In ASCII, since some readers of lines also end them at U+2028."""
    return json.dumps(body, separators=(",", ":")).encode() + b"\n"


@dataclass(frozen=True)
class McpSession:
    call: Call
    read_only: bool = False
    headers: Mapping[str, str] | None = None  # with lower-case names; None over stdio
    sees_conversations: bool = True
    project: str | None = None
    saves_unasked: bool = True

    def answer(self, data: bytes) -> RpcReply:
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):
            return _Refusal(PARSE_ERROR, "The message is not valid JSON.").answer()
        if not isinstance(message, list):
            return self._one(message)
        if not 0 < len(message) <= _MOST_IN_BATCH or self._header("mcp-protocol-version") == CURRENT:
            return refusal(f"Send one message, or with an older revision a batch of at most {_MOST_IN_BATCH}.")
        bodies = [body for body, _ in map(self._one, message) if isinstance(body, dict)]
        return RpcReply(bodies, 200) if bodies else RpcReply(None, 202)

    def _one(self, message: Any) -> RpcReply:
        if not isinstance(message, dict):
            return refusal("A message must be a JSON-RPC 2.0 object.")
        id, method, params = message.get("id"), message.get("method"), message.get("params")
        id = id if type(id) is int or _is_text(id) else None
        if method is None and ("result" in message or "error" in message):
            return RpcReply(None, 202)
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str) or (id is None and "id" in message):
            return _Refusal(INVALID_REQUEST, 'Needs jsonrpc "2.0", a method, and a string or integer id.').answer(id)
        if id is None:
            return RpcReply(None, 202)
        try:
            if not isinstance(params, dict | None):
                raise _Refusal(INVALID_PARAMS, "params must be an object.")
            return RpcReply({"jsonrpc": "2.0", "id": id, "result": self._result(method, params or {})}, 200)
        except _Refusal as refused:
            return refused.answer(id)

    def _result(self, method: str, params: JsonObject) -> JsonObject:
        if method == "initialize":
            asked = params.get("protocolVersion")
            return {"protocolVersion": asked if asked in OLDER else OLDER[0], "serverInfo": _SERVER, **self._offer()}
        is_current = self._revision(method, params) == CURRENT
        # The older revisions give the refusals below with the status 200.
        if method == "tools/call":
            result = self._call(params, refusal_status=400 if is_current else 200)
        elif method == "tools/list":
            result = {"tools": self._tools()} | (_CACHEABLE if is_current else {})
        elif method == "server/discover" and is_current:
            result = {"supportedVersions": [CURRENT, *OLDER], **self._offer(), **_CACHEABLE}
        elif method == "ping" and not is_current:
            result = {}
        else:
            raise _Refusal(NO_SUCH_METHOD, "There is no such method.", 404 if is_current else 200)
        return result | _COMPLETE if is_current else result

    def _tools(self) -> list[JsonObject]:
        offered = {name: tool for name, tool in TOOLS.items() if not self._cause_to_refuse(tool)}
        return [{"name": name} | tool.described(has_project=bool(self.project)) for name, tool in offered.items()]

    def _offer(self) -> JsonObject:
        advice = instructions(saves_unasked=self.saves_unasked and not self.read_only)
        return {"capabilities": {"tools": {}}, "instructions": advice}

    def _cause_to_refuse(self, tool: Tool) -> str | None:
        if self.read_only and tool.operation.writes:
            return "This token may only read, so it cannot use this tool."
        if not self.sees_conversations and tool is TOOLS["conversation"]:
            return "This token was given for notes alone, so it cannot read conversations."
        return None

    def _revision(self, method: str, params: JsonObject) -> str:
        """That of the request, once it has been checked against that revision's rules."""
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        header = self._header("mcp-protocol-version")
        if f"{_META}protocolVersion" not in meta and header != CURRENT:
            if header is not None and header not in OLDER:
                raise _unsupported(header)
            return header or OLDER[0]
        version = meta.get(f"{_META}protocolVersion")
        if not _is_text(version) or not isinstance(meta.get(f"{_META}clientCapabilities"), dict):
            raise _Refusal(INVALID_PARAMS, f"_meta needs {_META}protocolVersion and {_META}clientCapabilities.")
        self._check_header("MCP-Protocol-Version", version)
        if version != CURRENT:
            raise _unsupported(version)
        self._check_header("Mcp-Method", method)
        if method == "tools/call":
            self._check_header("Mcp-Name", params.get("name"))
        return CURRENT

    def _check_header(self, name: str, expected: object) -> None:
        given = self._header(name.lower())
        is_equal = given == expected or given == _in_base64(str(expected))
        if self.headers is not None and not is_equal:
            raise _Refusal(HEADER_MISMATCH, f"The {name} header is missing or differs from the body.")

    def _header(self, name: str) -> str | None:
        return self.headers.get(name) if self.headers else None

    def _call(self, params: JsonObject, refusal_status: int) -> JsonObject:
        name, arguments = params.get("name"), params.get("arguments")
        if not isinstance(name, str) or name not in TOOLS or not isinstance(arguments, dict | None):
            cause = f"Name one of the tools ({', '.join(TOOLS)}), with its arguments in an object."
            raise _Refusal(INVALID_PARAMS, cause, refusal_status)
        if denial := self._cause_to_refuse(TOOLS[name]):
            return _text(denial, is_error=True)
        try:
            return _text(TOOLS[name].run(self.call, arguments or {}, self.project))
        except Unavailable as error:
            unsent = " This change does not wait in any queue, so send it again later."
            return _text(f"{error}{unsent if TOOLS[name].operation.writes is True else ''}", is_error=True)
        except Exception as error:  # over stdio, one that escaped would end the agent's session
            return _text(str(error if isinstance(error, EbbnoteError) else unexpected(error)), is_error=True)


def _is_text(value: object) -> TypeGuard[str]:
    """Half a surrogate pair is not. Echoed, it would make the whole reply unreadable to a strict parser."""
    return isinstance(value, str) and value == value.encode(errors="replace").decode()


def _text(text: str, *, is_error: bool = False) -> JsonObject:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def _unsupported(version: str) -> _Refusal:
    data = {"supported": [CURRENT, *OLDER], "requested": version}
    return _Refusal(UNSUPPORTED_VERSION, "This revision of MCP is not supported.", data=data)


def _in_base64(value: str) -> str:
    return f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="
