"""The command. Its walk-throughs, with the real model, are in test_walkthroughs.py."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from click.testing import CliRunner

from app.cli import main
from tests.fake_provider import FakeProvider, error, shorten
from tests.support import EBBNOTE, ROOT, file_store_only

SAMPLES = ROOT / "tests" / "samples"
NASTY = "red \x1b[31m\x9b2J\x07 \u202etxt\r\n[fake1234] second line"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EBBNOTE_EMBEDDINGS", "off")
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture
def ebbnote(clock):
    def ebbnote(*arguments, code=0, input=None, **env):
        arguments = list(map(str, arguments))
        result = CliRunner().invoke(main, arguments, env=env, input=input, obj=clock, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return ebbnote


@pytest.fixture
def reply(ebbnote):
    return lambda *arguments, **options: json.loads(ebbnote(*arguments, "--json", **options).stdout)


@pytest.fixture
def add(ebbnote):
    def add(*arguments, **options):
        (id,) = re.findall(r"\[(\w+)\]", ebbnote("add", *arguments, **options).stdout)
        return id

    return add


def test_a_heartbeat_alone_finds_the_plans_in_a_large_notebook_of_the_first_format(reply, tmp_path):
    texts = ["Dentist appointment tomorrow at 10", *(f"Shelf {number}" for number in range(400))]
    notes = [{"id": f"n{at}", "text": text, "created": "2026-06-17T08:00:00Z"} for at, text in enumerate(texts)]
    (tmp_path / "memory.json").write_text(json.dumps({"format": 1, "notes": notes}))
    assert [note["id"] for note in reply("heartbeat")["due"]] == ["n0"]


def test_json_is_the_routes_reply(reply, store_env, monkeypatch):
    for name, value in store_env.items():
        monkeypatch.setenv(name, value)
    added = reply("add", "Use pnpm", "--tag", "JS,tools", "--tag", "x", "--score", "0.9", "--pin", "--source", "chat")
    note, id = added["note"], added["note"]["id"]
    assert added.keys() == {"note", "outcome", "distiller", "similar", "doubts", "warnings", "warning_codes"}
    assert (note["tags"], note["score"], note["pinned"], note["source"]) == (["js", "tools", "x"], 0.9, True, "chat")
    assert reply("status") == {"notes": [note], "total": 1, "next": None}
    assert reply("show", id) == {"note": note, "history": []}
    assert reply("ask", "pnpm", "--tag", "js")["notes"][0]["id"] == id
    assert reply("ask", "pnpm", "--notebook", "other")["notes"] == []
    assert reply("unpin", id)["note"]["pinned"] is False
    assert reply("review", f"[{id}]")["note"]["review_count"] == 1
    assert reply("heartbeat")["status"] == reply("decay")["status"] == "ok"
    assert reply("tidy") == {"count": 0, "notes": [], "applied": False}
    assert reply("archive", id)["note"]["archived"] is True
    assert reply("restore", id)["note"]["archived"] is False
    assert reply("export")["notes"][0]["id"] == id
    assert reply("doctor")["ok"] is True
    assert reply("forget", id)["forgotten"] == [id]


def test_an_unknown_category_becomes_a_tag(reply):
    added = reply("add", "Oat milk", "--category", "Food")
    assert (added["note"]["category"], added["note"]["tags"]) == ("general", ["food"])
    assert "Food" in added["warnings"][0]
    assert reply("add", "Use pnpm", "--category", "TECH")["warnings"] == []


def test_texts_and_files_can_come_from_standard_input(reply):
    assert reply("add", "-", input="Zoë\nsaid so\n")["note"]["text"] == "Zoë\nsaid so"
    assert reply("import", "-", input="- one\n- two")["imported"] == 2


def test_standard_input_may_be_as_windows_saves_it(ebbnote, reply):
    for encoding in ("utf-8-sig", "utf-16"):
        assert reply("add", "-", input="Café at four\r\n".encode(encoding))["note"]["text"] == "Café at four"
    assert "UTF-8" in ebbnote("add", "-", input="Café".encode("cp1252"), code=1).stderr


def test_standard_input_is_never_cut(ebbnote):
    assert "limit of 20,000" in ebbnote("add", "-", input=f"start{' ' * 170_000}end", code=1).stderr


def test_several_ids_are_all_or_nothing(ebbnote, reply, add):
    ids = add("One"), add("Two")
    ebbnote("forget", *ids, "missing", code=1)
    assert [note["review_count"] for note in reply("review", *ids)["notes"]] == [1, 1]


@pytest.mark.parametrize(
    ("arguments", "env", "code", "cause"),
    [
        (["review", "nope"], {}, 1, "nope"),
        (["add", " "], {}, 1, "text"),
        (["add", "a", "--score", "7"], {}, 1, "score"),
        (["add", "a", "--notebook", "../x"], {}, 1, "notebook"),
        (["ask", "a", "--top-k", "many"], {}, 1, "top_k"),
        (["export", "--format", "csv"], {}, 1, "markdown"),
        (["import", "missing\x1b.json"], {}, 1, "missing"),
        (["import", "."], {}, 1, "no file of notes"),
        (["heartbeat"], {}, 1, "memory.json"),
        (["status"], {"EBBNOTE_STABILITY": "soon"}, 1, "EBBNOTE_STABILITY"),
        (["serve"], {"PORT": "http"}, 1, "PORT"),
        (["add"], {}, 2, "TEXT"),
        (["add", "buy", "some", "milk"], {}, 2, "(some milk). Put quotes"),
        (["status", "--colour"], {}, 2, "--colour"),
        (["remeber"], {}, 2, "remeber"),
    ],
)
def test_a_failure_is_one_line(ebbnote, arguments, env, code, cause):
    result = ebbnote(*arguments, code=code, **env)
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert line.isprintable()
    assert result.stdout == ""
    assert not Path("memory.json").exists()


def test_a_database_that_cannot_be_used_is_one_line_too(ebbnote, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("app.store.postgres.pool.CONNECT_WAIT", 0.2)
    result = ebbnote("status", code=1, EBBNOTE_DATABASE_URL=f"postgresql:///notes?host={tmp_path}")
    (line,) = result.stderr.splitlines()
    assert "EBBNOTE_DATABASE_URL" in line
    assert caplog.messages == []


def test_the_heartbeat_interrupts_only_for_fading_notes(ebbnote, add, clock, monkeypatch):
    monkeypatch.setenv("EBBINGHAUS_DB", "skill.json")  # a notebook that the skill's variable names is classic
    ebbnote("status")
    assert ebbnote("heartbeat").output == "HEARTBEAT_OK\n"
    ids = [add(f"Fact {number}") for number in range(7)]
    clock.advance(hours=12)
    quiet = ebbnote("heartbeat")
    assert (quiet.stdout, "decaying" in quiet.stderr) == ("", True)
    clock.advance(hours=36)
    lines = ebbnote("heartbeat").stdout.splitlines()
    assert lines[0].endswith("review or forget?")
    assert (lines[1], lines[-1]) == (f"[{ids[0]}] Fact 0 (strength: 0.14)", "…and 2 more.")


def test_the_skills_file_and_variables_work(ebbnote, reply):
    Path("data").mkdir()
    shutil.copy(SAMPLES / "memory_db.json", "data/mine.json")
    ebbnote("archive", 1, EBBINGHAUS_DB="data/mine.json")
    ebbnote("archive", 2, EBBINGHAUS_DB="data/mine.json", EBBINGHAUS_ARCHIVE="old.md")
    assert "### [Archived] The billing service" in Path("MEMORY.md").read_text("utf-8")
    assert "### [Archived] Inès" in Path("old.md").read_text("utf-8")
    assert [note["id"] for note in reply("status", EBBINGHAUS_DB="data/mine.json")["notes"]] == ["5"]


def test_no_control_character_reaches_the_terminal(ebbnote, reply, clock):
    id = reply("add", NASTY, "--source", NASTY, "--score", 0)["note"]["id"]
    clock.advance(days=40)
    for arguments in (["status"], ["ask", "red"], ["show", id], ["heartbeat"], ["tidy"], ["add", NASTY], ["pin", id]):
        for output in (ebbnote(*arguments).output, ebbnote(*arguments, "--json").output):
            assert output.replace("\n", "").isprintable()
            assert "\n[fake" not in output
    assert reply("show", id)["note"]["text"] == NASTY


def cells(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def test_a_table_fits_the_terminal_and_a_pipe_gets_whole_texts(ebbnote, add):
    texts = "部署数据库" * 30, "long words " * 30 + "end"
    for text in texts:
        add(text)
    for width in (30, 45, 61, 100):
        lines = ebbnote("status", COLUMNS=str(width)).stdout.splitlines()
        assert max(map(cells, lines)) == width
        assert "部署" in lines[1]
    assert all(text in ebbnote("status").stdout for text in texts)


def test_a_dot_is_the_project_that_one_is_in(ebbnote, reply, tmp_path, monkeypatch):
    monkeypatch.setenv("EBBNOTE_PATH", str(tmp_path / "memory.json"))
    for name in ("shop", "blog"):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
    monkeypatch.chdir(tmp_path / "shop")
    ebbnote("add", "Use pnpm, not npm", "--project", ".")
    assert reply("status", "--project", ".")["total"] == 1
    monkeypatch.chdir(tmp_path / "blog")
    assert reply("status", "--project", ".")["total"] == 0
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert "no project" in ebbnote("add", "Tea", "--project", ".", code=2).stderr


def test_a_json_file_that_is_not_json_is_not_captured_as_prose(ebbnote):
    Path("chat.json").write_text('// my chat\n[{"role": "user", "content": "I am vegan."}]')
    assert "line 1" in ebbnote("capture", "chat.json", code=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["[%s]", "%s", '{"model": "any", "messages": [%s]}'])
def test_keep_and_capture_read_the_same_files(reply, form, encoding):
    Path("chat.json").write_text(form % '{"role": "user", "content": "Remember that I am vegan."}', encoding)
    assert reply("keep", "chat.json", "--source", "chat")["added"] == len(reply("capture", "chat.json")["notes"]) == 1


def test_conversation_days_can_be_set_and_cleared(ebbnote, reply):
    assert reply("settings", "--conversation-days", "30")["conversation_days"] == 30
    assert "conversation_days: 30" in ebbnote("settings").stdout
    ebbnote("settings", "--conversation-days", "0", code=1)
    assert reply("settings", "--conversation-days", "forever")["conversation_days"] is None


def test_null_takes_a_plans_day_away(reply, add):
    assert reply("edit", add("Dentist", "--about", "2026-07-01"), "--about", "null")["note"]["about"] is None


def test_a_table_shows_the_stability_on_the_curve_in_force(ebbnote, add):
    add("I am allergic to peanuts", "--kind", "lasting")
    assert " 180.0d " in ebbnote("status").stdout
    ebbnote("settings", "--curve", "classic")
    assert " 1.0d " in ebbnote("status").stdout


def test_status_lists_every_note(ebbnote):
    ebbnote("import", "-", input="".join(f"- Fact {number}\n" for number in range(600)))
    assert ebbnote("status").stdout.count("Fact") == 600
    assert ebbnote("status", "--limit", 2).stdout.endswith("2 of 600 notes\n")


def test_a_folder_is_imported_all_or_nothing(ebbnote, reply):
    shutil.copytree(SAMPLES, "in")
    Path("in/package.json").write_text('{"name": "app", "version": "1.0"}')
    Path("in/photo.png").write_bytes(b"\x89PNG")
    Path("in/z.JSON").write_text('{"notes": [\n{"text": "cut')
    assert re.search(r"z\.JSON: Line 2.*Nothing was imported", ebbnote("import", "in", code=1).stderr)
    Path("in/z.JSON").unlink()
    dry = reply("import", "in", "in/tutorial.json", "--dry-run")
    assert not Path("memory.json").exists()
    assert dry == reply("import", "in")
    assert (dry["imported"], dry["skipped"]) == (27, 1)
    assert "Passed over 2 files" in dry["warnings"][-1]


def test_an_index_cannot_reach_outside_its_folder(reply):
    Path("in").mkdir()
    Path("secret.md").write_text("Private")
    Path("in/link.md").symlink_to("../secret.md")
    Path("in/MEMORY.md").write_text("- [a](../secret.md)\n- [b](link.md)\n- [c](gone.md)\n- [d](MEMORY.md)")
    result = reply("import", "in/MEMORY.md")
    assert result["imported"] == 0
    assert "Did not read 3 files" in result["warnings"][-1]


def test_export_all_keeps_notebooks_apart_and_spares_their_files(ebbnote, add):
    for name in ("Ann", "ann", "default"):
        add(f"For {name}", "--notebook", name)
    ebbnote("export", "--all", "out")
    held = {path.name: json.loads(path.read_bytes())["notes"][0]["text"] for path in Path("out").iterdir()}
    assert held == {"Ann.json": "For Ann", "ann~2.json": "For ann", "default.json": "For default"}
    for format in ("json", "markdown"):
        assert "another folder" in ebbnote("export", "--all", "memory.notebooks", "--format", format, code=1).stderr


def test_exporting_a_missing_notebook_warns(ebbnote):
    result = ebbnote("export")
    assert json.loads(result.stdout)["notes"] == []
    assert "no notebook at" in result.stderr


@pytest.mark.parametrize("arguments", [["ask", "tea"], ["decay"], ["tidy"]])
def test_an_empty_result_says_when_the_notebook_is_missing(ebbnote, add, arguments):
    assert "no notebook at" in ebbnote(*arguments).stderr
    assert not Path("memory.json").exists()
    add("Lunch is at noon")
    assert "no notebook at" not in ebbnote(*arguments).stderr


def test_the_cure_for_a_missing_notebook_creates_that_one(ebbnote):
    (cure,) = re.findall(r"`ebbnote (.*)`", ebbnote("heartbeat", "--notebook", "ann", code=1).stderr)
    ebbnote(*cure.split())
    assert ebbnote("heartbeat", "--notebook", "ann").stdout == "HEARTBEAT_OK\n"


@file_store_only
def test_add_and_import_finish_their_vectors(ebbnote, open_store, model):
    ebbnote("import", SAMPLES / "tutorial.json", EBBNOTE_EMBEDDINGS=model.name)
    ebbnote("add", "Stored with no model")
    assert open_store(model.key).notebook("default").count_pending() == 1
    ebbnote("add", "Stored with the model", EBBNOTE_EMBEDDINGS=model.name)
    assert open_store(model.key).notebook("default").count_pending() == 0


def test_doctor_saves_a_damaged_notebook_with_its_journal(ebbnote, reply):
    data = (SAMPLES / "notebook.json").read_bytes()
    added = json.loads(data)["notes"][1] | {"id": "new", "text": "Only in the journal"}
    commits = json.dumps({"add": [added]}), "garbage", json.dumps({"change": {"k3v9x2ma": {"review_count": 9}}})
    files = {Path("memory.json"): data[:-200], Path("memory.json.journal"): "\n".join([*commits, ""]).encode()}
    for path, content in files.items():
        path.write_bytes(content)
    for _ in range(2):
        output = ebbnote("doctor", code=1).stdout
    assert "Saved 3 notes" in output
    assert "from line 2" in output
    assert {path: path.read_bytes() for path in files} == files
    (rescued,) = Path().glob("*.rescued*")
    for path in files:
        path.unlink()
    rescued.rename("memory.json")
    notes = reply("export")["notes"]
    assert [(note["id"], note["review_count"]) for note in notes] == [("k3v9x2ma", 9), ("p7q2w8zd", 0), ("new", 0)]


def test_doctor_leaves_a_newer_notebook_alone(ebbnote):
    Path("memory.json").write_text('{"notes": [{"text": "a"}], "format": 9}')
    assert "Upgrade" in ebbnote("doctor", code=1).stdout
    assert not list(Path().glob("*.rescued*"))


@pytest.mark.parametrize(
    ("env", "part", "cure"),
    [
        ({"EBBNOTE_STABILITY": "0"}, "settings", "EBBNOTE_STABILITY"),
        ({"EBBNOTE_EMBEDDINGS": "./no-model"}, "model", "EBBNOTE_EMBEDDINGS"),
        ({"EBBNOTE_PATH": "broken.json"}, "store", "backup"),
    ],
)
def test_doctor_says_how_to_mend_each_part(reply, env, part, cure):
    Path("broken.json").write_text("{")
    failed = [check for check in reply("doctor", code=1, **env)["checks"] if not check["ok"]]
    assert {check["name"] for check in failed} == {part}
    assert cure in failed[-1]["message"]


def test_doctor_tries_the_llm(ebbnote):
    with FakeProvider(shorten(), error(401, "Bad key")) as provider:
        assert "fake distilled a trial note" in ebbnote("doctor", **provider.environ()).stdout
        assert re.search("FAIL +llm.*Bad key.*EBBNOTE_LLM_KEY", ebbnote("doctor", code=1, **provider.environ()).stdout)


def python(code, *arguments):
    env = os.environ | {"EBBNOTE_EMBEDDINGS": "", "PYTHONPATH": str(ROOT)}
    return subprocess.run([sys.executable, "-c", code, *arguments], env=env, capture_output=True, text=True, check=True)


def test_commands_that_need_no_model_load_none(add):
    code = """if True:
        import contextlib, sys
        from app.cli import main
        with contextlib.suppress(SystemExit):
            main(["serve", "--help"])
        assert not {"app.service", "marshmallow"} & sys.modules.keys()
        by_id = [[name, sys.argv[1]] for name in ("show", "review", "pin", "unpin", "archive", "forget")]
        for arguments in (["status"], ["decay"], ["heartbeat"], ["tidy"], ["export"], *by_id):
            try:
                main(arguments)
            except SystemExit as end:
                assert not end.code
        print({"numpy", "flask", "onnxruntime", "psycopg"} & sys.modules.keys())
    """
    assert python(code, add("A note")).stdout.endswith("\nset()\n")


def test_an_ascii_locale_loses_no_text(reply):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    added = subprocess.run([EBBNOTE, "add", "Zoë 部署", "--json"], env=env, capture_output=True, check=True)
    assert json.loads(added.stdout)["note"]["text"] == reply("status")["notes"][0]["text"] == "Zoë 部署"
    subprocess.run([EBBNOTE, "status"], env=env, capture_output=True, check=True)


def test_an_export_to_a_terminal_is_escaped(reply):
    reply("add", NASTY)
    ours, theirs = pty.openpty()
    try:
        subprocess.run([EBBNOTE, "export"], stdout=theirs, check=True)
        shown = os.read(ours, 10_000).decode()
    finally:
        os.close(ours)
        os.close(theirs)
    assert shown.replace("\r\n", "").isprintable()
    assert json.loads(shown)["notes"][0]["text"] == NASTY


def test_a_closed_pipe_is_no_crash(add):
    add("A note")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as output:
        assert subprocess.run([EBBNOTE, "export"], stdout=output, stderr=subprocess.PIPE).stderr == b""
