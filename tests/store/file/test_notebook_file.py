"""The notebook file as people meet it: read, edited, converted, copied and damaged, also while a server runs."""

import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from app import formats
from app.domain import lines
from app.domain.errors import Unavailable
from app.store.file import compactor, disk
from app.store.file.vectors import VectorFile
from tests.store.test_store import direction, forget, note, passage, put
from tests.support import eventually, file_store_only, files_holding, refused, texts

pytestmark = [file_store_only, pytest.mark.usefixtures("no_compaction_unasked")]

TUTORIAL = b'{"notes": [{"text": "Tea at five", "tags": ["Tea"], "score": 7, "created": 1746230400.5}]}'
SKILL = b"""{"items": [{"id": 3, "content": "Tea at five", "category": "tech", "source": "chat",
"created": "2025-05-03", "last_reviewed": "2025-05-04", "stability": 2.25, "strength": 0.1, "review_count": 2}],
"next_id": 4}"""


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "memory.json.journal"


def compact(api):
    with api.service.store.notebook("default").writing() as files:
        files.compact()


def in_file(path):
    return [note["text"] for note in json.loads(path.read_bytes())["notes"]]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_file_is_one_json_document_with_a_note_a_line(api, path, journal):
    notes = [api.remember(text) for text in ("Thé à 5\nheures", "周五部署")]
    api.service.close()
    head, *written_lines, tail = path.read_text("utf-8").splitlines()
    assert (head, tail, journal.read_bytes()) == (
        '{"format": 3, "settings": {"curve": "adaptive", "tz": "UTC", "conversation_days": null}, "notes": [',
        "]}",
        b"",
    )
    assert "周五部署" in written_lines[1]
    for line, shown in zip(written_lines, notes, strict=True):
        written = json.loads(line.removesuffix(","))
        for name in ("stated_ms", "inferred", "core", "doubt", "confirmed", "repeated_as"):
            del written[name]
        del shown["strength"], shown["status"], shown["doubted_by"], shown["stated_on"]
        assert written == shown
    assert path.read_bytes() == api.get("/export").data


def test_new_files_are_private_and_a_rewrite_keeps_the_mode_and_a_link(open_api, path, tmp_path):
    real = tmp_path / "elsewhere" / "notes.json"
    path.symlink_to(real)
    api = open_api()
    note = api.remember("One")
    assert {file.stat().st_mode & 0o077 for file in real.parent.iterdir() if file.suffix != ".lock"} == {0}
    real.chmod(0o640)
    api.delete(f"/forget/{note['id']}")
    assert (path.is_symlink(), real.stat().st_mode & 0o777, in_file(real)) == (True, 0o640, [])


def test_the_journal_is_compacted_unasked_even_while_writes_go_on(api, path, monkeypatch):
    monkeypatch.setattr(compactor, "DELAY", 0.2)
    api.remember("One")
    note = api.remember("Two")
    eventually(lambda: api.post(f"/review/{note['id']}") and "Two" in in_file(path))


def test_a_long_commit_of_few_notes_goes_straight_into_the_file(api, path, journal, monkeypatch):
    monkeypatch.setattr("app.store.file.files.JOURNAL_BYTES", 100_000)
    api.remember("The wombat sleeps")
    long = [f"Quokka {number} {'grazes ' * 2800}🙂" for number in range(6)]
    assert api.post("/import", json={"notes": [{"text": text} for text in long]}).json["imported"] == len(long)
    assert in_file(path) == ["The wombat sleeps", *long]
    assert not journal.exists() or not journal.read_bytes()
    assert api.ask("Quokka 3")[0] == long[3]


def test_a_compaction_that_fails_is_tried_again(api, path, monkeypatch, caplog):
    monkeypatch.setattr(compactor, "DELAY", 0.02)
    api.remember("One")
    (in_the_way := disk.beside(path, "tmp")).mkdir()
    api.remember("Two")
    eventually(lambda: "safe in the journal" in caplog.text)
    in_the_way.rmdir()
    eventually(lambda: in_file(path) == ["One", "Two"])


