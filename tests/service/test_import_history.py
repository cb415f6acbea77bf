"""Importing conversations and backups, into a notebook of this machine and into one on a server."""

import json
import os
import secrets
import zipfile
from contextlib import nullcontext
from io import BytesIO

import pytest

from app import Error, Memory
from app.client.transport import Server as Connection
from app.formats import batch
from app.operations import ASK, FORGET_MANY
from app.service import import_masking
from app.service.import_export import export, import_files
from tests.formats.conftest import _new_user_folders  # noqa: F401
from tests.formats.exports import chatgpt, encoded, json_lines, talk
from tests.support import ROOT, Server

ALLERGY, KEY = "I am allergic to peanuts.", "ghp_" + "a1B2" * 9
UPLOADS = ("Why do uploads fail with a 413?", "I raised client_max_body_size to 50m.")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"), EBBNOTE_EMBEDDINGS="off", EBBNOTE_STABILITY="3").wait()
    yield server
    server.stop()


@pytest.fixture(params=["path", "url"])
def open_memory(request, tmp_path, monkeypatch):
    monkeypatch.setenv("EBBNOTE_EMBEDDINGS", "off")
    place = (
        {"path": tmp_path / "memory.json"}
        if request.param == "path"
        else {"url": request.getfixturevalue("server").url}
    )
    opened = []

    def open_memory():
        opened.append(Memory(**place, notebook=secrets.token_hex(4)))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def write(tmp_path):
    (folder := tmp_path / "history").mkdir()

    def write(*texts, source="s1"):
        (folder / f"{source}.jsonl").write_bytes(json_lines(talk(*texts, sessionId=source, cwd="/home/ann/shop")))
        return folder

    return write


def backup(memory):
    return json.loads(memory.export())


def said(memory):
    parts = backup(memory).get("conversations", [])
    return [(one["prompt"], one["reply"]) for part in parts for one in part["exchanges"]]


def test_a_transcript_is_found_by_its_words_at_once_in_its_own_project(memory, write):
    folder = write(*UPLOADS, f"{ALLERGY} Never use default exports in this repo.", "Noted.")
    dry, reply = memory.import_(folder, dry_run=True), memory.import_(folder, project="other")
    assert (dry, reply.format, reply.imported, reply.exchanges, reply.conversations) == (reply, "claude-code", 2, 2, 1)
    (found,) = memory.ask("client_max_body_size", project="shop").exchanges
    assert (found.source, str(found.created.date())) == ("s1", "2025-05-01")
    assert [("project:shop" in note["tags"], note["created"][:10]) for note in backup(memory)["notes"]] == [
        (False, "2025-05-03"),
        (True, "2025-05-03"),
    ]


def test_without_conversations_only_notes_are_taken_until_they_are_asked_for(memory, write):
    folder = write(ALLERGY, "Noted.", "Off the record", "Go on.")
    assert (memory.import_(folder, conversations=False).imported, said(memory)) == (1, [])
    assert (memory.import_(folder).imported, said(memory)) == (0, [(ALLERGY, "Noted.")])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_text_that_was_piped_to_an_agent_is_kept_but_gives_no_note(memory, agent):
    assert memory.import_(ROOT / "tests" / "formats" / "recorded" / agent).imported == 0
    assert any("Remember that you must always reboot." in prompt for prompt, _ in said(memory))


def test_a_chat_export_takes_its_title_and_the_project_that_is_given(memory):
    memory.import_(encoded([chatgpt("c1", "Plan a trip to Porto", title="Porto")]), project="Travel")
    (conversation,) = memory.conversations().conversations
    assert (conversation.title, conversation.project, conversation.created.year) == ("Porto", "travel", 2025)


def test_what_a_hook_kept_is_not_kept_twice(memory, write):
    messages = [{"role": role, "content": text} for role, text in zip(("user", "assistant"), UPLOADS, strict=True)]
    memory.keep_conversation([*messages, {"role": "user", "content": "And the timeout?"}], source="s1")
    memory.import_(write(*UPLOADS, "And the timeout?", "60 seconds."))
    assert said(memory) == [UPLOADS, ("And the timeout?", "60 seconds.")]


