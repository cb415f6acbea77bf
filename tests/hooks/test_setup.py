"""`ebbnote setup` changes only its own entries, and can be undone."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.hooks import json_text
from tests.support import files_holding

OFF = {"EBBNOTE_EMBEDDINGS": "off"}
THEIRS = {"hooks": [{"type": "command", "command": "notify-send done"}]}
SETTINGS = {
    "claude": {
        ".claude/settings.json": {"model": "opus", "hooks": {"SessionStart": [THEIRS]}},
        ".claude.json": {"theme": "é", "mcpServers": {"other": {"command": "other"}}},
    },
    "codex": {".codex/config.toml": '# mine\nmodel = "gpt"  # for now\n\n[mcp_servers.other]\ncommand = "other"\n'},
    "gemini": {".gemini/settings.json": {"ui": {"theme": "dark"}}},
    "cursor": {".cursor/hooks.json": {"version": 1, "hooks": {"stop": [{"command": "notify-send done"}]}}},
}


def write(user, files):
    for name, content in files.items():
        (path := user.home / name).parent.mkdir(exist_ok=True)
        is_text = isinstance(content, str)
        path.write_text(content if is_text else json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")


@pytest.mark.parametrize("agent", SETTINGS)
def test_it_keeps_the_rest_is_safe_to_repeat_and_is_undone(user, agent):
    write(user, SETTINGS[agent])
    before = user.files()
    assert "Would add" in user.run("setup", agent, "--dry-run", **OFF).stdout
    assert user.files() == before

    said = user.run("setup", agent, **OFF).stdout
    after = user.files()
    changed = [path for path in after if after[path] != before.get(path) and "ebbnote" not in path.parts]
    assert all(str(path) in said for path in changed)
    written = b"".join(after[path] for path in changed).decode()
    assert (f"hook {agent}" in written, written.count("--recorded")) == (True, 1)
    assert "up to date" in user.run("setup", agent).stdout
    assert user.files() == after

    assert "set EBBNOTE_PATH" in user.run("setup", agent, "--remove").stdout
    assert {path: data for path, data in user.files().items() if ".local" not in path.parts} == before
    assert (user.home / ".local/share/ebbnote/memory.json").exists()
    assert (user.home / ".local/share/ebbnote").stat().st_mode & 0o777 == 0o700


def test_its_notebook_is_adaptive_in_this_zone_and_commands_find_it(user):
    user.start("setup", "codex", TZ="Asia/Tokyo", **OFF)
    assert tomllib.loads((user.home / ".codex/config.toml").read_text())["mcp_servers"]["ebbnote"]["required"]
    assert (
        json.loads(user.run("settings", "--json").stdout).items() >= {"curve": "adaptive", "tz": "Asia/Tokyo"}.items()
    )
    assert list(user.repository.iterdir()) == [user.repository / ".git"]
    (user.repository / "memory.json").write_text('{"notes": []}')
    assert json.loads(user.run("settings", "--json").stdout)["tz"] == "UTC"


@pytest.mark.parametrize("broken", ['{"model": ', "[]", '{"mcpServers": []}'])
def test_a_file_that_it_cannot_read_stops_every_change(user, broken):
    write(user, {".claude.json": broken})
    before = user.files()
    assert ".claude.json" in user.run("setup", "claude", code=1, **OFF).stderr
    assert user.files() == before


def test_a_token_is_kept_private_and_the_users_own_server_entry_stays(user, start_server):
    write(user, {".claude.json": {"mcpServers": {"ebbnote": {"command": "mine"}}}})
    server = start_server(EBBNOTE_TOKEN="hush-hush", **OFF)
    done = user.run("setup", "claude", EBBNOTE_SERVER=server.url, EBBNOTE_TOKEN="hush-hush")
    (holder,) = (path for path, data in user.files().items() if b"hush-hush" in data)
    assert (holder.parent.name, holder.stat().st_mode & 0o777) == ("ebbnote", 0o600)
    assert ("hush-hush" in done.stdout, "left as it is" in done.stderr) == (False, True)
    assert json.loads((user.home / ".claude.json").read_text())["mcpServers"] == {"ebbnote": {"command": "mine"}}


def test_it_refuses_toml_that_a_new_table_would_change(user):
    write(user, {".codex/config.toml": 'mcp_servers.a.command = "x"\nmodel = "z"\n'})
    before = user.files()
    assert "dotted keys" in user.run("setup", "codex", code=1, **OFF).stderr
    assert user.files() == before


def test_a_second_agent_shares_the_notebook_and_a_move_is_said(user, tmp_path):
    named = OFF | {"EBBNOTE_PATH": str(tmp_path / "mine.json")}
    user.run("setup", "claude", "--notebook", "work", **named)
    assert user.run("setup", "gemini", **named).stderr == ""
    assert json.loads((user.home / ".config/ebbnote/setup.json").read_text())["notebook"] == "work"
    assert "claude, gemini" in user.run("setup", "gemini", EBBNOTE_PATH=str(tmp_path / "other.json"), **OFF).stderr


def test_the_installed_server_answers_even_with_no_record(user):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "briefing"}}
    assert "ebbnote setup" in user.start("mcp", "--recorded", input=json.dumps(call) + "\n").stdout


def test_a_link_into_the_users_dotfiles_stays_a_link(user, tmp_path):
    (real := tmp_path / "claude.json").write_text("{}\n")
    (user.home / ".claude.json").symlink_to(real)
    user.run("setup", "claude", **OFF)
    assert "--recorded" in real.read_text()
    user.run("setup", "claude", "--remove")
    assert ((user.home / ".claude.json").is_symlink(), real.read_text()) == (True, "{}\n")


def test_an_llms_key_is_recorded_only_while_an_agent_uses_it(user):
    llm = {"EBBNOTE_LLM_URL": "http://127.0.0.1/v1", "EBBNOTE_LLM_MODEL": "any", "EBBNOTE_LLM_KEY": "hush-hush"}
    user.run("setup", "claude", "--llm", **llm, **OFF)
    user.run("setup", "gemini")
    assert files_holding(user.home, "hush-hush") == ["setup.json"]
    user.run("setup", "claude", "--remove")
    assert files_holding(user.home, "hush-hush") == []


def test_it_warns_that_a_folders_own_notebook_hides_the_agents(user):
    assert "of its own" not in user.run("setup", "claude", **OFF).stderr
    (user.repository / "memory.json").touch()
    assert "of its own" in user.run("setup", "claude", **OFF).stderr


def test_comments_stay_and_gemini_clis_home_is_followed(user, tmp_path):
    (path := tmp_path / "moved/.gemini/settings.json").parent.mkdir(parents=True)
    mine = '// mine\n{\n  /* a, b */ "ui": {"url": "http://a//b"}, // why\n'
    mine += '  "tools": {\n    "sandbox": true // safer\n  }\n}\n'
    path.write_text(mine)
    user.run("setup", "gemini", GEMINI_CLI_HOME=str(tmp_path / "moved"), **OFF)
    assert json_text.parse(path.read_text())["hooks"]["PreCompress"][0]["matcher"] == "manual"
    user.run("setup", "gemini", "--remove", GEMINI_CLI_HOME=str(tmp_path / "moved"))
    assert (path.read_text(), (user.home / ".gemini").exists()) == (mine, False)


@pytest.mark.parametrize(("agent", "name"), [("codex", ".codex/config.toml"), ("gemini", ".gemini/settings.json")])
def test_a_file_keeps_its_line_ends(user, agent, name):
    write(user, SETTINGS[agent])
    path = user.home / name
    path.write_bytes(mine := path.read_bytes().replace(b"\n", b"\r\n"))
    user.run("setup", agent, **OFF)
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n") > mine.count(b"\n")
    user.run("setup", agent, "--remove")
    assert path.read_bytes() == mine


KEYS = st.sampled_from(["a", "b", "//", '"', "é"])
VALUES = st.recursive(
    st.none() | st.text('/*\\",}\n'), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES), st.sampled_from(["\n", "\r\n", " // a, }\n", "/*,*/"])
)
def test_any_change_to_commented_json_reads_back(old, new, line_end):
    text = json.dumps(old, indent=2).replace("\n", line_end)
    assert json_text.changed(text, old) == text
    assert json_text.parse(json_text.changed(text, new)) == new


def test_it_allows_the_tools_that_erase_nothing_and_counts_earlier_conversations(user):
    write(user, {".claude/settings.json": {"permissions": {"allow": ["Bash(ls)"]}}})
    (user.home / ".claude/projects/shop").mkdir(parents=True)
    (user.home / ".claude/projects/shop/one.jsonl").touch()
    assert "1 earlier conversation. To import: ebbnote import" in user.run("setup", "claude", **OFF).stdout
    user.run("setup", "codex")
    tools = ["ask", "briefing", "list", "conversation", "heartbeat", "review", "remember", "replace"]
    allowed = json.loads((user.home / ".claude/settings.json").read_text())["permissions"]["allow"]
    assert allowed == ["Bash(ls)", *(f"mcp__ebbnote__{tool}" for tool in tools)]
    assert (
        list(tomllib.loads((user.home / ".codex/config.toml").read_text())["mcp_servers"]["ebbnote"]["tools"]) == tools
    )


def test_it_replaces_the_hooks_of_the_last_release(user):
    old = {"hooks": [{"type": "command", "command": "/old/bin/ebbnote hook claude", "timeout": 10}]}
    write(user, {".claude/settings.json": {"hooks": {"SessionStart": [old, THEIRS], "UserPromptSubmit": [old]}}})
    user.run("setup", "claude", **OFF)
    events = json.loads((user.home / ".claude/settings.json").read_text())["hooks"]
    assert {event: len(entries) for event, entries in events.items()} == {
        "SessionStart": 2,
        "UserPromptSubmit": 1,
        "Stop": 1,
    }
    assert "/old/" not in str(events)


def test_doctor_proves_the_whole_path(user):
    user.run("setup", "claude", **OFF)
    assert "None has run" in user.run("doctor").stdout
    user.says("Remember that I am vegan.")
    said = user.run("doctor").stdout
    assert ("The last event was at" in said, "1 note and 1 conversation with 1 exchange" in said) == (True, True)

    assert "EBBNOTE_HOOKS" in user.run("doctor", code=1, EBBNOTE_HOOKS="off").stdout
    write(user, {".claude/settings.json": {"disableAllHooks": True}})
    said = user.run("doctor", code=1).stdout
    assert ("`disableAllHooks`" in said, "no hook of ours for Stop" in said) == (True, True)


def test_a_damaged_conversations_file_is_reported_and_notes_still_work(user):
    user.run("setup", "claude", **OFF)
    (user.home / ".local/share/ebbnote/memory.json.conversations").write_bytes(b"damaged" * 1000)
    assert "Ebbnote saved" in user.says("Remember that I am vegan.")
    assert "FAIL  store     The conversations file" in user.run("doctor", code=1).stdout


@pytest.mark.parametrize(
    ("before", "flags", "kept"),
    [
        ({"capture": False}, [], (False, False)),  # as the last release recorded it
        ({"capture": True}, [], (True, True)),
        ({"capture": False, "conversations": False}, [], (False, False)),
        ({"capture": True, "conversations": False}, [], (True, False)),
        ({"capture": False}, ["--no-conversations"], (False, False)),
        ({"capture": False}, ["--capture"], (True, False)),
        ({"capture": False, "conversations": False}, ["--conversations"], (True, True)),
        ({"capture": True, "conversations": True}, ["--no-capture"], (False, False)),
    ],
)
def test_what_was_turned_off_stays_off_until_it_is_turned_on(user, before, flags, kept):
    user.run("setup", "claude", EBBNOTE_EMBEDDINGS="off")
    path = user.home / ".config/ebbnote/setup.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"agents": {"claude": before}}))
    user.run("setup", "claude", *flags)
    choices = json.loads(path.read_text())["agents"]["claude"]
    assert (choices["capture"], choices["conversations"]) == kept


@pytest.mark.parametrize(("agent", "file"), [("cursor", ".cursor/mcp.json"), ("codex", ".codex/config.toml")])
def test_doctor_finds_that_the_mcp_server_is_missing(user, agent, file):
    user.run("setup", agent, EBBNOTE_EMBEDDINGS="off")
    user.run("doctor")
    (user.home / file).unlink()
    assert "has no MCP server named ebbnote" in user.run("doctor", code=1).stdout
