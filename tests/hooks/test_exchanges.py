"""Hooks keep each exchange, recall it, and keep out what the user wants kept out."""

import json
import shlex
import signal
import subprocess

import pytest

from app.user.exclusions import is_skipped
from tests.hooks.conftest import context, message
from tests.support import eventually, files_holding

OFF = {"EBBNOTE_EMBEDDINGS": "off"}
PROMPT = "Why do the uploads fail with a 413?"
ANSWER = "The uploads failed because nginx's client_max_body_size was 1m. I raised it to 50m."
LATER = "How did we fix the failing uploads last time?"
KEY = "ghp_" + "aB3dE" * 8


@pytest.fixture
def served(user):
    """Claude Code with its MCP server running, which also makes these tests quick."""
    user.run("setup", "claude")
    with user.mcp_server() as server:
        user.server = server
        yield user


@pytest.mark.parametrize(
    ("agent", "prompt_event", "reply_event", "field", "printed"),
    [
        ("claude", "UserPromptSubmit", "Stop", "last_assistant_message", ""),
        ("codex", "UserPromptSubmit", "Stop", "last_assistant_message", "{}"),
        ("gemini", "BeforeAgent", "AfterAgent", "prompt_response", "{}"),
        ("cursor", "beforeSubmitPrompt", "afterAgentResponse", "text", "{}"),
    ],
)
def test_each_agent_keeps_exchanges_with_no_server(user, agent, prompt_event, reply_event, field, printed):
    user.run("setup", agent, **OFF)
    user.event(prompt_event, agent=agent, prompt="Rewrite the cache")
    assert user.exchanges() == [("Rewrite the cache", "")]
    user.event(prompt_event, agent=agent, prompt=PROMPT)
    assert user.event(reply_event, agent=agent, **{field: ANSWER}) == printed
    assert user.exchanges() == [("Rewrite the cache", ""), (PROMPT, ANSWER)]


def test_an_exchange_is_recalled_once_and_never_from_the_agents_own_context(served, tmp_path):
    served.says(PROMPT)
    served.hears(ANSWER)
    assert served.says(LATER) == ""
    start = context(served.event("SessionStart", "two", source="startup"))
    assert (PROMPT in start, "`remember`" in start, served.says("Add a logout button", "two")) == (True, True, "")
    assert ANSWER in context(served.says(LATER, "two"))
    assert ANSWER not in served.says(LATER, "two")
    assert ANSWER not in served.says(LATER, "elsewhere", cwd=str(tmp_path))

    (forked := tmp_path / "transcript.jsonl").write_text(json.dumps({"text": ANSWER}))
    assert ANSWER not in served.says(LATER, "fork", transcript_path=str(forked))
    served.event("SessionStart", source="compact", transcript_path=str(forked))
    assert ANSWER in context(served.says(LATER, transcript_path=str(forked)))


def test_the_agent_is_handed_what_capture_is_unsure_of(served):
    printed = served.says("remember that fix for next time")
    assert ('"remember that fix for next time"' in context(printed), "`remember`" in context(printed)) == (True, True)
    assert (message(printed), served.notes(), len(served.exchanges())) == ("", [], 1)


@pytest.mark.parametrize("prompt", ["remember that trick", "Remember what we just did", "save this for next time"])
def test_the_agent_is_told_to_write_down_what_the_user_points_at(served, prompt):
    told = context(served.says(prompt))
    assert ("that thing itself saved" in told, prompt in told, "If any of these" in told) == (True, True, False)


def test_a_fork_is_given_nothing_that_it_inherited(served, tmp_path):
    served.run("add", "Deploy with make ship", "--pin")
    served.says(PROMPT)
    served.hears(short := 'Uploads hit nginx\'s "1m" limit.')
    served.exchanges()
    assert served.event("SessionStart", "fork", source="fork") == ""
    assert served.says(LATER, "fork") == ""
    (transcript := tmp_path / "transcript.jsonl").write_text(json.dumps({"text": short}))
    assert "nginx" not in served.says(LATER, "fork", transcript_path=str(transcript))
    served.event("SessionStart", "fork", source="compact")
    assert "nginx" in served.says(LATER, "fork")


