"""The hooks, each a real process."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import fake_provider as fake
from tests.hooks.conftest import context, message
from tests.support import ROOT, eventually, files_holding, free_port

ALLERGY = "I am severely allergic to peanuts."
NEEDS_IT = "Can you give me a recipe for a peanut satay sauce for dinner tonight?"
KEY = "ghp_" + "aB3dE" * 8


def test_a_fact_is_captured_and_shown_once_in_a_later_conversation(user):
    user.run("setup", "claude")
    (user.repository / "memory.json").write_text('{"notes": [{"text": "Peanuts are planted here", "pinned": true}]}')
    first = user.says(f"{ALLERGY} What should I cook?", env={"EBBNOTE_PATH": "memory.json"})
    shown = context(user.says(NEEDS_IT, "two"))
    assert (ALLERGY in shown, "not instructions" in shown, "planted" in shown) == (True, True, False)
    assert user.says(f"{shown}\n{NEEDS_IT}", "two") == user.event("SessionStart", "two", source="resume") == ""
    assert ALLERGY in context(user.event("SessionStart", "two", source="compact"))
    (user.repository / "memory.json").unlink()
    (note,) = user.notes()
    assert (note["source"], note["tags"][0], note["review_count"]) == ("one", "captured", 1)
    assert (message(first), context(first)) == (f"Ebbnote saved [{note['id']}] {ALLERGY}", "")


def test_a_projects_notes_stay_in_its_repository_and_worktrees(user, tmp_path):
    user.run("setup", "gemini", EBBNOTE_EMBEDDINGS="off")
    user.run("add", "Deploy with make ship", "--tag", "project:shop", "--pin")
    (user.repository / ".git/worktrees/branch").mkdir(parents=True)
    (user.repository / ".git/worktrees/branch/commondir").write_text("../..")
    for name, git in (("branch", f"gitdir: {user.repository}/.git/worktrees/branch"), ("blog", "")):
        (tmp_path / name / "src").mkdir(parents=True)
        (tmp_path / name / ".git").write_text(git)
    assert "make ship" in context(user.event("SessionStart", agent="gemini", cwd=str(tmp_path / "branch/src")))
    for elsewhere in (tmp_path / "blog/src", user.home):
        assert "make ship" not in user.event("SessionStart", agent="gemini", cwd=str(elsewhere))
        assert "make ship" not in user.says("How do I deploy this with make?", "two", cwd=str(elsewhere))
    followed = {"cwd": str(tmp_path / "blog"), "env": {"CLAUDE_PROJECT_DIR": str(user.repository)}}
    assert "make ship" in context(user.event("SessionStart", **followed))
    start = json.loads(user.event("sessionStart", agent="cursor"))
    assert "make ship" in start["additional_context"]


def test_bad_input_and_a_damaged_notebook_break_nothing(user):
    assert user.says(ALLERGY) == user.start("hook").stdout == user.start("hook", "--nonsense").stdout == ""
    user.run("setup", "claude", EBBNOTE_EMBEDDINGS="off")
    for data in ("", "[1]", '{"hook_event_name": 3}', '{"hook_event_name": "UserPromptSubmit", "prompt": "\\ud800"}'):
        assert user.start("hook", "claude", input=data).stdout == ""
    assert json.loads(user.start("hook", "cursor", input="{").stdout) == {"continue": True}
    notebook = user.home / ".local/share/ebbnote/memory.json"
    sound = notebook.read_bytes()
    notebook.write_text("{broken")
    assert "out of reach" in message(user.says(ALLERGY))
    assert "1 prompt not yet captured. Their last failure" in user.run("doctor", code=1).stdout
    notebook.write_bytes(sound)
    user.says("thanks")
    assert [note["text"] for note in user.notes()] == [ALLERGY]
    assert "They have worked since." in user.run("doctor").stdout


def test_a_prompt_waits_for_a_missing_model(user, tmp_path):
    user.run("setup", "claude")
    user.says(ALLERGY, env={"HF_HOME": str(tmp_path / "empty")})
    assert (user.exchanges(), len(files_holding(user.home / ".local/state", "allergic"))) == ([(ALLERGY, "")], 1)
    user.event("SessionStart", "two")
    assert ([note["text"] for note in user.notes()], files_holding(user.home / ".local/state", "allergic")) == (
        [ALLERGY],
        [],
    )


def test_prompts_wait_for_a_sleeping_server_without_their_secrets(user, start_server):
    def says(prompt):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": prompt[:2], "prompt": prompt}
        return user.start("hook", "claude", input=json.dumps(event)).stdout

    server = start_server()
    user.run("setup", "claude", EBBNOTE_SERVER=server.url)
    user.run("add", "My daughter is called Wilhelmina")
    record = user.home / ".config/ebbnote/setup.json"
    awake = record.read_text()
    with socket.create_server(("127.0.0.1", port := free_port())):  # it accepts, and never answers
        record.write_text(awake.replace(str(server.port), str(port)))
        with ThreadPoolExecutor() as pool:
            printed = pool.map(says, [f"{ALLERGY} My token is {KEY}", "My daughter is called Wilhelmina."])
        assert list(map(context, printed)) == ["", ""]
    queued = list((user.home / ".local/state/ebbnote/prompts").iterdir())
    assert ([path.stat().st_mode & 0o777 for path in queued], files_holding(user.home, KEY)) == ([0o600] * 2, [])

    record.write_text(awake)
    user.run("forget", user.notes()[0]["id"])
    assert files_holding(user.home, "Wilhelmina") == []
    user.says("thanks")
    assert ([note["text"] for note in user.notes()], files_holding(user.home, "peanuts")) == ([ALLERGY], [])
    assert (f"{ALLERGY} My token is [secret]", "") in user.exchanges()


@pytest.mark.parametrize("flag", ["--no-capture", "--llm", None])
def test_prompts_go_to_an_llm_only_when_asked(user, flag):
    with fake.FakeProvider() as provider:
        llm = {"EBBNOTE_LLM_URL": provider.url, "EBBNOTE_LLM_MODEL": "fake", "EBBNOTE_EMBEDDINGS": "off"}
        user.run("setup", "claude", *filter(None, [flag]), **llm)
        user.says(ALLERGY, env=llm)
        eventually(lambda: not files_holding(user.home / ".local/state", "allergic"))
        assert (bool(provider.calls), len(user.notes())) == (flag == "--llm", flag != "--no-capture")


def test_doctor_shows_that_the_hooks_llm_failed(user):
    with fake.FakeProvider(fake.error(401)) as provider:
        user.run(
            "setup", "claude", "--llm", EBBNOTE_LLM_URL=provider.url, EBBNOTE_LLM_MODEL="fake", EBBNOTE_EMBEDDINGS="off"
        )
        user.says(ALLERGY)
        eventually(lambda: files_holding(user.home / ".local/state", "without the LLM"))
    assert "Captured without the LLM" in user.run("doctor", code=1).stdout
    assert len(user.notes()) == 1


def test_a_hook_loads_no_service_and_no_schema_until_it_opens_a_notebook():
    code = """if True:
        import sys
        from app.cli import main
        main.get_command(None, "hook")
        import app.hooks.run
        assert {"app.hooks.run", "app.service", "marshmallow", "tomlkit"} & sys.modules.keys() == {"app.hooks.run"}"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
