"""What the hooks add to a prompt's wait in the real Claude Code, which talks to a mock of its model on loopback.

The wait runs from sending a prompt until the model is asked. That of a Claude Code with no hooks is taken off.
It also gives the tokens that a conversation starts with, and the memory of the MCP server.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants

from app.api.text import tokens
from app.mcp.stdio import IDLE_SECONDS
from tests.hooks.real_agents import claude, mock_model

from . import corpus
from .server import EBBNOTE

_STREAMING = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
_WARM_UP = 2


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "HF_HOME": constants.HF_HOME, "PATH": os.environ["PATH"]}


@contextmanager
def agent(home: Path, program: Path | None, url: str) -> Iterator[subprocess.Popen[str]]:
    env = environment(home)
    (folder := home / "shop").mkdir(parents=True)
    if program:
        notebook = {"EBBNOTE_PATH": f"{home}/memory.json"}
        subprocess.run([program, "setup", "claude"], env=env | notebook, cwd=folder, capture_output=True, check=True)
    command, variables = claude(url)
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*command, *_STREAMING], env=env | variables, cwd=folder, **pipes) as process:
        yield process


def exchange(process: subprocess.Popen[str], mock: Any, prompt: str, reply: str) -> tuple[float, float]:
    """The seconds until the model is asked, and from then until the turn has ended."""
    asked = []
    mock.script[:] = [lambda: asked.append(time.perf_counter()) or reply]
    start = time.perf_counter()
    print(json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}), file=process.stdin)
    next(line for line in process.stdout if json.loads(line)["type"] == "result")
    return asked[0] - start, time.perf_counter() - asked[0]


def start_texts(home: Path, program: Path) -> dict[str, str]:
    """What a new conversation is given before its first prompt."""

    def run(arguments: list[str], message: dict[str, Any]) -> Any:
        given = {"input": json.dumps(message), "env": environment(home), "cwd": home / "shop"}
        return json.loads(subprocess.check_output([program, *arguments], text=True, **given))

    offer, tools = (
        run(["mcp", "--recorded"], {"jsonrpc": "2.0", "id": 1, "method": method})["result"]
        for method in ("initialize", "tools/list")
    )
    start = run(["hook", "claude"], {"hook_event_name": "SessionStart", "session_id": "new"})["hookSpecificOutput"]
    return {"instructions": offer["instructions"], "tools": json.dumps(tools), "briefing": start["additionalContext"]}


def server_memory(home: Path) -> str:
    (socket,) = home.glob(".local/state/ebbnote/sockets/*")  # it is named after its process
    status = dict(line.split(":", 1) for line in Path("/proc", socket.name, "status").read_text().splitlines())
    resident, own = (int(status[name].split()[0]) // 1024 for name in ("VmRSS", "RssAnon"))
    return f"{resident} MiB, of which {own} MiB are not shared"


def report_waits(times: dict[str, list[tuple[float, float]]]) -> None:
    bare, added = times.pop("no hooks")[_WARM_UP:], {}
    for name, own in times.items():
        pairs = list(zip(own[_WARM_UP:], bare, strict=True))
        added[name], at_end = (statistics.median(one[part] - other[part] for one, other in pairs) for part in (0, 1))
        print(f"{name}: the median prompt waits {added[name] * 1000:.0f} ms, and a reply's end {at_end * 1000:.0f} ms")
    if "release" in added:
        print(f"A prompt's wait against the release: {added['now'] / added['release']:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--release", type=Path, help="the `ebbnote` command of the release to compare with")
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--prompts", type=int, default=30)
    parser.add_argument("--idle", action="store_true", help="then wait until the server has given back its memory")
    options = parser.parse_args()
    person = json.loads(max((options.data / "real").glob("*.json"), key=os.path.getsize).read_text())
    said = [one for conversation in person["conversations"] for one in conversation["exchanges"]]
    programs = {"no hooks": None, "now": EBBNOTE} | ({"release": options.release} if options.release else {})
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
    with tempfile.TemporaryDirectory() as scratch, mock_model() as mock, ExitStack() as stack:
        agents, homes = {}, {}
        for name, program in programs.items():
            home = Path(scratch, name)
            homes[name] = corpus.copy_of(options.data, options.notes, home, program) if program else home
            agents[name] = stack.enter_context(agent(homes[name], program, mock.url))
        for one in said[: options.prompts + _WARM_UP]:
            for name, process in agents.items():
                times[name].append(exchange(process, mock, one["prompt"], one["reply"] or "Done."))
                time.sleep(0.3)  # the user reads, and the reply gets its vector
        report_waits(times)
        for path in Path(scratch).rglob("last-failure"):
            print(f"The waits do not count, since a hook failed: {path}: {path.read_text()}")
        print(f"The MCP server holds {server_memory(homes['now'])}")
        if options.idle:
            time.sleep(2 * IDLE_SECONDS + 10)
            print(f"Idle, it holds {server_memory(homes['now'])}")
        for name, program in list(programs.items())[1:]:
            sizes = {part: tokens(text) for part, text in start_texts(homes[name], program).items()}
            print(f"{name}: a conversation starts with {sum(sizes.values()):,} tokens: {sizes}")


if __name__ == "__main__":
    main()
