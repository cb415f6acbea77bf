"""Importing into a notebook and exporting it, on both stores."""

import json

import pytest
from click.testing import CliRunner

from app.cli import main
from app.domain.curve import NotebookSettings
from app.domain.errors import Damaged
from app.domain.filters import EVERY_NOTE
from app.embedding.model import Model
from app.formats.folders import in_memory
from app.service import archive, capture, edit, import_export, remember, review, settings
from tests.formats.exports import chatgpt
from tests.support import ROOT, file_store_only

SAMPLES = ROOT / "tests" / "samples"


@pytest.fixture
def model():
    return Model(None)


@pytest.fixture
def memory(open_service):
    return open_service().open("default")


def bring(memory, content, **options):
    return import_export.import_file(
        memory, content if isinstance(content, bytes) else json.dumps(content).encode(), **options
    )


def notes(memory):
    return list(memory.notebook.scan(EVERY_NOTE))


def skill(*texts, day="2025-03-02"):
    return {"items": [{"id": id, "content": text, "created": day} for id, text in enumerate(texts, 1)]}


def test_a_second_import_adds_nothing_even_after_archiving_and_editing(memory, clock):
    files = [path.read_bytes() for path in sorted(SAMPLES.rglob("*.*"))]
    files += [skill("Takes id 1 again", day="2024-01-01"), [{"text": "Ran", "category": "event"}] * 2]
    files.append([{"id": "1", "memory": "Undated, with a taken id"}, {"id": "u", "memory": "Undated, with an id"}])
    first = [bring(memory, file) for file in files]
    assert sum(reply.imported for reply in first) == len(notes(memory)) == 31
    for change in ("nothing", "archive", "edit"):
        clock.advance(days=2)
        if change == "archive":
            archive.archive(memory, [note.id for note in notes(memory)])
        for note in notes(memory)[:-1] if change == "edit" else ():
            edit.edit(memory, note.id, text=f"Edited {note.id}")
        before = notes(memory)
        again = [bring(memory, file) for file in files]
        assert notes(memory) == before, change
        assert [reply.skipped for reply in again] == [reply.imported + reply.skipped for reply in first]


@pytest.mark.parametrize("format", ["json", "markdown"])
def test_an_export_gives_the_same_notebook(memory, clock, format):
    acme = remember.remember(memory, text="I work at Acme", source="chat").note.id
    globex = remember.remember(memory, text="I work at\nGlobex ", replaces=acme, pinned=True).note.id
    clock.advance(days=-3)
    remember.remember(memory, text="I work at Acme", replaces=globex)
    archive.restore(memory, [acme])
    review.review(memory, [acme])
    data = b"".join(import_export.export(memory, format))
    copy = memory.service.open("copy")
    assert bring(copy, data, max_notes=10).imported == 3
    assert notes(copy) == notes(memory)
    assert b"".join(import_export.export(copy, format)) == data
    assert bring(copy, data).imported == 0


def test_a_taken_id_is_replaced_and_links_follow(memory):
    bring(memory, skill("Mine", "Mine too", "Known"))
    theirs = [
        {"id": "1", "text": "Oldest", "archived": True, "replaced_by": "2"},
        {"id": "2", "text": "Older", "archived": True, "replaced_by": "9"},
        {"id": "9", "text": "known."},
    ]
    reply = bring(memory, {"format": 1, "notes": [note | {"created": "2024-01-01"} for note in theirs]})
    *mine, oldest, older = notes(memory)
    assert [note.text for note in mine] == ["Mine", "Mine too", "Known"]
    assert (oldest.replaced_by, older.replaced_by) == (older.id, "3")
    assert (reply.imported, reply.skipped) == (2, 1)
    assert "2 notes a new id" in reply.warnings[0]


def test_the_same_id_and_date_with_another_text_is_skipped_and_named(memory):
    bring(memory, skill("Kept"))
    reply = bring(memory, skill("Other"))
    assert ([note.text for note in notes(memory)], reply.skipped) == (["Kept"], 1)
    assert '"Other"' in reply.warnings[0]


def test_two_files_that_both_count_from_1_lose_nothing(memory):
    for imported in (2, 0):
        files = [in_memory(json.dumps(skill(text)).encode(), text) for text in ("Work", "Home")]
        assert import_export.import_files(memory, files).imported == imported


