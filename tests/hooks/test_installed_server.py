"""The server that `setup` installs: its project, what it costs an agent's context, and its memory when idle."""

import json
import re
import threading
from datetime import UTC, datetime

import pytest

from app.api.text import tokens
from app.client.callers import open_caller
from app.mcp import stdio
from app.user.place import Place
from tests.hooks.conftest import context
from tests.support import eventually


@pytest.fixture
def agent(user):
    user.run("setup", "claude", EBBNOTE_EMBEDDINGS="off")
    return user


def call(server, tool, **arguments):
    return server("tools/call", name=tool, arguments=arguments)["content"][0]["text"]


def test_a_repositorys_notes_and_conversations_stay_in_it(agent, tmp_path):
    (tmp_path / "blog/.git").mkdir(parents=True)
    with agent.mcp_server() as shop, agent.mcp_server(CLAUDE_PROJECT_DIR=str(tmp_path / "blog")) as blog:
        call(shop, "remember", text="Tea orders are stored in cents", pinned=True)
        call(shop, "remember", text="The user drinks green tea", scope="person", pinned=True)
        agent.says("Why is the tea page slow?")
        agent.hears("The tea query had no index.")
        for tool, arguments in (("ask", {"q": "tea"}), ("briefing", {}), ("list", {})):
            assert "cents" in call(shop, tool, **arguments)
            said = call(blog, tool, **arguments, all_projects=False)
            assert ("green tea" in said, "cents" in said, "no index" in said) == (True, False, False)
            assert "cents" in call(blog, tool, **arguments, all_projects=True)
        (id,) = re.findall(r"\[(\w+)\] \(said on", call(shop, "ask", q="slow page"))
        assert "> The tea query had no index." in call(shop, "conversation", id=id)
        assert "Nothing was erased" in call(shop, "forget", mentioning="index", id="", apply=False)
        call(shop, "forget", mentioning="index", apply=True)
        assert "Must be project or person" in call(shop, "remember", text="Tea", scope="all")
    assert agent.exchanges() == []


@pytest.mark.parametrize("change", [{"tags": ["money"]}, {"tags": []}, {"clear": ["tags"]}])
def test_a_note_whose_tags_are_edited_stays_in_its_project(agent, change):
    with agent.mcp_server() as server:
        call(server, "remember", text="Orders are stored in cents", tags=["old"])
        call(server, "edit", id=agent.notes()[0]["id"], **change)
    assert agent.notes()[0]["tags"] == [*change.get("tags", []), "project:shop"]


def test_an_agent_is_not_told_to_save_where_nothing_is_to_be_kept(agent):
    def instructions(**env):
        with agent.mcp_server(**env) as server:
            return server("initialize")["instructions"]

    assert "a standing rule" in instructions()
    assert "only when the user asks" in instructions(EBBNOTE_HOOKS="off")
    agent.run("setup", "codex", "--no-capture")
    assert "only when the user asks" in instructions()
    agent.run("setup", "codex", "--remove")
    agent.run("exclude")
    assert "only when the user asks" in instructions()
    assert agent.event("SessionStart") == ""


def test_a_folder_that_is_excluded_while_the_server_runs_gives_no_note(agent):
    with agent.mcp_server() as server:
        call(server, "remember", text="Orders are stored in cents")
        id = agent.notes()[0]["id"]
        agent.run("exclude")
        for tool, more in (("remember", {}), ("remember", {"scope": "person"}), ("edit", {"id": id})):
            assert f"excluded {agent.repository}" in call(server, tool, text="The audit is secret", **more)
        assert "cents" in call(server, "list")
        agent.run("exclude", "--remove")
        call(server, "remember", text="Deploy with make ship")
    assert {note["text"] for note in agent.notes()} == {"Orders are stored in cents", "Deploy with make ship"}


@pytest.mark.parametrize("folder", ["blog", "home"])
def test_another_project_or_none_sees_a_projects_work_only_with_all_projects(agent, tmp_path, folder):
    today = str(datetime.now(UTC).date())
    (tmp_path / "blog/.git").mkdir(parents=True)
    with agent.mcp_server() as shop, agent.mcp_server(CLAUDE_PROJECT_DIR=str(tmp_path / folder)) as other:
        call(shop, "remember", text="The merger audit is due", about=today, created="2024-01-01")
        call(other, "remember", text="The dentist is due", about=today, created="2024-01-01")
        agent.says("Why is the merger page slow?")
        agent.hears("The merger query had no index.")
        agent.exchanges()
        for tool, arguments in (("ask", {"q": "merger"}), ("briefing", {}), ("list", {}), ("heartbeat", {})):
            assert "merger" not in call(other, tool, **arguments)
            assert "merger" in call(other, tool, **arguments, all_projects=True)
        assert "dentist" in call(other, "heartbeat")
        agent.says("Which wine goes with trout?", "two", cwd=str(tmp_path / folder))
        agent.exchanges()
        assert "wine" in call(other, "ask", q="trout")
    assert "project:(none)" not in str(agent.notes())


def test_a_briefing_of_all_projects_holds_each_ones_own(user, tmp_path):
    user.run("setup", "claude")
    (tmp_path / "blog/.git").mkdir(parents=True)
    with user.mcp_server() as shop, user.mcp_server(CLAUDE_PROJECT_DIR=str(tmp_path / "blog")) as blog:
        assert call(shop, "briefing", all_projects=True) == "No relevant notes."
        call(shop, "remember", text="The orders table is partitioned by month.")
        call(blog, "remember", text="The feed is built by the nightly job.")
        call(blog, "remember", text="I am allergic to peanuts.", scope="person")
        user.says("Why is the page slow?")
        user.hears("The query had no index.")
        user.exchanges()
        each = {line for server in (shop, blog) for line in call(server, "briefing").splitlines()}
        assert len(each) == 4
        assert sorted(call(blog, "briefing", all_projects=True).splitlines()) == sorted({*each, "In shop:", "In blog:"})
        assert tokens(call(blog, "briefing", all_projects=True, budget=60)) <= 60


def test_all_that_a_conversation_starts_with_is_within_3000_tokens(agent):
    with agent.mcp_server() as server:
        for number in range(60):
            call(server, "remember", text=f"Rule {number}: always run check number {number * 977} first", pinned=True)
        for session in "abcd":
            agent.says("Why is the page slow? " * 20, session)
            agent.hears("The query had no index. " * 20, session)
        start = context(agent.event("SessionStart", "new"))
        offered = server("initialize")["instructions"] + json.dumps(server("tools/list"))
    assert tokens(start) > 750, "the briefing is full"
    assert tokens(start + offered) <= 3000


def test_an_idle_server_gives_back_the_model(tmp_path, model, monkeypatch):
    monkeypatch.setattr(stdio, "IDLE_SECONDS", 0.3)
    caller = open_caller(Place({"EBBNOTE_PATH": str(tmp_path / "memory.json")}))
    own_model = caller.memory.service.model
    assert own_model.get(however_long=True)
    threading.Thread(target=stdio.unload_when_idle, args=[caller], daemon=True).start()
    eventually(lambda: not own_model.is_ready)
    caller.close()
