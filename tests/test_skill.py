"""What the skill and docs/agents.md tell an agent to run does run."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from app.mcp.tools import TOOLS

from .support import EBBNOTE, ROOT

SKILL = (ROOT / "skills/ebbnote/SKILL.md").read_text()
PAGE = (ROOT / "docs/agents.md").read_text()
TOKEN = "secret"


def blocks(markdown, language):
    found = re.findall(f"^```{language}\n(.*?)^```", markdown, re.DOTALL | re.MULTILINE)
    assert found
    return found


def run(command, env):
    env = os.environ | {"PATH": f"{Path(EBBNOTE).parent}{os.pathsep}{os.environ['PATH']}"} | env
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_skill_is_in_the_agent_skills_format():
    before, front, body = SKILL.split("---\n", 2)
    # Splitting each line in exactly two also shows that no value holds the ": " that plain YAML forbids.
    fields = dict(line.split(": ") for line in front.splitlines())
    assert (before, fields.pop("name")) == ("", "ebbnote")
    assert 0 < len(fields.pop("description")) <= 1024
    assert len(fields.pop("compatibility")) <= 500
    assert fields == {}
    assert len(body.splitlines()) < 500


def test_the_skills_commands_run_in_order(tmp_path):
    env = {"EBBNOTE_PATH": str(tmp_path / "memory.json"), "EBBNOTE_EMBEDDINGS": "off"}
    id = re.search(r"\[(\w+)\]", run([EBBNOTE, "add", "Staging uses port 5432"], env))[1]
    script = "".join(block for block in blocks(SKILL, "sh") if block.startswith("ebbnote"))
    output = run(["sh", "-ec", re.sub(r"\bID\b", id, script)], env)
    assert "\n1 note may no longer be true: replace or review?\n" in output
    assert "Maya's rule: never run `make deploy` when $REGION is unset" in output
    assert [note["text"].strip() for note in json.loads(run([EBBNOTE, "export"], env))["notes"]] == [
        "Staging Postgres listens on port 6543",
        "Staging Postgres listens on port 7000",
    ]


def test_the_curl_commands_run(start_server):
    server = start_server(EBBNOTE_TOKEN=TOKEN)
    env = {"EBBNOTE_URL": server.url, "EBBNOTE_TOKEN": TOKEN, "no_proxy": "*"}
    (script,) = (block for block in blocks(SKILL, "sh") if block.startswith("curl"))
    remember, *others = script.replace("\\\n", "").splitlines()
    note = json.loads(run(["sh", "-c", remember], env))["note"]
    line = f"[{note['id']}] ({note['created'][:10]}) {note['text']}"
    briefing, answer, review, pulse = (
        run(["sh", "-c", other.replace("/ID", f"/{note['id']}")], env) for other in others
    )
    assert json.loads(briefing)["warnings"] == []
    assert (answer, json.loads(review)["note"]["review_count"], json.loads(pulse)["status"]) == (line, 1, "ok")


@pytest.mark.parametrize(("language", "parse"), [("json", json.loads), ("toml", tomllib.loads)])
def test_the_settings_to_paste_are_well_formed(language, parse):
    for block in blocks(PAGE, language):
        (servers,) = parse(block).values()
        assert list(servers) == ["ebbnote"]


def test_the_page_names_every_tool():
    assert [name for name in TOOLS if f"`{name}`" not in PAGE] == []
