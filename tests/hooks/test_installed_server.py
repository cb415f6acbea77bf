"""The server that `setup` installs: its project, what it costs an agent's context, and its memory when idle."""

import json
import re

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
    def instructions():
        with agent.mcp_server() as server:
            return server("initialize")["instructions"]

    assert "a standing rule" in instructions()
    agent.run("exclude")
    assert "only when the user asks" in instructions()
    assert agent.event("SessionStart") == ""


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
    stdio.unloading_when_idle(caller)
    eventually(lambda: not own_model.is_ready)
    caller.close()
