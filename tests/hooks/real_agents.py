"""The real agents, each run with an empty environment against a scripted mock of its model's API on loopback."""

import http.server
import json
import threading
from contextlib import contextmanager
from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str  # of one of Ebbnote's tools
    arguments: dict
    remark: str = "Let me note that."  # what the model says before the call


def _anthropic_events(step):
    is_call = isinstance(step, ToolCall)
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step.remark if is_call else step})]
    if is_call:
        call = {"type": "tool_use", "id": f"toolu_{id(step)}", "name": f"mcp__ebbnote__{step.name}", "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}))
    message = {"id": f"msg_{id(step)}", "role": "assistant", "content": [], "usage": {"input_tokens": 1}}
    yield {"type": "message_start", "message": message}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": "tool_use" if is_call else "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _openai_events(step):
    is_call = isinstance(step, ToolCall)
    content = [{"type": "output_text", "text": step.remark if is_call else step}]
    yield {"type": "response.output_item.done", "item": {"type": "message", "role": "assistant", "content": content}}
    if is_call:
        call = {"call_id": f"call_{id(step)}", "namespace": "mcp__ebbnote", "name": step.name}
        item = {"type": "function_call", **call, "arguments": json.dumps(step.arguments)}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "r"}}


def _google_events(step):
    if isinstance(step, ToolCall):
        parts = [{"text": step.remark}, {"functionCall": {"name": f"mcp_ebbnote_{step.name}", "args": step.arguments}}]
    else:
        parts = [{"text": step}]
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if "count" in self.path.lower():
            self.send_error(404)
            return
        self.server.requests.append(body)
        # A request with no tools is the agent's own, such as for a title.
        step = self.server.script.pop(0) if self.server.script and json.loads(body).get("tools") else "Done."
        step = step() if callable(step) else step
        events = {"messages": _anthropic_events, "responses": _openai_events}.get(
            self.path.partition("?")[0].rpartition("/")[2], _google_events
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_model():
    """It plays `script`, whose steps are replies, tool calls and functions that give one, and records `requests`."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


def claude(url):
    """Each of these gives the command that a prompt follows, and its variables."""
    quiet = ("DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "DISABLE_AUTO_MEMORY")
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_MAX_RETRIES": "0"}
    return ["claude", "-p"], env | {f"CLAUDE_CODE_{name}": "1" for name in quiet}


def codex(url):
    settings = {
        "model": '"mock"',
        "model_provider": '"mock"',
        "model_providers.mock": f'{{name="mock", base_url="{url}/v1", wire_api="responses"}}',
        "analytics.enabled": "false",
        "check_for_update_on_startup": "false",
        "features.plugins": "false",
    }
    options = [part for name, value in settings.items() for part in ("-c", f"{name}={value}")]
    return ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *options], {}


def gemini(url):
    """It also needs GEMINI_SETTINGS in its settings file."""
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return ["gemini", "--model", "gemini-2.5-pro", "-p"], env | {"GEMINI_CLI_NO_RELAUNCH": "true"}


GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False},
}
