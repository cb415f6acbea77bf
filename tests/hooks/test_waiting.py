"""What waits while the notebook is out of reach: it arrives later, unless it is forgotten meanwhile."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.hooks.conftest import context, message
from tests.support import eventually, files_holding

ALLERGY = "I am severely allergic to peanuts."
CORRECTION = "I am severely allergic to walnuts."


@contextmanager
def out_of_reach(user):
    """The record leads to a notebook that cannot be read."""
    record, broken = user.home / ".config/ebbnote/setup.json", user.repository / "broken.json"
    sound = record.read_text()
    broken.write_text("{broken")
    env = {"EBBNOTE_PATH": str(broken), "EBBNOTE_EMBEDDINGS": "off"}
    record.write_text(json.dumps(json.loads(sound) | {"env": env, "notebook": None}))
    with user.mcp_server():
        yield
    record.write_text(sound)


@pytest.fixture(params=["local", "on a server"])
def memory(user, request, start_server):
    place = {"EBBNOTE_SERVER": start_server().url} if request.param == "on a server" else {}
    user.run("setup", "claude", "--notebook", "work", **place)


def test_the_briefing_comes_with_the_first_prompt_that_can_get_it_and_the_user_is_told_once(user, memory):
    user.run("add", "Deploy with make ship", "--pin")
    with out_of_reach(user):
        assert "out of reach" in message(user.event("SessionStart", source="startup"))
        assert user.says("Why is it slow?") == user.hears("The index is missing.") == ""
    assert "make ship" in context(user.says("continue"))
    user.hears("I added it.")
    assert user.exchanges() == [("Why is it slow?", "The index is missing."), ("continue", "I added it.")]
    assert user.says("thanks") == ""


def test_what_is_forgotten_leaves_the_queue_and_the_rest_stays(user, memory):
    note = json.loads(user.run("add", ALLERGY, "--json").stdout)["note"]
    user.says("Plan the trip", "trip")
    (conversation,) = json.loads(user.run("conversations", "--json").stdout)["conversations"]
    with out_of_reach(user):
        user.says(f"{ALLERGY} What can I cook?")
        user.says(CORRECTION)
        user.says("Write to Wilhelmina")
        user.hears("I wrote the letter.")
        user.hears("It goes to Zanzibar.", "trip")
    user.run("forget", note["id"], conversation["id"])
    user.run("forget", "--mentioning", "wilhelmina", "--apply")
    assert [files_holding(user.home, word) for word in ("peanuts", "Wilhelmina", "letter", "Zanzibar")] == [[]] * 4
    user.event("SessionStart", "two")
    assert [note["text"] for note in user.notes()] == [CORRECTION]
    assert user.exchanges() == [("[forgotten]. What can I cook?", ""), (CORRECTION, "")]


@pytest.mark.parametrize("is_this_users", [True, False])
def test_a_deleted_notebook_gets_none_of_what_waited(user, start_server, is_this_users):
    server = start_server(
        **(
            {"XDG_CONFIG_HOME": f"{user.home}/.config", "XDG_STATE_HOME": f"{user.home}/.local/state"}
            if is_this_users
            else {}
        )
    )
    user.run("setup", "claude", "--notebook", "work", EBBNOTE_SERVER=server.url)
    with out_of_reach(user):
        user.says(ALLERGY)
    server.request("DELETE", "/notebooks/another")
    assert files_holding(user.home, "peanuts")
    assert server.request("DELETE", "/notebooks/work").status == 200
    assert bool(files_holding(user.home, "peanuts")) != is_this_users
    user.says("thanks")
    assert (user.notes(), user.exchanges(), files_holding(user.home, "peanuts")) == ([], [("thanks", "")], [])


def test_the_end_of_a_reply_does_not_bring_back_a_deleted_notebook(user, start_server):
    server = start_server()
    user.run("setup", "claude", EBBNOTE_SERVER=server.url)
    with out_of_reach(user):
        user.says(ALLERGY)
    assert server.request("DELETE", "/notebooks/default").status == 200
    user.hears("I will leave them out.")
    assert (user.exchanges(), user.notes()) == ([], [])


def test_a_notebook_that_setup_could_not_make_is_not_taken_for_a_deleted_one(user, start_server):
    server = start_server(EBBNOTE_TOKEN="right")
    place = {"EBBNOTE_SERVER": server.url, "EBBNOTE_TOKEN": "wrong"}
    assert "could not be prepared" in user.run("setup", "claude", **place).stderr
    assert "out of reach" in message(user.says(ALLERGY))
    record = user.home / ".config/ebbnote/setup.json"
    record.write_text(record.read_text().replace('"wrong"', '"right"'))
    user.says("thanks")
    assert [note["text"] for note in user.notes()] == [ALLERGY]


def test_what_the_last_release_or_a_killed_hook_left_is_taken_or_deleted(user):
    user.run("setup", "claude")
    (prompts := user.home / ".local/state/ebbnote/prompts").mkdir(parents=True)
    fields = {"messages": [{"role": "user", "content": ALLERGY}], "distill": False, "source": "old", "project": None}
    (prompts / "01790000000000000000-4242.json").write_text(json.dumps(fields))
    (prompts / ".k3v9x2ma").write_text(json.dumps(fields)[:70])
    user.event("SessionStart")
    eventually(lambda: not list(prompts.iterdir()))
    assert [note["text"] for note in user.notes()] == [ALLERGY]


def test_what_waits_from_a_folder_is_dropped_when_it_is_excluded(user, memory, tmp_path):
    (blog := tmp_path / "blog").mkdir()
    with out_of_reach(user):
        user.says(ALLERGY)
        user.hears("No peanuts, then.")
        user.says(CORRECTION, "two", cwd=str(blog))
    user.run("exclude")
    assert files_holding(user.home, "peanuts") == []
    user.event("SessionStart", "three", cwd=str(blog))
    assert ([note["text"] for note in user.notes()], user.exchanges()) == ([CORRECTION], [(CORRECTION, "")])


def test_a_prompt_whose_hook_ran_out_of_time_is_captured_afterwards(user):
    user.run("setup", "claude")
    never_loads = """
import threading, ebbnote.cli, ebbnote.embedding.download as download, ebbnote.hooks.run as run
import ebbnote.bootstrap, ebbnote.client.callers
download.find, run._DEADLINE = lambda _: threading.Event().wait(), 5
ebbnote.cli.main()"""
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": ALLERGY})
    options = {"cwd": user.repository, "env": user.env, "stdout": subprocess.PIPE, "text": True}
    done = subprocess.run([sys.executable, "-Pc", never_loads, "hook", "claude"], input=event, timeout=60, **options)
    assert "ran out of time" in message(done.stdout)
    eventually(user.notes)


def test_the_agent_is_told_that_a_note_for_a_server_out_of_reach_does_not_wait(user):
    user.run("setup", "claude", EBBNOTE_EMBEDDINGS="off")
    record = user.home / ".config/ebbnote/setup.json"
    with socket.create_server(("127.0.0.1", 0)) as closed:
        env = {"EBBNOTE_SERVER": f"http://127.0.0.1:{closed.getsockname()[1]}"}
    record.write_text(json.dumps(json.loads(record.read_text()) | {"env": env}))
    with user.mcp_server() as server:
        reply = server("tools/call", name="remember", arguments={"text": ALLERGY})
    assert (reply["isError"], "send it again later" in reply["content"][0]["text"]) == (True, True)