def test_an_event_repeats_only_on_its_own_day(memory):
    times = ("2025-05-03T08:00", "2025-05-03T20:00", "2025-05-04T08:00")
    reply = bring(memory, [{"text": "Ran", "category": "event", "created": time} for time in times])
    assert (reply.imported, reply.skipped) == (2, 1)


def test_an_events_day_is_that_of_the_notebooks_zone(memory):
    bring(memory, {"format": 2, "settings": {"tz": "America/Denver"}, "notes": []})
    times = ("2025-05-03T08:00-06:00", "2025-05-03T20:00-06:00", "2025-05-04T08:00-06:00")
    bring(memory, [{"text": "Ran", "category": "event", "created": time} for time in times])
    assert [note.created.isoformat()[:13] for note in notes(memory)] == ["2025-05-03T14", "2025-05-04T14"]


def test_a_fact_that_a_file_states_again_is_the_newer_one(memory):
    bring(memory, b"## 2025-01-01\n- At Acme\n## 2025-02-01\n- At Globex\n## 2025-03-01\n- At Acme")
    assert [(note.created.month, note.last_stated.month) for note in notes(memory)] == [(1, 3), (2, 2)]


def test_a_note_that_was_skipped_as_a_repeat_does_not_return_once_it_is_replaced(memory, clock):
    old = remember.remember(memory, text="I live in Berlin").note
    clock.advance(days=2)
    files = [b"- I live in Berlin", [chatgpt("c1", "I live in Berlin.")], [{"id": "1", "memory": "I live in Berlin"}]]
    assert [bring(memory, file).imported for file in files] == [0, 0, 0]
    remember.remember(memory, text="I live in Lisbon", replaces=old.id)
    assert [bring(memory, file).imported for file in files] == [0, 0, 0]
    assert bring(memory, [{"id": "1", "memory": "I have a cat"}]).imported == 1
    assert bring(memory, [chatgpt("c2", "I live in Berlin.")]).imported == 1


@pytest.mark.parametrize("file", [b"- I live in Berlin", [chatgpt("c1", "I live in Berlin.")]], ids=["list", "chat"])
def test_importing_a_repeat_again_does_not_undo_an_edit(memory, file):
    note = remember.remember(memory, text="I live in Berlin").note
    bring(memory, file)
    edit.edit(memory, note.id, text="I live in Lisbon")
    assert bring(memory, file).imported == 0


def said_on(day, id, text):
    return {"role": "user", "content": text, "timestamp": day, "session_id": id}


def test_a_later_export_that_says_a_fact_again_makes_it_the_newer_one(memory):
    chats = [said_on("2025-01-10", "a", "I live in Berlin."), said_on("2025-06-10", "b", "I live in Lisbon now.")]
    bring(memory, chats)
    memory.service.backfill.finish("default")
    assert [note.doubted_by for note in notes(memory)] == [notes(memory)[1].id, None]
    bring(memory, [*chats, said_on("2026-03-10", "c", "I live in Berlin.")])
    berlin, lisbon = notes(memory)
    assert (berlin.last_stated.month, berlin.last_reviewed.month) == (3, 3)
    assert (berlin.doubted_by, lisbon.doubted_by) == (None, berlin.id)


def test_only_what_was_said_after_an_archived_note_is_news(memory):
    chats = [said_on("2025-01-10", f"c{number}", "I live in Berlin.") for number in range(60)]
    bring(memory, chats)
    archive.archive(memory, [note.id for note in notes(memory)])
    assert bring(memory, chats).imported == 0
    assert bring(memory, [*chats, *(said_on("2026-03-10", id, "I live in Berlin.") for id in "yz")]).imported == 1


@pytest.mark.parametrize(
    "file",
    [
        lambda day: f"---\nmodified: {day}\n---\n- Always cite in APA style.".encode(),
        lambda day: [
            {"uuid": "p", "name": "Thesis", "prompt_template": "Always cite in APA style.", "updated_at": day}
        ],
        lambda day: {"memory_files": [{"path": "/a.md", "content": "- Lives in Berlin", "updated_at": day}]},
    ],
    ids=["front matter", "project", "memory file"],
)
def test_a_files_later_time_of_change_brings_back_no_archived_note(memory, file):
    bring(memory, file("2026-01-01"))
    (note,) = notes(memory)
    archive.archive(memory, [note.id])
    assert (note.created.month, bring(memory, file("2026-06-01")).imported) == (1, 0)


