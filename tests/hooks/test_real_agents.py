"""The real Claude Code and Codex, against a mock of their model's API: a fact typed in one run reaches the next."""

import http.server
import json
import shutil
import subprocess
import threading

import pytest

FACT = "I never use default exports"
_TEXT = {"type": "text", "text": ""}
_CLAUDE = [
    {"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": {"input_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": _TEXT},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Done."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
    {"type": "message_stop"},
]
_SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
_CODEX = [{"type": "response.output_item.done", "item": _SAID}, {"type": "response.completed", "response": {"id": "r"}}]


@pytest.fixture
def mock():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in _CODEX if "responses" in self.path else _CLAUDE:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def claude(url):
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


@pytest.mark.parametrize("agent", [claude, codex])
def test_a_fact_typed_in_one_run_is_in_the_request_of_the_next(user, mock, agent):
    command, env = agent(mock.url)
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed. Its makers publish it on npm.")
    user.start("setup", command[0])
    for prompt in (f"Add a date helper to utils.ts. By the way, {FACT}.", "Write a module that exports a Button."):
        mock.bodies.clear()
        options = {"cwd": user.repository, "env": user.env | env, "capture_output": True, "text": True}
        done = subprocess.run([*command, prompt], stdin=subprocess.DEVNULL, timeout=120, **options)
        assert done.returncode == 0, done.stdout + done.stderr
    sent = "".join(mock.bodies)
    assert (FACT in sent, "<ebbnote-memory>" in sent, "mcp__ebbnote" in sent) == (True, True, True)