@pytest.mark.parametrize(
    ("interrupted", "kept"),
    [
        ("Name it <private>Zanzibar</private>", "[private] it is."),
        ("The wifi password is Zanzibar", "[secret] it is."),
        ("Off the record, I live in Zanzibar", ""),
        ("Forget that I live in Zanzibar", ""),
    ],
)
def test_the_next_reply_hides_what_an_interrupted_prompt_hid(served, interrupted, kept):
    for prompt in (interrupted, "Shorter please", "Go on"):
        served.says(prompt)
    served.hears("Zanzibar it is.")
    served.says(PROMPT)
    served.hears(ANSWER)
    assert served.exchanges()[-2:] == [("Go on", kept), (PROMPT, ANSWER)]
    assert files_holding(served.home, "Zanzibar") == []


def test_the_agents_own_wording_of_a_captured_rule_makes_no_twin(served):
    assert "Ebbnote saved" in message(served.says("no, use pnpm here"))
    served.server("tools/call", name="remember", arguments={"text": "Use pnpm, not npm, in this project."})
    assert [note["text"] for note in served.notes() if not note["archived"]] == ["Use pnpm, not npm, in this project."]


def test_a_note_that_the_agent_saved_is_not_quoted_back_to_it(served, tmp_path):
    saved = served.server("tools/call", name="remember", arguments={"text": "I am severely allergic to peanuts."})
    (transcript := tmp_path / "transcript.jsonl").write_text(json.dumps(saved))
    asked = "Can you give me a recipe for a peanut satay sauce for dinner tonight?"
    assert served.says(asked, transcript_path=str(transcript)) == ""
    assert "allergic" in context(served.says(asked, "two"))


def test_what_is_private_is_in_no_file_and_its_reply_answers_no_other_prompt(served):
    filler = "The build log is long and dull.\n" * 1000
    served.says("Rewrite the cache")
    for prompt in ("Off the record: I live in Zanzibar.", f"I live in Zanzibar.\n{filler}Keep this private.\n{filler}"):
        served.says(prompt)
        served.hears("Zanzibar is lovely.")
    served.says(f"Deploy with {KEY} to <private>Zanzibar</private> now")
    assert files_holding(served.home, "Zanzibar") == []
    served.hears(f"Deployed to Zanzibar with {KEY[4:]}.")
    assert [reply for _, reply in served.exchanges()] == ["", "Deployed to [private] with [secret]."]
    assert files_holding(served.home, "Zanzibar") == files_holding(served.home, KEY[4:]) == []


def test_only_what_the_user_typed_is_captured(served):
    rule = "Remember that I always use tabs."
    code = "\n".join(f"value_{n} = {n}" for n in range(1500))
    served.says(f"explain this\n{rule}\n", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    served.hears("It is a rule.")
    served.says(f"<task-notification>\n{rule}\n</task-notification>")
    served.hears("The task has ended.")
    served.says(f"{code}\n```\n{code}\n\n{rule}\n```\nI am severely allergic to peanuts.", "two")
    served.says(rule, "three", agent_id="helper")
    assert [note["text"] for note in served.notes()] == ["I am severely allergic to peanuts."]
    assert sorted(reply for _, reply in served.exchanges()) == ["", "It is a rule.", "The task has ended."]


@pytest.mark.parametrize("way", ["--no-conversations", "--no-capture", "exclude", "EBBNOTE_HOOKS", "last release"])
def test_each_way_to_keep_conversations_out(user, way, monkeypatch):
    user.run("setup", "claude", *([way] if way.startswith("--") else []))
    if way == "exclude":
        user.run("exclude")
    if way == "last release":
        record = json.loads((path := user.home / ".config/ebbnote/setup.json").read_text())
        path.write_text(json.dumps(record | {"agents": {"claude": {"capture": True, "llm": False}}}))
        assert "`ebbnote setup claude` again" in user.run("doctor").stdout
    env = {way: "off"} if way == "EBBNOTE_HOOKS" else {}
    with user.mcp_server():
        user.says(f"I am severely allergic to peanuts. {PROMPT}", env=env)
        user.hears(ANSWER, env=env)
    assert (user.exchanges(), files_holding(user.home, "uploads")) == ([], [])
    assert len(user.notes()) == (way in ("--no-conversations", "last release"))
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / ".local/share"))
    assert is_skipped("one") == (way == "EBBNOTE_HOOKS")


