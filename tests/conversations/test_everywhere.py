"""Conversations by the command, the Python class and a backup."""

import json

import pytest
from click.testing import CliRunner

from app.cli import main
from app.client.memory import Memory

MESSAGES = [
    {"role": "user", "content": "Why do the walrus uploads fail?"},
    {"role": "assistant", "content": "The disk was full,\nso I cleared the old logs."},
]


@pytest.mark.usefixtures("model")
def test_the_command_keeps_lists_finds_shows_and_forgets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ebbnote(*arguments, input=None):
        result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "Kept 1 exchange" in ebbnote("keep", "-", "--source", "chat", input=json.dumps(MESSAGES))
    conversation = ebbnote("conversations").split()[0]
    found = ebbnote("ask", "how did we fix the uploads?")
    assert "I cleared the old logs" in found
    assert ebbnote("show", conversation) == ebbnote("show", found.split()[0])
    assert "> The disk was full,\n> so I cleared the old logs." in ebbnote("show", conversation)
    assert "Nothing was erased" in ebbnote("forget", "--mentioning", "walrus")
    assert "1 exchange" in ebbnote("forget", "--mentioning", "walrus", "--apply")
    assert ebbnote("conversations") == "0 of 0 conversations.\n"


@pytest.mark.parametrize("place", ["file", "server"])
def test_the_python_class_has_each_operation(place, tmp_path, start_server):
    where = {"path": tmp_path / "own.json"} if place == "file" else {"url": f"http://127.0.0.1:{start_server().port}"}
    with Memory(**where) as memory:
        conversation = memory.keep_conversation(MESSAGES, source="chat", project="zoo").conversation
        assert memory.conversations(project="zoo").conversations == [conversation]
        (exchange,) = memory.conversation(conversation.id).exchanges
        assert [found.id for found in memory.ask("walrus uploads").exchanges] == [exchange.id]
        assert [recent.id for recent in memory.briefing(project="zoo").recent] == [conversation.id]
        assert memory.forget(mentioning="walrus").exchanges == [exchange]
        assert memory.forget_conversation(conversation.id).forgotten == [conversation.id]
        assert memory.stats().exchanges == 0


def test_a_backup_restores_conversations_and_what_was_forgotten(history):
    history.remember("I live in Porto")
    history.keep("continue", "Done.", "continue", "Done.", "unanswered", title="Twice", project="zoo")
    history.delete(f"/conversations/{history.keep('A walrus', 'Yes.', source='gone')['conversation']['id']}")
    backup = history.get("/export").data
    assert list(json.loads(backup))[-3:] == ["notes", "forgotten", "conversations"]
    for _ in range(2):
        assert history.post("/import?notebook=copy", data=backup).status_code == 200
        assert history.get("/export?notebook=copy").data == backup
    resent = {"messages": [{"role": "user", "content": "A walrus"}], "source": "gone"}
    assert history.post("/conversations?notebook=copy", json=resent).json["added"] == 0

    before = history.exchanges()
    history.delete(f"/conversations/{before[0]['conversation']}")
    history.post("/import", data=backup)
    assert history.exchanges() == before


def test_a_nul_in_place_of_an_id_is_the_callers_mistake(history):
    id = history.exchanges("cache")[0]["conversation"]
    for path in ("/conversations/%00", f"/conversations/{id}?around=%00", "/conversations?cursor=1.%00"):
        assert history.get(path).status_code in (400, 404)
    assert history.delete("/conversations/%00").status_code == history.delete("/forget/%00").status_code == 404