@pytest.mark.parametrize("kept", ["folder", "file", "export"])
def test_one_copy_is_enough_to_outlive_the_disk(open_api, path, tmp_path, tmp_path_factory, kept):
    api, elsewhere = open_api(), tmp_path_factory.mktemp("new") / "memory.json"
    old = api.remember("I work at Acme")
    api.post(f"/review/{api.remember('I work at Globex', replaces=old['id'], pinned=True)['id']}")
    if kept == "folder":
        shutil.copytree(tmp_path, elsewhere.parent, dirs_exist_ok=True)
    elif kept == "file":
        compact(api)
        shutil.copy(path, elsewhere)
    else:
        elsewhere.write_bytes(api.get("/export").data)
    store = type(api.service.store)(elsewhere, elsewhere.with_name("MEMORY.md"), None, api.service.clock, 1.0)
    expected, api.service.store = api.get("/notes?archived=any").json, store
    assert api.get("/notes?archived=any").json == expected
    store.close()


def test_an_edit_by_hand_is_picked_up_with_the_journals_writes_on_top(api, open_api, path):
    ids = [api.remember(f"Filler {n}")["id"] for n in range(8)]
    changed, removed = api.remember("The wombat sleeps"), api.remember("The aardvark digs")
    compact(api)
    assert api.ask("wombat")[0] == "The wombat sleeps"
    api.post("/review", json={"ids": [changed["id"], removed["id"]]})
    api.remember("Only in the journal")
    document = json.loads(path.read_bytes())
    document["notes"][-2]["text"] = "The quokka sleeps"
    document["notes"][-1] = {"text": "Added by hand"}
    path.write_text(json.dumps(document, indent=4))

    added = api.get("/notes?sort=newest").json["notes"][1]
    assert (added["text"], added["score"], added["strength"]) == ("Added by hand", 0.5, 1)
    for reader in (api, open_api()):
        assert texts(reader.get("/export"))[len(ids) :] == ["The quokka sleeps", "Added by hand", "Only in the journal"]
        assert reader.get(f"/notes/{changed['id']}").json["note"]["review_count"] == 1
        assert reader.get(f"/notes/{added['id']}").json["note"] == added
        assert reader.ask("quokka")[0] == "The quokka sleeps"
        assert not {"The wombat sleeps", "The aardvark digs"} & {*reader.ask("wombat"), *reader.ask("aardvark")}
    assert not list(path.parent.glob("*.original*"))


def test_one_line_edited_by_hand_does_not_make_the_whole_file_be_parsed(api, path, monkeypatch):
    api.remember("The wombat sleeps")
    parsed, read = [], formats.read_notebook
    monkeypatch.setattr(formats, "read_notebook", lambda data, **options: parsed.append(data) or read(data, **options))
    edit(path, "[\n", '[\n{"text": "Added by hand"},\n')
    assert api.listed() == in_file(path) == ["Added by hand", "The wombat sleeps"]
    assert [b"wombat" in data for data in parsed] == [False]


@pytest.mark.parametrize("start", ['{"id": "', '{"id":"', ' {"id": "'])
def test_a_rewrite_changes_just_the_right_lines_of_a_long_file(open_store, path, start):
    notebook = open_store().notebook("default")
    notes = [note(f"n{n}", f'Line {n} \n{{"id": "n{n + 1}", {"." * 9000}') for n in range(300)]
    put(notebook, *notes)
    edit(path, '\n{"id": "n7"', f'\n{start}n7"')
    for gone in ("n0", "n7", "n299"):
        reworded = [note(one.id, f"{one.text} {gone}") for one in notes[100:250:2]]
        put(notebook, *reworded, added := note(f"after-{gone}"))
        forget(notebook, gone)
        notes = [one for one in {one.id: one for one in (*notes, *reworded, added)}.values() if one.id != gone]
        assert path.read_bytes() == b"".join(lines.document(map(lines.to_line, notes), notebook.settings()))


