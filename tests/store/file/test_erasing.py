"""A forgotten note leaves the Markdown archive and the copies of the notebook. What else they hold stays."""

import errno
import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from app.store.conversations import Conversations
from app.store.file import disk
from app.store.file.rescue import rescue_notebook
from app.web import create_app
from tests.conversations.conftest import Chat
from tests.store.test_store import direction, forget, note, passage, put
from tests.support import file_store_only, files_holding, refused

pytestmark = [file_store_only, pytest.mark.usefixtures("no_compaction_unasked")]


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "MEMORY.md"


def archived(api, text, **fields):
    id = api.remember(text, distill=False, **fields)["id"]
    assert api.post(f"/archive/{id}").json["note"]["archived"]
    return id


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ["The wombat sleeps", "Wombat:\n\n# é <h1> wombat 🙂 \t", "wombat " * 2800])
def test_only_its_blocks_leave_the_archive(api, archive, tmp_path, text, line_end):
    archive.write_text("# Mine\n\n\nMy own line\n")
    archived(api, "Before")
    before = archive.read_text()
    id = archived(api, text, source="a wombat's chat")
    api.post(f"/restore/{id}")
    api.post(f"/archive/{id}")
    with archive.open("a") as file:
        file.write(own := "- Category: my own, under the block\n\n- Source: mine too\n")
    archived(api, "After")
    after = "\n### [Archived] After\n- Category: general | Archived: 2026-06-17\n"
    archive.write_text(archive.read_text(), newline=line_end)
    assert api.delete(f"/forget/{id}").json["warnings"] == []
    assert archive.read_bytes().decode() == (before + own + after).replace("\n", line_end)
    assert files_holding(tmp_path, "wombat") == []


def test_a_block_keeps_up_with_its_notes_text_and_so_is_erased(api, archive, tmp_path):
    id = archived(api, "The wombat sleeps")
    api.post(f"/restore/{id}")
    api.patch(f"/notes/{id}", json={"text": "The wombat wakes"})
    assert "### [Archived] The wombat wakes\n" in archive.read_text()
    api.delete(f"/forget/{id}")
    assert files_holding(tmp_path, "wombat") == []


def test_the_users_own_words_stay_with_a_warning(api, archive):
    archive.write_text(own := "I hear that the *wombat* sleeps.\n")
    (warning,) = api.delete(f"/forget/{archived(api, 'the wombat sleeps')}").json["warnings"]
    assert (str(archive) in warning, archive.read_text()) == (True, own)


def test_an_archive_keeps_its_link_and_its_mode(api, archive, tmp_path):
    (real := tmp_path / "real.md").touch(0o640)
    archive.symlink_to(real)
    api.delete(f"/forget/{archived(api, 'The wombat sleeps')}")
    assert (archive.is_symlink(), real.stat().st_mode & 0o777, real.read_text()) == (True, 0o640, "")


def test_a_forget_that_cannot_change_the_archive_fails_and_can_be_sent_again(api, archive, tmp_path, monkeypatch):
    def refuse(path, *_, **__):
        raise OSError(errno.EACCES, "Permission denied", str(path))

    id = archived(api, "The wombat sleeps")
    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace", refuse)
        assert str(archive) in refused(api.delete(f"/forget/{id}"), 503)["message"]
    assert api.delete(f"/forget/{id}").status_code == 200
    assert files_holding(tmp_path, "wombat") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_leaves_the_original_whose_other_records_keep_every_field(api, path, encoding):
    kept = {"id": 1, "content": "Thé at five", "mood": "calm"}
    path.write_text(json.dumps({"items": [kept, {"id": 2, "Content": "Zoë's wombat"}], "next_id": 3}), encoding)
    assert api.delete("/forget/2").json["warnings"] == []
    assert json.loads(disk.beside(path, "original").read_bytes()) == {"items": [kept], "next_id": 3}


@pytest.mark.parametrize("route", ["/forget/{}", "/notebooks/default"])
def test_it_leaves_rescued_copies_and_what_crashed_rewrites_left(api, path, archive, tmp_path, route):
    archive.write_text("Mine\n")
    id = archived(api, "The wombat sleeps")
    assert rescue_notebook(path, 1.0).saved == 1
    for name in ("tmp", "original.tmp", "rescued-2.tmp", "vanished.tmp", "0123456789ab.vectors.tmp"):
        disk.beside(path, name).write_text("The wombat sleeps")
    disk.beside(archive, "tmp").write_text("The wombat sleeps")
    assert api.delete(route.format(id)).status_code == 200
    assert (files_holding(tmp_path, "wombat"), archive.read_text()) == ([], "Mine\n")


@pytest.mark.parametrize("notes", ["none", "sound", "corrected"])
def test_an_export_opened_as_the_notebook_gives_up_its_conversations(open_api, path, tmp_path, notes):
    first = Chat(open_api().app)
    for text in ("The wombat sleeps", "The quokka grazes", "The numbat digs"):
        first.keep(text, "Good for it")
    if notes != "none":
        first.remember("Tea at five", score=0.5)
    wombat, quokka, numbat = first.exchanges()
    first.post("/forget", json={"ids": [numbat["id"]]})
    export = first.get("/export").text
    first.delete("/notebooks/default")
    path.write_text(export.replace('"score": 0.5', '"score": 7') if notes == "corrected" else export)

    chat = Chat(open_api().app)
    assert chat.exchanges() == [wombat, quokka]
    assert chat.keep("The numbat digs", "Good for it")["added"] == 0
    chat.post("/forget", json={"ids": [wombat["id"]]})
    assert (files_holding(tmp_path, "wombat"), Chat(open_api().app).exchanges()) == ([], [quokka])
    assert disk.beside(path, "original").exists() == (notes == "corrected")


def test_no_read_gets_ahead_of_an_exports_conversations(open_api, path, monkeypatch):
    first = Chat(open_api().app)
    first.keep("The wombat sleeps", "Good for it")
    export = first.get("/export").text
    first.delete("/notebooks/default")
    path.write_text(export)

    service, restore, reads = open_api().service, Conversations.restore, []
    with ThreadPoolExecutor() as other:

        def read_and_restore(*given):
            reads.append(other.submit(Chat(create_app(service)).said))
            wait(reads, timeout=0.5)
            return restore(*given)

        monkeypatch.setattr(Conversations, "restore", read_and_restore)
        service.store.notebook("default").count()
    assert [read.result() for read in reads] == [[("The wombat sleeps", "Good for it")]]


@pytest.mark.parametrize("id", ["1", "15", "1999"])
def test_a_large_vector_file_loses_every_wording_of_the_note_and_no_other(store, tmp_path, id):
    notebook = store.notebook("default")
    put(notebook, *((note(str(number)), [passage(direction(number))]) for number in range(2000)))
    put(notebook, (note(id, "Reworded"), [passage(direction(5000))]))
    assert notebook.count_pending() == 0
    forget(notebook, id)
    data = next(tmp_path.glob("*.vectors")).read_bytes()
    assert [number for number in (*range(2000), 5000) if passage(direction(number)).vector not in data] == [
        int(id),
        5000,
    ]
    assert notebook.count_pending() == 0
