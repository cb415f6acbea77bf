"""MCP with real processes: the official SDK's client on both transports, and the raw pipes."""

import asyncio
import json
import os
import re
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth

from tests.support import EBBNOTE

MODES = {"auto": "2026-07-28", "legacy": "2025-11-25"}


async def live_a_notes_life(client, revision):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.content[0].text

    async with client:
        assert client.protocol_version == revision
        assert "before answering" in client.instructions
        assert len((await client.list_tools()).tools) == 12
        (id,) = re.findall(
            r"\[(\w{8})\]", await call("remember", text="Zoë is allergic to peanuts", created="2025-05-03")
        )
        assert await call("ask", q="What food must she avoid?") == f"[{id}] (2025-05-03) Zoë is allergic to peanuts"
        assert "review or forget?" in await call("heartbeat")
        await call("review", id=id)
        assert await call("heartbeat") == "HEARTBEAT_OK"
        await call("archive", id=id)
        assert await call("ask", q="peanuts") == "No relevant notes."
        await call("forget", id=id)
        assert (await client.call_tool("review", {"id": id})).is_error
        await call("remember", text=f"Spoke {revision}")


def test_the_sdk_over_http(start_server):
    server = start_server(EBBNOTE_TOKENS="auto:for-auto,legacy:for-legacy")
    for mode, revision in MODES.items():
        asyncio.run(live_a_notes_life(Client(f"{server.url}/mcp", mode=mode, auth=BearerAuth(f"for-{mode}")), revision))
        listed = server.request("GET", "/notes", headers={"Authorization": f"Bearer for-{mode}"}).json()
        assert [note["text"] for note in listed["notes"]] == [f"Spoke {revision}"]


@pytest.fixture
def env(tmp_path, model):
    return os.environ | {"EBBNOTE_PATH": str(tmp_path / "memory.json")}


@pytest.mark.parametrize("mode", MODES)
def test_the_sdk_over_stdio(env, mode):
    command = StdioServerParameters(command=EBBNOTE, args=["mcp", "--notebook", "work"], env=env)
    asyncio.run(live_a_notes_life(Client(command, mode=mode), MODES[mode]))
    export = subprocess.run([EBBNOTE, "export", "--notebook", "work"], env=env, capture_output=True, check=True)
    assert [note["text"] for note in json.loads(export.stdout)["notes"]] == [f"Spoke {MODES[mode]}"]


def line(**message):
    return json.dumps({"jsonrpc": "2.0"} | message).encode()


def test_every_line_on_stdout_is_json_rpc_whatever_goes_wrong(env, tmp_path):
    (tmp_path / "memory.json").write_text('{"format": 1, "notes": [{"te')
    lines = [
        line(id=0, method="initialize", params={"protocolVersion": "2025-06-18"}),
        line(method="notifications/initialized"),
        b"",
        b"not json \xff",
        line(id=1, method="ping", params={"padding": "x" * 600_000}),
        line(id=2, method="tools/call", params={"name": "remember", "arguments": {"text": "Tea"}}),
        line(id=3, method="ping"),
    ]
    env["EBBNOTE_EMBEDDINGS"] = str(tmp_path / "no-such-model")
    done = subprocess.run([EBBNOTE, "mcp"], input=b"\r\n".join(lines), env=env, capture_output=True, check=True)
    replies = [json.loads(reply) for reply in done.stdout.splitlines()]
    assert {reply["jsonrpc"] for reply in replies} == {"2.0"}
    assert [reply.get("error", {}).get("code", reply.get("id")) for reply in replies] == [0, -32700, -32600, 2, 3]
    assert replies[3]["result"]["isError"]
    assert "memory.json" in replies[3]["result"]["content"][0]["text"]


def test_a_client_that_stops_reading_ends_the_server_quietly(env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([EBBNOTE, "mcp"], env=env | {"EBBNOTE_EMBEDDINGS": "off"}, bufsize=0, **pipes) as server:
        server.stdout.close()
        server.stdin.write(line(id=1, method="ping") + b"\n")
        assert (server.wait(30), server.stderr.read()) == (0, b"")


def test_a_review_that_is_sent_twice_through_a_server_counts_once(start_server):
    server = start_server(EBBNOTE_EMBEDDINGS="off")
    id = server.request("POST", "/remember", json={"text": "Tea", "created": "2025-05-03"}).json()["note"]["id"]
    review = line(id=1, method="tools/call", params={"name": "review", "arguments": {"id": id}}) + b"\n"
    env = os.environ | {"EBBNOTE_SERVER": server.url}
    subprocess.run([EBBNOTE, "mcp"], input=review * 2, env=env, capture_output=True, check=True)
    assert server.request("GET", f"/notes/{id}").json()["note"]["review_count"] == 1