@pytest.mark.parametrize("restart", [False, True])
def test_a_forget_erases_every_wording_from_a_large_vector_file(open_store, tmp_path, monkeypatch, restart):
    monkeypatch.setattr("app.store.file.state._WORTH_CACHING", 1)
    store, id, old, new = open_store(), "forgotten", passage(direction(1)), passage(direction(2))
    notebook = store.notebook("default")
    put(notebook, (note(id), [old]), *((note(f"n{n}"), [passage(direction(3))] * 30) for n in range(99)))
    put(notebook, (note(id, "Reworded"), [new]))
    assert notebook.count_pending() == 0
    if restart:
        store.close()
        notebook = open_store().notebook("default")
        assert notebook.count_pending() == 0
    forget(notebook, id)
    data = next(tmp_path.glob("*.vectors")).read_bytes()
    assert (len(data) > 2**20, old.vector in data, new.vector in data) == (True, False, False)
    assert notebook.count_pending() == open_store().notebook("default").count_pending() == 0


def test_an_edit_that_keeps_the_size_is_seen_and_survives_the_next_compaction(api, path):
    api.remember("Port 5432")
    api.remember("In the journal")
    edit(path, "Port 5432", "Port 6543")
    compact(api)
    assert in_file(path) == api.listed() == ["Port 6543", "In the journal"]


def test_an_edit_made_in_the_middle_of_a_write_is_kept(api, path):
    note = api.remember("Port 5432")

    def forget_during_an_edit():
        with api.service.store.notebook("default").transaction() as changes:
            changes.delete(note["id"])
            edit(path, "Port 5432", "Port 6543")

    with pytest.raises(Unavailable, match="the edit was kept"):
        forget_during_an_edit()
    assert api.listed() == ["Port 6543"]
    assert api.get("/stats").json["pending"] == 1


def test_a_note_added_by_hand_comes_to_be_found_by_its_meaning(api, path, monkeypatch):
    monkeypatch.setattr("app.service.backfill._RECHECK", {"file": 0})
    api.service.backfill.start()
    api.remember("Invoices go out quarterly")
    api.ask("invoices")
    edit(path, "\n]}", ',\n{"text": "My puppy is called Rex"}\n]}')
    eventually(lambda: "My puppy is called Rex" in api.ask("dog name"))
    api.service.close()


def test_a_file_that_another_program_is_still_writing_is_left_to_it(open_api, path):
    with path.open("wb") as slow_download:
        api = open_api()
        assert api.listed() == []
        slow_download.write(b'{"format": 1, "notes": [{"text": "Restored"}]}')
    assert api.listed() == ["Restored"]


def test_an_empty_file_is_a_new_notebook(api, path):
    path.touch()
    api.remember("One")
    assert in_file(path) == ["One"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
        lambda text: text.replace('T12:00:00Z"', 'T14:00:00+02:00"').replace('"general"', '"General"').encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF and blank lines", "one line", "other spellings"],
)
def test_a_file_saved_another_way_holds_the_same_notes(api, path, spoil):
    api.remember("Thé à 5 heures")
    before = path.read_bytes()
    path.write_bytes(spoil(before.decode()))
    assert api.get("/export").data == before == path.read_bytes()


@pytest.mark.parametrize("original", [TUTORIAL, SKILL], ids=["tutorial", "skill"])
def test_another_tools_file_is_converted_once_and_kept(open_api, path, original):
    path.write_bytes(original)
    (note,) = open_api().get("/notes").json["notes"]
    assert (note["text"], note["created"]) == ("Tea at five", "2025-05-03T00:00:00Z")
    assert note["score"] <= 1
    if original is SKILL:
        assert (note["id"], note["stability"], note["review_count"]) == ("3", 2.25, 2)
    assert json.loads(path.read_bytes())["format"] == lines.FORMAT
    api = open_api()
    assert api.get("/notes").json["notes"] == [note]
    assert [copy.read_bytes() for copy in path.parent.glob("*.original*")] == [original]
    assert api.delete(f"/forget/{api.remember('New', distill=False)['id']}").json["warnings"] == []
    api.patch(f"/notes/{note['id']}", json={"text": "Coffee at six"})
    assert api.delete(f"/forget/{note['id']}").json["warnings"] == []
    assert files_holding(path.parent, "Tea at five") == []