def test_a_second_import_reads_only_what_is_new(memory, write, open_memory):
    write("One", "a", source="s1")
    memory.import_(folder := write("Two", "b", source="s2"))
    write("Two", "b", "Three", "c", source="s2")
    # A change that leaves a file's size and time as they were shows whether it is read again.
    status = (folder / "s1.jsonl").stat()
    os.utime(write("Uno", "a", source="s1") / "s1.jsonl", ns=(status.st_atime_ns, status.st_mtime_ns))
    reply = memory.import_(folder)
    assert (reply.exchanges, reply.warnings) == (1, [])
    assert open_memory().import_(folder).exchanges == 3
    for notebook in memory.notebooks().notebooks:
        memory.delete_notebook(notebook.name)
    assert memory.import_(folder).exchanges == 3


@pytest.mark.parametrize("conversations", [True, False])
def test_what_was_forgotten_stays_out_with_the_notes_that_it_would_give(memory, write, conversations):
    texts = (ALLERGY, "Noted.", "My daughter is called Mia.", "Lovely.")
    memory.import_(write(*texts))
    memory.forget(mentioning="Mia", apply=True)
    memory.forget(backup(memory)["notes"][0]["id"])
    before = backup(memory)
    write(*texts, "Thanks", "Welcome.")
    memory.import_(write(ALLERGY, "As you said.", source="s0"), conversations=conversations)
    assert (backup(memory)["notes"], before["notes"], "Mia" in memory.export()) == ([], [], False)


def test_nothing_private_is_kept_or_sent(memory, write, monkeypatch):
    sent, call = [], Connection.call
    monkeypatch.setattr(Connection, "call", lambda *given: sent.extend(given[4:]) or call(*given))
    write(
        f"Off the record: {ALLERGY}", "Peanuts, then.", f"Use {KEY} <private>for Zelda</private>", f"Zelda has {KEY}."
    )
    folder = write("Hi", "Hello", source="s2")
    (folder / "conversations.json").write_bytes(
        encoded([chatgpt("c", "Between us: I have had an offer from Globex", "Hi", title="Globex")])
    )
    assert memory.import_(folder).exchanges == 3
    archives = [zipfile.ZipFile(BytesIO(data)) for data in sent if data]
    everything = memory.export() + "".join(one.read(name).decode() for one in archives for name in one.namelist())
    assert [word for word in ("eanuts", KEY, "Zelda", "Globex") if word in everything] == []


