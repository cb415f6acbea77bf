"""One suite for `ebbnote.Memory` on a file and on a server, and the command from afar."""

import http.server
import json
import os
import re
import secrets
import subprocess
import sys
import threading
from datetime import UTC, date, datetime

import msgspec
import pytest

from app import Error, Memory, operations
from app.client import transport
from tests.support import EBBNOTE, ROOT, Server, free_port


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    server = Server(tmp_path_factory.mktemp("server"), EBBNOTE_TOKEN="owner", EBBNOTE_TOKENS="ann:reader:read").wait()
    yield server
    server.stop()


@pytest.fixture(params=["path", "url"])
def memory(request, server, tmp_path, model, monkeypatch):
    monkeypatch.setattr("app.bootstrap.Model", lambda name: model)
    place = {"path": tmp_path / "memory.json"} if request.param == "path" else {"url": server.url, "token": "owner"}
    with Memory(**place, notebook=secrets.token_hex(4)) as memory:
        yield memory


def code_of(call, *arguments, **given):
    with pytest.raises(Error) as failure:
        call(*arguments, **given)
    return failure.value.code


def test_a_linked_folder_is_named_and_not_read(memory, tmp_path):
    for folder in ("notes", "elsewhere"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "MEMORY.md").write_text(f"- Kept in {folder}")
    (tmp_path / "notes" / "linked").symlink_to(tmp_path / "elsewhere")
    reply = memory.import_(tmp_path / "notes")
    assert (reply.imported, "a linked folder" in reply.warnings[0]) == (1, True)


def test_every_operation_has_a_summary_and_the_type_of_its_reply():
    for operation in (one for group in operations.GROUPS.values() for one in group):
        assert re.fullmatch(r"[A-Z].{15,100}\.", operation.summary), operation.name
        assert operation is operations.EXPORT or issubclass(operation.gives, msgspec.Struct)


def test_a_notes_life(memory):
    said = datetime(2026, 3, 2, 9, tzinfo=UTC)
    note = memory.remember("I take the 8:10 train", tags=["a,b"], created=said, metadata={"line": 4}).note
    assert (note.tags, note.created, note.metadata) == (["a,b"], said, {"line": 4})
    assert memory.ask("How do I get to work?").notes[0].text == "I take the 8:10 train"
    assert memory.ask("train", format="text") == f"[{note.id}] (2026-03-02) I take the 8:10 train"
    assert memory.notes(tag=["a,b"], meta=["line:4"], pinned=False, until=date(2026, 3, 2)).total == 1
    assert memory.notes(meta=["line:5"], tag=[]).total == 0
    assert memory.edit(note.id, kind="plan", about=date(2026, 3, 9)).note.about == date(2026, 3, 9)
    assert memory.heartbeat(now=said).due[0].id == memory.briefing(now=said).notes[0].id == note.id
    assert memory.edit(note.id, about=None).note.about is None
    assert memory.review(note.id).note.review_count == memory.review(note.id, once_in=60).note.review_count == 1
    assert memory.archive(ids=[note.id]).notes[0].archived
    assert not memory.restore(ids=[note.id]).notes[0].archived
    assert not memory.restore(note.id).note.archived
    new = memory.remember("I cycle to work").note
    assert memory.replace(note.id, new.id).replaced.replaced_by == new.id
    assert [old.id for old in memory.note(new.id).history] == [note.id]
    assert memory.forget(ids=[note.id, new.id]).forgotten == [note.id, new.id]
    assert (memory.stats().notes, memory.tidy().count) == (0, 0)


def test_whole_notebooks(memory, tmp_path):
    assert memory.settings(curve="adaptive").curve == memory.settings().curve == "adaptive"
    assert memory.settings(conversation_days=30).conversation_days == memory.settings(tz="UTC").conversation_days == 30
    assert memory.settings(conversation_days=None).conversation_days is memory.settings().conversation_days is None
    (captured,) = memory.capture([{"role": "user", "content": "I am allergic to walnuts."}]).notes
    exported = memory.export()
    assert [note["id"] for note in json.loads(exported)["notes"]] == [captured.id]
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "2026-03-05.md").write_text("- The boiler was serviced\n")
    assert (memory.import_(exported).skipped, memory.import_(tmp_path / "more").imported) == (1, 1)
    assert memory.notes(sort="newest").notes[-1].created.date() == date(2026, 3, 5)
    name = next(one.name for one in memory.notebooks().notebooks if one.notes == 2)
    assert memory.delete_notebook(name).deleted == 2