def test_what_an_edit_got_wrong_is_corrected_and_the_edit_is_kept_as_a_copy(api, path, caplog):
    api.remember("The wombat sleeps", score=0.5)
    edit(path, '"score": 0.5', '"score": 7, "mood": "xyzzy"')
    edited = path.read_bytes()
    assert api.get("/notes").json["notes"][0]["score"] <= 1
    assert disk.beside(path, "original").read_bytes() == edited
    assert "corrected" in caplog.text
    assert "xyzzy" not in caplog.text


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[:-30], "line"),
        (lambda data: data.removesuffix(b"]}\n"), "line"),
        (lambda data: data + b"trailing", "line 4"),
        (lambda data: data.replace(b'"text": "', b'"text": '), "line 2"),
        (lambda data: data.replace(b"wombat", b"wom\xffbat"), "line 2"),
        (lambda data: b"", "correct it"),
        (lambda data: bytes(len(data)), "correct it"),
        (lambda data: b'{"name": "some other file"}', "not a notebook"),
        (lambda data: data.replace(b'"format": ', b'"format": 9'), "upgrade"),
    ],
    ids=["cut", "no end", "trailing", "quote", "bad byte", "emptied", "zeroed", "other JSON", "newer"],
)
def test_a_damaged_file_is_explained_and_never_overwritten(open_api, path, journal, damage, said, caplog):
    running = open_api()
    note = running.remember("The wombat sleeps")
    running.remember("In the journal")
    sound, commits = path.read_bytes(), journal.read_bytes()
    path.write_bytes(damage(sound))
    for api in (running, open_api()):
        writes = api.post("/remember", json={"text": "New"}), api.delete(f"/forget/{note['id']}")
        for response in (api.get("/export"), api.get("/ask?q=wombat"), *writes, api.delete("/notebooks/default")):
            message = refused(response, 503, "damaged")["message"]
            assert str(path) in message
            assert said in message.lower()
            assert response.headers["Retry-After"]
        assert api.get("/notes?notebook=other").status_code == 200
        api.service.close()
    assert (path.read_bytes(), journal.read_bytes()) == (damage(sound), commits)
    assert "wombat" not in caplog.text
    path.write_bytes(sound)
    assert running.listed() == ["The wombat sleeps", "In the journal"]


@pytest.mark.parametrize("tail", [b'{"add":[{"id":"x","te', bytes(300), b'\0\0\0":"general"}]}\n'])
def test_a_torn_journal_heals_by_itself(open_api, journal, tail):
    first = open_api()
    first.remember("One")
    first.remember("Two")
    journal.write_bytes(journal.read_bytes() + tail)
    open_api().remember("Three")
    assert first.listed() == open_api().listed() == ["One", "Two", "Three"]


def test_a_journal_damaged_in_the_middle_is_not_passed_over(open_api, journal):
    first = open_api()
    for text in ("One", "Two", "Three"):
        first.remember(text)
    journal.write_bytes(damaged := b"x" + journal.read_bytes()[1:])
    api = open_api()
    assert f"{journal} is damaged at byte 0" in refused(api.post("/remember?text=Four"), 503, "damaged")["message"]
    assert journal.read_bytes() == damaged
    journal.write_bytes(damaged.partition(b"\n")[2])
    assert api.listed() == ["One", "Three"]


def test_a_commit_that_is_interrupted_in_memory_is_not_compacted_by_half(api, open_api, monkeypatch):
    ids = [api.remember(text)["id"] for text in ("One", "Two")]
    contents = api.service.store.notebook("default").files.state.contents
    put = contents.put

    def put_and_fail(*arguments):
        monkeypatch.setattr(contents, "put", put)
        put(*arguments)
        raise MemoryError

    monkeypatch.setattr(contents, "put", put_and_fail)
    refused(api.post("/archive", json={"ids": ids}), 500, "error")
    compact(api)
    assert open_api().listed(archived="true") == ["One", "Two"]