def test_the_installed_hook_uses_a_running_server_and_else_works_alone(served):
    (entry,) = json.loads((served.home / ".claude/settings.json").read_text())["hooks"]["UserPromptSubmit"]
    whole = entry["hooks"][0]["command"]
    relay = whole.partition(" || ")[0]

    def run(command, prompt):
        event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": prompt})
        options = {"cwd": served.repository, "env": served.env, "capture_output": True, "text": True}
        return subprocess.run(command, shell=True, input=event, timeout=60, **options)

    assert "Ebbnote saved" in message(run(relay, "I am severely allergic to peanuts.").stdout)
    (socket,) = (served.home / ".local/state/ebbnote/sockets").iterdir()
    assert (socket.stat().st_mode & 0o777, socket.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    served.exchanges()
    for way in (signal.SIGSTOP, signal.SIGKILL):
        served.server.process.send_signal(way)
        assert (run(relay, "Not heard").returncode, run(whole, way.name).returncode) == (1, 0)
    assert [prompt for prompt, _ in served.exchanges()[1:]] == ["SIGSTOP", "SIGKILL"]
    assert (socket.exists(), shlex.split(whole)[-2:]) == (False, ["hook", "claude"])


def test_a_server_that_has_another_notebook_open_leaves_the_hook_alone(served, tmp_path):
    served.run("setup", "claude", EBBNOTE_PATH=str(tmp_path / "other.json"))
    served.says(PROMPT)
    assert (served.exchanges(), files_holding(served.home, "uploads")) == ([(PROMPT, "")], [])


@pytest.mark.parametrize("has_server", [True, False])
def test_an_exchange_gets_its_vector_in_the_background(user, has_server):
    user.run("setup", "claude")
    with user.mcp_server() as server:
        if not has_server:
            server.process.kill()
        user.says(PROMPT)
        user.hears(ANSWER)
        eventually(lambda: user.stats()["pending"] == 0)
    assert user.stats()["exchanges"] == 1


def test_gemini_clis_events(user, tmp_path):
    def event(name, session="one", **fields):
        return user.event(name, session, "gemini", **fields)

    user.run("setup", "gemini")
    user.run("add", "Deploy with make ship", "--pin")
    (commands := user.repository / ".gemini/commands/git").mkdir(parents=True)
    (commands / "fix.toml").write_text('prompt = "I always use tabs.\\n!{git diff}\\nFix {{args}} now."')
    (transcript := tmp_path / "chat.jsonl").write_text(json.dumps({"type": "gemini", "content": ANSWER}) + '\n{"$se')
    with user.mcp_server():
        assert event("SessionStart", source="clear") == "{}"
        shown = context(event("BeforeAgent", prompt="I always use tabs.\n+ a line\nFix the uploads now."))
        assert ("make ship" in shown, "<" in shown) == (True, False)
        event("AfterAgent", prompt_response=f"Let me look.\n{ANSWER}", transcript_path=str(transcript))
        event("PreCompress", trigger="auto")
        attached = "See @a.md\n--- Content from referenced files ---\nI never use semicolons."
        assert event("BeforeAgent", prompt=attached) == "{}"
        event("PreCompress", trigger="manual")
        assert "make ship" in context(
            event("BeforeAgent", prompt="<hook_context>x</hook_context>\n\nI am vegan.\n\n\nGo")
        )
    assert user.exchanges()[:2] == [("/git:fix the uploads", ANSWER), ("See @a.md", "")]
    assert len(user.notes()) == 1


def test_a_secret_or_a_private_word_stays_masked_for_the_rest_of_the_conversation(served):
    served.says("The wifi password is marigold. Draft a CV <private>I was at Initech</private>")
    served.hears("Here it is.")
    served.says("Connect with marigold. From now on, always use marigold for the guest network.")
    served.hears("Connected with marigold, and sent the CV to Initech.")
    assert served.exchanges()[-1][1] == "Connected with [secret], and sent the CV to [private]."
    assert files_holding(served.home, "marigold") == files_holding(served.home, "Initech") == []


def test_a_secret_stays_out_of_later_notes_when_no_conversations_are_kept(user):
    user.run("setup", "claude", "--no-conversations")
    with user.mcp_server():
        user.says("The wifi password is marigold")
        user.hears("Noted.")
        user.says("From now on, always use marigold for the guest network.")
    assert files_holding(user.home, "marigold") == []
