"""A user with a home of their own, and nothing else in their environment."""

import json
import os
import subprocess
import sys
from contextlib import chdir, contextmanager
from unittest.mock import patch

import msgspec
import pytest
from click.testing import CliRunner
from huggingface_hub import constants

from app import Memory
from app.cli import main
from app.embedding.model import Model
from tests.support import EBBNOTE, ROOT, eventually

# A hook gives up after a few seconds, which a busy machine may need. So most tests lift that limit.
_PATIENT_COMMAND = """
import ebbnote.cli, ebbnote.hooks.relay as relay, ebbnote.hooks.run as run
relay._GREETING_SECONDS = relay._ANSWER_SECONDS = run._DEADLINE = run._PATIENCE = 60
ebbnote.cli.main()"""
_PATIENT_RELAY = f"""
import sys
sys.path.append({str(ROOT / "app/hooks")!r})
import relay
relay._GREETING_SECONDS = relay._ANSWER_SECONDS = 60
sys.exit(not relay.relay(*sys.argv[1:]))"""
PATIENT = [sys.executable, "-Pc", _PATIENT_COMMAND]


def context(printed):
    """What a hook gave the model."""
    return json.loads(printed or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def message(printed):
    """What a hook showed the user."""
    return json.loads(printed or "{}").get("systemMessage", "")


class User:
    def __init__(self, folder):
        self.home, self.repository = folder / "home", folder / "shop"
        for made in (self.home, self.repository / ".git"):
            made.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "HF_HOME": constants.HF_HOME,
            "HF_HUB_OFFLINE": "1",
        }

    def run(self, *arguments, code=0, **env):
        """A command, in this process."""
        with patch.dict(os.environ, self.env | env, clear=True), chdir(self.repository):
            done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert done.exit_code == code, done.stderr
        return done

    def start(self, *arguments, input="", **env):
        """A command, in a process of its own."""
        options = {"cwd": self.repository, "env": self.env | env, "capture_output": True, "text": True}
        done = subprocess.run([EBBNOTE, *arguments], input=input, timeout=60, **options)
        assert done.returncode == 0, done.stderr
        return done

    def event(self, name, session="one", agent="claude", env=None, **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self.repository)} | fields
        options = {"cwd": self.repository, "env": self.env | (env or {}), "capture_output": True, "text": True}
        relay = [sys.executable, "-ISc", _PATIENT_RELAY, self.home / ".local/state/ebbnote/sockets", agent]
        for command in (relay, [*PATIENT, "hook", agent]):  # as the installed hook does
            done = subprocess.run(command, input=json.dumps(event), timeout=120, **options)
            if done.returncode == 0:
                return done.stdout
        raise AssertionError(done.stderr)

    def says(self, prompt, session="one", **fields):
        return self.event("UserPromptSubmit", session, prompt=prompt, **fields)

    def hears(self, reply, session="one", **fields):
        return self.event("Stop", session, last_assistant_message=reply, **fields)

    @contextmanager
    def mcp_server(self, **env):
        """As an agent starts it. It gives a function that sends a request, with the process as its `process`."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(
            [*PATIENT, "mcp", "--recorded"], cwd=self.repository, env=self.env | env, **pipes
        ) as server:

            def request(method, **params):
                print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin)
                return json.loads(server.stdout.readline())["result"]

            request("ping")
            request.process = server
            yield request

    def exchanges(self):
        """Each prompt with its reply, once none is waiting."""
        eventually(lambda: not list(self.home.glob(".local/state/ebbnote/exchanges/*")))
        parts = json.loads(self.run("export").stdout).get("conversations", [])
        return [(one["prompt"], one["reply"]) for part in parts for one in part["exchanges"]]

    def stats(self):
        with Memory(self.home / ".local/share/ebbnote/memory.json") as memory:
            return msgspec.to_builtins(memory.stats())

    def notes(self):
        return json.loads(self.run("export").stdout)["notes"]

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path, model, monkeypatch):
    monkeypatch.setattr("app.bootstrap.Model", lambda name: model if name == model.name else Model(name))
    return User(tmp_path)