def swap_for_another(file):
    """In place, as `cp` does it, and longer, so that it could pass for one that was appended to."""
    file.write_bytes(file.read_bytes()[::-1] * 2)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[100] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    "spoil",
    [Path.unlink, lambda file: os.truncate(file, 100), swap_for_another, flip_a_bit],
    ids=["deleted", "cut", "replaced", "bit flipped"],
)
@pytest.mark.parametrize("restart", [False, True], ids=["running", "stopped"])
def test_a_spoiled_vector_file_is_made_again(open_api, tmp_path, spoil, restart):
    api = open_api()
    api.remember("My puppy is called Rex")
    api.remember("Invoices go out quarterly")
    (file,) = tmp_path.glob("*.vectors")
    sound, stamp = file.read_bytes(), file.stat().st_ctime_ns
    eventually(lambda: tmp_path.touch() or tmp_path.stat().st_ctime_ns > stamp)  # file times move in steps
    spoil(file)
    api = open_api() if restart else api
    assert api.ask("puppy")[0] == "My puppy is called Rex"
    assert api.get("/stats").json["pending"] == 2
    api.service.backfill.finish("default")
    assert api.ask("dog name")[0] == open_api().ask("dog name")[0] == "My puppy is called Rex"
    assert file.read_bytes() == sound


def test_a_vector_that_cannot_be_saved_is_logged_and_stays_pending(api, monkeypatch, caplog):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(VectorFile, "append", fail)
    api.remember("This makes the notebook file")
    api.remember("Invoices go out quarterly")
    assert caplog.text.count("Cannot save a vector") == 2
    assert api.get("/stats").json["pending"] == 2


def test_a_replaced_vector_file_is_not_held_open(api):
    def open_files():
        return len(os.listdir("/dev/fd"))

    api.remember("Kept")
    before = open_files()
    for n in range(5):
        api.delete(f"/forget/{api.remember(f'Note {n} ' + 'of many words ' * 20)['id']}")
    assert api.ask("kept") == ["Kept"]
    assert open_files() <= before


def test_archiving_appends_the_skills_block_once(api, tmp_path):
    (archive := tmp_path / "MEMORY.md").write_text("# My own notes")
    ids = [api.remember("Tea at five", source="chat", category="event")["id"], api.remember("No source")["id"]]
    for _ in range(2):
        api.post("/archive", json={"ids": ids})
    assert archive.read_text() == (
        "# My own notes\n"
        "\n### [Archived] Tea at five\n- Source: chat\n- Category: event | Archived: 2026-06-17\n"
        "\n### [Archived] No source\n- Category: general | Archived: 2026-06-17\n"
    )


def test_a_note_cannot_forge_a_heading_and_is_still_erased_from_the_archive(api, tmp_path):
    note = api.remember("One\n\n### [Archived] Two\r# Three <h1>Four", source="a\n## b")
    api.post(f"/archive/{note['id']}")
    api.post(f"/restore/{note['id']}")
    assert [line[:4] for line in (tmp_path / "MEMORY.md").read_text().splitlines()] == ["", "### ", "- So", "- Ca"]
    assert api.delete(f"/forget/{note['id']}").json["warnings"] == []
    assert (tmp_path / "MEMORY.md").read_text() == ""


def test_replaced_and_tidied_notes_stay_out_of_the_archive(api, tmp_path):
    api.remember("I work at Globex", replaces=api.remember("I work at Acme")["id"])
    api.remember("Ancient", score=0, created="2020-01-01", kind="passing")
    assert api.post("/tidy?apply=true").json["count"] == 1
    assert not (tmp_path / "MEMORY.md").exists()


def test_an_archive_that_cannot_be_written_is_a_warning(api, tmp_path):
    (tmp_path / "MEMORY.md").mkdir()
    reply = api.post(f"/archive/{api.remember('Tea at five')['id']}").json
    assert "MEMORY.md" in reply["warnings"][0]
    assert api.listed(archived="true") == ["Tea at five"]