def test_a_conversation_as_text_and_an_export_without_it(memory):
    kept = memory.keep_conversation([{"role": "user", "content": "Why is the kiln cold?"}], source="chat").conversation
    assert "> Why is the kiln cold?" in memory.conversation(kept.id, format="text")
    assert ("kiln" in memory.export(), "kiln" in memory.export(conversations=False)) == (True, False)


def test_an_id_may_be_pasted_with_its_brackets(memory):
    old, new = (memory.remember(text).note.id for text in ("Tea is at four", "Tea is at five"))
    assert memory.note(f"[{old}]").note.id == memory.replace(f"[{old}]", f"[{new}]").replaced.id == old
    assert memory.forget(ids=[f"[{old}]"]).forgotten == [old]


def test_failures_have_the_routes_codes(memory, tmp_path):
    id = memory.remember("Tea is at four").note.id
    assert {code_of(memory.note, odd) for odd in ("missing", "..", "a/b", "a?b", "é")} == {"not_found"}
    assert code_of(memory.replace, id, id) == "conflict"
    assert code_of(memory.remember, "x" * 300_000) == "too_large"
    for given in ({"score": 2}, {"colour": "red"}, {"metadata": {"a": object()}}, {"kind": "soon"}):
        assert code_of(memory.remember, "Coffee", **given) == "invalid"
    assert code_of(memory.import_, tmp_path / "missing.json") == code_of(memory.import_, "{") == "invalid"


def test_a_server_checks_the_token(server):
    assert code_of(Memory(url=server.url, token="wrong").stats) == "unauthorized"
    reader = Memory(url=server.url, token="reader")
    assert reader.ask("tea").notes == []
    assert code_of(reader.remember, "Tea") == code_of(reader.ask, "tea", review=True) == "forbidden"
    assert code_of(Memory, "memory.json", url=server.url) == "bad_setting"


def test_it_waits_for_a_waking_host_and_gives_up_on_a_dead_one(server, monkeypatch):
    pages = [502, 503, 200]

    class Host(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = None if pages else server.request("POST", self.path, body=body, headers=dict(self.headers))
            self.send_response(reply.status if reply else pages.pop(0))
            self.send_header("Content-Type", "application/json" if reply else "text/html")
            self.end_headers()
            self.wfile.write(reply.data if reply else b"<p>Waking up")

        def log_message(self, *_):
            pass

    monkeypatch.setattr(transport, "_PAUSE", 0.01)
    with http.server.HTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, args=[0.02]).start()
        try:
            memory = Memory(url=f"http://127.0.0.1:{host.server_port}", token="owner", notebook="waking")
            assert (memory.remember("Tea is at four").outcome, pages) == ("added", [])
        finally:
            host.shutdown()
    monkeypatch.setattr(transport, "_REFUSING", 0.05)
    assert code_of(Memory(url=f"http://127.0.0.1:{free_port()}").stats) == "unavailable"


def test_the_manuals_example_runs_and_the_remote_form_loads_no_model(server, tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    remote = example.replace('path="memory.json"', f'url="{server.url}", token="owner", notebook="example"')
    code = f"{remote}import sys; print({{'numpy', 'onnxruntime', 'flask'}} & sys.modules.keys())"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("I take the 8:10 train\nset()\n", "")


def test_the_command_works_on_a_server(server, tmp_path):
    def ebbnote(*arguments, input=None, **env):
        env = os.environ | {"EBBNOTE_SERVER": server.url, "EBBNOTE_TOKEN": "owner"} | env
        command = [EBBNOTE, *arguments, "--notebook", "afar"]
        return subprocess.run(command, cwd=tmp_path, env=env, input=input, capture_output=True, text=True)

    assert ebbnote("import", "-", input="- The kettle is in the shed").stdout.startswith("Imported 1 note")
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list", "arguments": {}}}
    for done in (ebbnote("status"), ebbnote("export"), ebbnote("mcp", input=json.dumps(call) + "\n")):
        assert "The kettle is in the shed" in done.stdout, done.stderr
    assert "two places" in ebbnote("status", EBBNOTE_PATH="memory.json").stderr
    assert list(tmp_path.iterdir()) == []
