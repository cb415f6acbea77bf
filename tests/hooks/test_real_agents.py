"""The real Claude Code, Codex and Gemini CLI, against a mock of their model's API."""

import json
import shutil
import subprocess

import pytest

from tests.hooks.real_agents import GEMINI_SETTINGS, ToolCall, claude, codex, gemini, mock_model

FACT = "I never use default exports"
PROMPT = f"The uploads fail with a 413, please fix that. By the way, {FACT}."
ANSWER = "The uploads failed because nginx's client_max_body_size was 1m. I raised it to 50m."
RULE = "Releases are cut on Thursdays"


def run(user, mock, agent, prompt, *script):
    """Return what the model was sent last."""
    command, env = agent(mock.url)
    mock.script[:] = script
    options = {"cwd": user.repository, "env": user.env | env, "capture_output": True, "text": True}
    done = subprocess.run([*command, prompt], stdin=subprocess.DEVNULL, timeout=180, **options)
    assert (done.returncode, mock.script) == (0, []), done.stdout + done.stderr
    return mock.requests[-1]


@pytest.mark.parametrize(("first", "second"), [(claude, codex), (codex, gemini), (gemini, claude)])
def test_an_answer_given_in_one_agent_reaches_the_model_of_another(user, first, second):
    (user.home / ".gemini").mkdir()
    (user.home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    for agent in (first, second):
        if not shutil.which(agent.__name__):
            pytest.skip(f"{agent.__name__} is not installed. Its makers publish it on npm.")
        user.start("setup", agent.__name__)
    kept = json.loads(user.run("add", "Staging listens on port 6543", "--json").stdout)["note"]["id"]
    calls = [ToolCall("remember", {"text": RULE}), ToolCall("forget", {"id": kept}), ToolCall("archive", {"id": kept})]

    with mock_model() as mock:
        run(user, mock, first, PROMPT, *calls, ANSWER)
        notes = {note["text"].rstrip("."): note for note in user.notes()}
        assert "project:shop" in notes[RULE]["tags"], "`remember` needs no approval"
        assert not notes["Staging listens on port 6543"]["archived"], "`forget` and `archive` need it"
        assert user.exchanges() == [(PROMPT, ANSWER)]

        sent = run(user, mock, second, "How did we fix the failing uploads last time?", "As before.")
    assert (FACT in sent, "I raised it to 50m" in sent, "&lt;ebbnote" in sent) == (True, True, False)
    assert "FAIL" not in user.run("doctor").stdout


def test_a_fork_of_claude_code_is_given_nothing_twice(user):
    if not shutil.which("claude"):
        pytest.skip("claude is not installed. Its makers publish it on npm.")

    def fork(url):
        command, env = claude(url)
        return [*command, "--continue", "--fork-session"], env

    user.start("setup", "claude")
    user.run("add", RULE, "--pin")
    with mock_model() as mock:
        run(user, mock, claude, PROMPT, ANSWER)
        user.exchanges()
        sent = run(user, mock, fork, "How did we fix the failing uploads last time?", "As before.")
    assert (sent.count(RULE), sent.count("I raised it to 50m")) == (1, 1)