def test_each_notebook_has_its_own_files_even_on_a_disk_that_ignores_case(api, tmp_path):
    for name in ("ann", "Ann"):
        api.post(f"/archive/{api.remember(f'Note of {name}', notebook=name)['id']}?notebook={name}")
    names = [file.name.lower() for file in tmp_path.rglob("*")]
    assert len(names) == len(set(names))
    assert files_holding(tmp_path, "Note of Ann") == ["^ann.json", "^ann.md"]
    api.delete("/notebooks/Ann")
    assert [file.name for file in tmp_path.rglob("^*")] == ["^ann.json.lock"]
    assert files_holding(tmp_path, "Note of ann") == ["ann.json", "ann.md"]


def test_a_name_may_hold_what_a_file_name_should_not(store, open_store, tmp_path):
    names = ["auth0|12345", "Auth0|12345", "auth0%7C12345", "a:b"]
    for name in names:
        put(store.notebook(name), note("a", name))
    assert [open_store().notebook(name).get(["a"])["a"].text for name in names] == names
    assert (tmp_path / "memory.notebooks" / "auth0%7C12345.json").exists()


def test_a_damaged_notebook_does_not_keep_the_others_from_being_listed(store, path):
    for name in ("default", "sound", "torn"):
        put(store.notebook(name), note("a"))
    (path.parent / "memory.notebooks" / "torn.json").write_text("{")
    assert store.notebooks() == {"default": 1, "sound": 1, "torn": None}


def test_only_recent_notebooks_stay_in_memory_and_the_others_lose_nothing(api, tmp_path, monkeypatch):
    monkeypatch.setattr("app.store.file._OPEN_NOTEBOOKS", 2)
    store, names = api.service.store, [f"user{n}" for n in range(8)]
    for text in ("One", "Two"):
        for name in names:
            api.remember(text, notebook=name)
    assert set(names[-3:]) <= set(store._open)
    assert len(store._open) <= 4
    monkeypatch.setattr("app.store.file._OPEN_BYTES", 1)
    assert all(api.ask("two", notebook=name)[0] == "Two" for name in names)
    assert len(store._open) <= 2
    store.close()
    assert all(in_file(tmp_path / "memory.notebooks" / f"{name}.json") == ["One", "Two"] for name in names)


def test_a_writer_that_never_lets_go_gives_a_503_and_reads_go_on(api, open_store, monkeypatch):
    monkeypatch.setattr("app.store.file.lock_file.TIMEOUT", 0.05)
    api.remember("One")
    with open_store().notebook("default").transaction():
        assert api.ask("one") == ["One"]
        with ThreadPoolExecutor() as pool:
            assert "Another writer" in refused(pool.submit(api.post, "/remember?text=Two").result(), 503)["message"]


@pytest.mark.parametrize("change", ['"score": 5.5', '"stability": 0', '"last_reviewed": "2026-01-01T00:00:00"'])
def test_a_journal_line_with_an_impossible_value_is_damage(api, tmp_path, change):
    id = api.remember("The kettle is in the shed")["id"]
    journal = tmp_path / "memory.json.journal"
    lines = "".join(f'{{"change": {{"{id}": {{{fields}}}}}}}\n' for fields in (change, '"pinned": true'))
    journal.write_text(lines)
    assert api.get("/notes").json["error"]["code"] == "damaged"
    assert journal.read_text() == lines


def test_a_read_sees_a_commit_that_is_compacted_between_its_checks(api, open_store, monkeypatch):
    api.remember("One")
    reader = open_store().notebook("default")  # it has no index, so new vectors cannot alert it
    assert reader.count().live == 1
    id = api.remember("Two")["id"]
    signature = disk.signature

    def check_and_compact(path):
        found = signature(path)
        monkeypatch.setattr(disk, "signature", signature)
        compact(api)
        return found

    monkeypatch.setattr(disk, "signature", check_and_compact)
    assert list(reader.get([id])) == [id]


def test_a_read_sees_an_edit_while_another_thread_writes(api, path):
    id = api.remember("One")["id"]
    notebook = api.service.store.notebook("default")
    with ThreadPoolExecutor() as pool:
        with notebook.transaction():
            assert pool.submit(notebook.get, [id]).result()[id].text == "One"
            path.write_text(path.read_text().replace("One", "Edited"))
            read = pool.submit(notebook.get, [id])
            wait([read], timeout=0.1)
        assert read.result()[id].text == "Edited"