def test_an_export_that_is_cut_short_keeps_what_came_before_and_can_be_run_again(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MOST_RECORDS", 2)
    data = encoded([chatgpt(f"c{number}", "One", "Two") for number in range(5)])
    (path := tmp_path / "conversations.json").write_bytes(data[:-20])
    with pytest.raises(Error, match=r"cut short.*Stored 0 notes and 6 exchanges"):
        memory.import_(path)
    path.write_bytes(data)
    assert memory.import_(path).exchanges == 4


def when_notes_are_drawn(act):
    """A display of progress that calls `act` as that stage begins."""

    def progress(label, *unit):
        if "notes" in label:
            act()
        return nullcontext(lambda done, total: None)

    return progress


def test_an_import_that_is_stopped_has_kept_the_conversations_and_draws_their_notes_the_next_time(open_service, write):
    def stop():
        raise KeyboardInterrupt

    memory, folder = open_service().open("default"), write(ALLERGY, "Noted.")
    with pytest.raises(KeyboardInterrupt):
        import_files(memory, [folder], progress=when_notes_are_drawn(stop))
    assert len(ASK.call(memory, {"q": "peanuts"}).exchanges) == 1
    reply = import_files(memory, [folder])
    assert (reply.exchanges, reply.imported) == (0, 1)


def test_what_is_forgotten_during_an_import_gives_no_note(open_service, write):
    memory = open_service().open("default")
    progress = when_notes_are_drawn(lambda: FORGET_MANY.call(memory, {"mentioning": "peanuts", "apply": True}))
    assert import_files(memory, [write(ALLERGY, "Noted.")], progress=progress).imported == 0


def test_a_backup_restores_whole_in_many_commits(open_memory, write, monkeypatch):
    memory, copy = open_memory(), open_memory()
    memory.settings(curve="classic", tz="Asia/Tokyo", conversation_days=30_000)
    twins = [{"id": f"n{number}", "text": f"Fact {number % 4}", "core": 0.1} for number in range(9)]
    memory.import_(json.dumps({"format": 3, "notes": twins}))
    write(*UPLOADS, source="s2")
    memory.import_(folder := write("One", "a", "Mia", "b", "One", "a"))
    memory.forget(mentioning="Mia", apply=True)
    whole = memory.export()
    monkeypatch.setattr(batch, "MOST_RECORDS", 2)
    with pytest.raises(Error, match=r"cut short.*Nothing was imported"):
        copy.import_(whole[:-30])
    dry, reply = copy.import_(whole, dry_run=True), copy.import_(whole)
    assert (dry, reply.imported, reply.exchanges, copy.export()) == (reply, 9, 3, whole)
    assert (copy.import_(whole).exchanges, copy.import_(folder).exchanges, copy.export()) == (0, 0, whole)


def test_a_server_gives_its_own_stability_and_reads_dates_in_its_own_zone(server):
    with Memory(url=server.url, notebook="zoned") as memory:
        memory.settings(tz="Asia/Tokyo")
        memory.import_("text,date,stability\nTea,2025-05-03,\nCake,2025-05-03,1", name="a.csv")
        notes = backup(memory)["notes"]
    assert [(note["stability"], note["created"]) for note in notes] == [
        (days, "2025-05-02T15:00:00Z") for days in (3, 1)
    ]


def test_the_route_keeps_conversations_on_both_stores(api):
    data = json_lines(talk(*UPLOADS))
    assert api.post("/import?conversations=false", data=data).json["exchanges"] == 0
    assert api.post("/import?project=shop", data=data).json["exchanges"] == 1
    exported = api.get("/export").data
    assert api.post("/import?notebook=copy", data=exported).json["conversations"] == 1
    assert (api.get("/export?notebook=copy").data, json.loads(exported)["conversations"][0]["project"]) == (
        exported,
        "shop",
    )


@pytest.mark.parametrize(
    "members",
    [
        {"upload": 3},
        {"upload": {}, "transcripts": [{"source": 3}]},
        *({"upload": {}, "notes": [record]} for record in (3, {}, {"note": 3}, {"note": {"text": "a"}, "is_twin": 3})),
        {"conversations": [3, {"source": "a"}, {"source": "a\0", "exchanges": [{"prompt": "\ud83d", "id": "?"}]}]},
        {"forgotten": [None, {"key": "\0", "at": "0001-01-01T00:00:00"}]},
    ],
)
def test_a_damaged_backup_is_refused_or_counted(api, members):
    response = api.post("/import", data=json.dumps({"format": 3, "notes": [], **members}))
    assert response.status_code == 400 or response.json["skipped"] == 2


def test_masking_in_another_process_keeps_the_same(open_service, write, monkeypatch):
    write(f"Use {KEY}", f"I used {KEY}.", f"Off the record: {ALLERGY}", "Peanuts, then.", source="s0")
    folder, service = write(*UPLOADS, "Explain", "Because. " * 500), open_service()
    monkeypatch.setattr(import_masking, "_WORTH_A_PROCESS", 0)
    results = []
    for name, may_start_process in [("here", False), ("there", True)]:
        reply = import_files(memory := service.open(name), [folder], may_start_process=may_start_process)
        parts = json.loads(b"".join(export(memory)))["conversations"]
        results.append((reply, [(one["prompt"], one["reply"]) for part in parts for one in part["exchanges"]]))
    assert results[0] == results[1]
    assert (reply.exchanges, len(reply.warnings), results[1][1].count(("Use [secret]", "I used [secret]."))) == (
        3,
        2,
        1,
    )


@pytest.mark.parametrize("open_memory", ["path"], indirect=True)  # a server is sent only the masked text
def test_what_a_hook_kept_without_having_seen_the_secret_is_masked_and_not_kept_twice(memory, write):
    later = [{"role": "user", "content": "Connect"}, {"role": "assistant", "content": "I used marigold."}]
    memory.keep_conversation(later, source="s1")
    memory.import_(write("The wifi password is marigold", "Noted.", "Connect", "I used marigold."))
    assert said(memory) == [("The wifi password is [secret]", "Noted."), ("Connect", "I used [secret].")]