def test_capture_knows_a_repeat_that_an_import_met(memory):
    bring(memory, [chatgpt(id, "I live in Berlin.") for id in ("c1", "c2")])
    archive.archive(memory, [note.id for note in notes(memory)])
    assert capture.capture(memory, messages=[("user", "I live in Berlin.")], source="c2").notes == []


@file_store_only
def test_a_notebooks_own_archive_adds_nothing(memory):
    archive.archive(memory, [remember.remember(memory, text="Two\nlines").note.id])
    assert bring(memory, memory.settings.archive.read_bytes()).imported == 0


def test_a_dry_run_reports_the_same_and_stores_nothing(memory):
    dry = bring(memory, skill("One", "one", ""), dry_run=True)
    assert memory.service.store.notebooks() == {}
    assert dry == bring(memory, skill("One", "one", ""))
    assert (dry.imported, dry.skipped, len(dry.warnings)) == (1, 2, 2)


def test_the_route_says_that_an_index_is_not_its_files(memory):
    assert "links to 1" in bring(memory, (SAMPLES / "claude" / "MEMORY.md").read_bytes()).warnings[-1]


@file_store_only
def test_repeats_are_found_across_a_large_file(memory):
    reply = bring(memory, [{"text": f"Fact {number % 5500}", "created": number} for number in range(6000)])
    assert (reply.imported, reply.skipped) == (5500, 500)
    assert max(map(len, import_export.export(memory))) < 100_000


@file_store_only
def test_an_export_fails_before_its_first_byte(memory):
    memory.settings.path.write_text("{")
    with pytest.raises(Damaged):
        import_export.export(memory)


def test_the_settings_and_new_fields_survive_an_export_and_apply_only_to_a_new_notebook(memory):
    fields = {"kind": "plan", "about": "2026-07-01", "ends": "2026-07-03", "metadata": {"a": [1, {"b": "-->"}]}}
    old = {"id": "a", "text": "Old", "doubt": {"by": "b", "likelihood": 0.8}, "confirmed": "2025-01-01", "core": 0.5}
    given = NotebookSettings("adaptive", "Asia/Tokyo")
    records = [old, {"id": "b", "text": "Trip", "core": 0.1, **fields}]
    reply = bring(memory, {"format": 2, "settings": {"Curve": "Adaptive", "tz": "Asia/Tokyo"}, "notes": records})
    assert (reply.warnings, memory.notebook.settings(), notes(memory)[1].inferred) == ([], given, ())
    for format in ("json", "markdown"):
        data = b"".join(import_export.export(memory, format))
        new, used = memory.service.open(f"new-{format}"), memory.service.open(f"used-{format}")
        bring(new, data)
        assert (notes(new), new.notebook.settings()) == (notes(memory), given)
        bring(used, {"notes": [{"id": "b", "text": "Takes the id", "created": "2020-01-01"}]})
        bring(used, data)
        _, doubted, renamed = notes(used)
        assert (doubted.doubted_by, used.notebook.settings()) == (renamed.id, NotebookSettings())


def test_a_future_date_is_a_plan_in_the_notebooks_zone_and_is_known_once_it_has_passed(memory, clock):
    bring(memory, {"format": 2, "settings": {"tz": "America/Denver"}, "notes": []})
    file = b"## 2027-03-04\n- Visa interview\n## 2027-04-04\n- Visa interview\n## 2025-05-03\n- Applied"
    bring(memory, file)
    first, second, past = notes(memory)
    assert (first.kind, str(first.about), str(second.about)) == ("plan", "2027-03-04", "2027-04-04")
    assert first.created <= memory.now()
    assert past.created.isoformat() == "2025-05-03T06:00:00+00:00"
    clock.advance(days=1000)
    assert bring(memory, file).imported == 0


def test_the_same_words_for_another_day_are_no_repeat(memory):
    times = ("2025-05-03T08:00", "2025-05-03T20:00", "2025-06-04T08:00")
    reply = bring(memory, [{"text": "Dentist tomorrow", "timestamp": time} for time in times])
    assert (reply.imported, reply.skipped) == (2, 1)


def test_a_plain_list_gets_its_dates_and_the_built_in_tags_and_score(memory):
    bring(memory, [{"text": "Allergic to peanuts", "timestamp": "2025-05-03T09:30:00Z"}], name="a.json")
    (note,) = notes(memory)
    assert (note.created.day, note.score, "peanuts" in note.tags, note.source) == (3, 0.9, True, "a.json")


def test_a_file_that_has_changed_names_its_stale_notes(memory):
    bring(memory, b"- Port is 5432\n- Tea\n- Cake", name="MEMORY.md")
    assert not any(
        "changed" in each for each in bring(memory, b"- Port is 5432\n- Tea\n- Cake", name="MEMORY.md").warnings
    )
    changed = b"- Port is 6543\n- Tea\n<!-- status: superseded -->\n- Cake"
    warning = bring(memory, changed, name="MEMORY.md").warnings[-1]
    assert ("5432" in warning, "Cake" in warning, "Tea" in warning) == (True, True, False)


@file_store_only
def test_a_chat_import_speaks_of_english_only_when_some_text_could_not_be_read(memory):
    english, german = "I am allergic to peanuts.", "Ich wohne seit Mai in Graz und habe eine Katze."
    assert bring(memory, [chatgpt("a", english)], dry_run=True).warnings == []
    assert "Drew no notes from 1 prompt" in bring(memory, [chatgpt("a", english, german)]).warnings[0]


def test_the_same_file_in_two_projects_shows_in_both(memory):
    for project in ("shop", "blog"):
        reply = bring(memory, f"- Use pnpm\n- This is the {project}".encode(), name="CLAUDE.md", project=project)
    assert [sorted(note.projects) for note in notes(memory)] == [["blog", "shop"], ["shop"], ["blog"]]
    assert not any("changed" in warning for warning in reply.warnings)


def test_the_skills_file_makes_a_classic_notebook_and_changes_no_other(memory):
    bring(memory, skill("Tea"))
    made = memory.service.open("made")
    settings.change_settings(made, curve="adaptive")
    bring(made, skill("Tea"))
    assert (memory.notebook.settings().curve, made.notebook.settings().curve) == ("classic", "adaptive")


def test_exporting_all_notebooks_goes_on_past_a_damaged_one(tmp_path):
    def ebbnote(*arguments):
        env = {"EBBNOTE_PATH": str(tmp_path / "memory.json"), "EBBNOTE_EMBEDDINGS": "off"}
        return CliRunner().invoke(main, arguments, env=env)

    for name in ("ann", "bob"):
        ebbnote("add", "Tea", "--notebook", name)
    next(tmp_path.rglob("ann*.json")).write_text("{")
    result = ebbnote("export", "--all", str(tmp_path / "out"))
    assert (result.exit_code, "ann was not exported" in result.stderr) == (1, True)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["bob.json"]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("never-do.md", "- Push to main", "never do: Push to main"),
        ("git.md", "<!-- never do these -->\n- Push to main", "never do these: Push to main"),
        ("git.csv", "text,type\nPush to main,forbidden", "type: forbidden; Push to main"),
    ],
)
@pytest.mark.parametrize("is_archived", [False, True])
def test_a_note_that_was_imported_without_its_prohibition_gains_it(memory, name, content, text, is_archived):
    bring(memory, [{"text": "Push to main", "source": name}])
    (old,) = notes(memory)
    if is_archived:
        archive.archive(memory, [old.id])
    for _ in range(2):
        reply = import_export.import_files(memory, [in_memory(content.encode(), name)])
        assert [(note.id, note.text, note.archived) for note in notes(memory)] == [(old.id, text, is_archived)]
        assert not any("no longer holds" in warning for warning in reply.warnings)


def test_a_prohibition_does_not_reach_the_same_words_elsewhere(memory):
    files = {"do.md": "- Push", "never-do.md": "- Push", "both.md": "- Pull\n<!-- never do these -->\n- Pull"}
    for name, content in [*files.items()] * 2:
        import_export.import_files(memory, [in_memory(content.encode(), name)])
    assert [note.text for note in notes(memory)] == ["Push", "never do: Push", "Pull", "never do these: Pull"]
