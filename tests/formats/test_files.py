"""Reading folders and zips."""

import io
import tracemalloc

import pytest

from app.domain.errors import Invalid, TooLarge
from app.formats.limits import ZIP_ENTRIES, ZIP_EXPANDED
from tests.formats.exports import chatgpt, encoded, zipped
from tests.formats.reading import NOW, exchanges
from tests.formats.reading import read_all as read


def texts(batches):
    return sorted(
        [*(note.text for batch in batches for note in batch.notes), *(text for text, _ in exchanges(*batches))]
    )


@pytest.fixture(params=["folder", "zip", "request"])
def bring(request, tmp_path):
    def bring(files):
        if request.param == "request":
            return read(zipped(files), max_notes=100)
        for name, content in (files if request.param == "folder" else {"all.zip": zipped(files)}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(encoded(content))
        return read(tmp_path)

    return bring


def test_of_an_export_only_conversations_and_memories_are_read(bring):
    batches, warnings = bring(
        {
            "export/conversations-000.json": [chatgpt("a", "One")],
            "export/conversations-001.zip": zipped({"conversations.json": [chatgpt("b", "Two")]}),
            "export/memories/me.json": {"conversations_memory": "Three"},
            "export/user.json": {"email": "a@example.com"},
            "export/message_feedback.json": [{"content": "thumbs_up"}],
            "export/file-abc.txt": "An upload",
            "__MACOSX/export/._conversations.json": b"\0\5",
        }
    )
    assert texts(batches) == ["One", "Three", "Two"]
    assert "Passed over 4 files" in warnings


def test_of_an_openclaw_workspace_only_memory_is_read(bring):
    batches, warnings = bring(
        {
            **dict.fromkeys(["AGENTS.md", "SOUL.md", "skills/a/SKILL.md"], "- Be helpful"),
            "USER.md": "- **Name:** Ann\n- **Timezone:**",
            "MEMORY.md": "- Staging is on 5432",
            "memory/2026-01-05.md": "- Staging moved to 6543",
            "memory/2026-01-05-hello.md": "# Session: 2026-01-05 10:00:00 UTC\n\n- **Session Key**: main\n\nuser: hi",
        }
    )
    assert texts(batches) == ["**Name:** Ann", "Staging is on 5432", "Staging moved to 6543"]
    assert "Passed over 4 files" in warnings
    newest = max((note for batch in batches for note in batch.notes), key=lambda note: note.last_stated)
    assert (newest.text, newest.source) == ("Staging moved to 6543", "memory/2026-01-05.md")


def test_an_undated_file_is_not_aged_by_the_daily_files_of_another_folder(bring):
    batches, _ = bring({"a/MEMORY.md": "- Tea", "b/2026-01-05.md": "- Cake"})
    assert batches[0].notes[0].created == NOW


def test_a_table_of_other_data_in_a_folder_is_passed_over(bring):
    batches, warnings = bring({"notes.csv": "text\nTea", "sales.csv": "month,total\n1,20\n2,30"})
    assert (texts(batches), "sales.csv" in warnings) == (["Tea"], True)


def test_a_linked_folder_is_named(tmp_path):
    (tmp_path / "a.md").write_text("Tea")
    (tmp_path / "loop").symlink_to(tmp_path)
    batches, warnings = read(tmp_path)
    assert (texts(batches), "linked folder" in warnings, "loop" in warnings) == (["Tea"], True, True)


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth > 1 else {"a.md": "Tea"})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (lambda: {"a.json": bytes(ZIP_EXPANDED.most + 1)}, "expands"),
        (lambda: {f"{n}.zip": zipped({"a.md": bytes(14 * 2**20)}) for n in range(5)}, "expands"),
        (lambda: {f"{number}.png": b"" for number in range(ZIP_ENTRIES.most + 1)}, "2,000 files"),
        (lambda: {f"{number}.md": "- a\n" * 60 for number in range(2)}, "100 notes"),
        (lambda: {"a.zip": nested(3)}, "nested"),
    ],
)
def test_a_request_refuses_a_zip_past_its_limits_without_expanding_it(files, message):
    data = zipped(files())
    tracemalloc.start()
    try:
        with pytest.raises((TooLarge, Invalid), match=message):
            read(data, max_notes=100)
        assert tracemalloc.get_traced_memory()[1] < 4 * 2**20
    finally:
        tracemalloc.stop()


def test_a_zip_with_any_byte_damaged_is_read_rightly_or_refused():
    data = zipped({"é.md": "- Tea"})
    for at in range(4, len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]):
            try:
                assert texts(read(damaged, max_notes=100)[0]) == ["Tea"]
            except (Invalid, TooLarge):
                continue


def test_the_other_parts_of_claudes_export_are_passed_over_even_when_named(tmp_path):
    parts = {
        "conversations-000.zip": zipped({"conversations.json": [chatgpt("a", "One")]}),
        "memories-000.zip": zipped({"memories/me.json": {"project_memories": {"p1": "The oven is gas."}}}),
        "projects-000.zip": zipped({"projects/p1.json": {"uuid": "p1", "name": "Bakery", "prompt_template": ""}}),
        "frames-000.zip": zipped({"a/frame.json": "{", "a/README.md": "- An artifact"}),
        "manifest-1.json": encoded({"data_files": []}),
    }
    for name, data in parts.items():
        (tmp_path / name).write_bytes(data)
    for sources in ([tmp_path], sorted(tmp_path.iterdir()), [zipped(parts)]):
        batches, warnings = read(*sources)
        assert (texts(batches), "Passed over 2 files" in warnings) == (["One", "The oven is gas."], True)
        assert [note.projects for batch in batches for note in batch.notes] == [["bakery"]]


def test_cursors_rules_are_markdown_and_keep_the_files_that_they_are_for(bring):
    rule = "---\ndescription:\nglobs: {}\nalwaysApply: {}\n---\n- {}"
    files = {"a.mdc": rule.format("src/**/*.tsx", "false", "Use hooks"), "b.mdc": rule.format("", "true", "Be brief")}
    batches, warnings = bring(files)
    assert (texts(batches), warnings) == (["Be brief", "In `src/**/*.tsx`: Use hooks"], "")


def test_an_included_file_is_read_and_its_line_is_no_note(tmp_path):
    (tmp_path / "CLAUDE.md").write_text("Use pnpm.\n@local.md\n\n- @~/.claude/mine.md\n- Ask @ann first\n@package.json")
    (tmp_path / "local.md").write_text("- The port is 6543")
    assert texts(read(tmp_path / "CLAUDE.md")[0]) == ["Ask @ann first", "The port is 6543", "Use pnpm."]


@pytest.mark.parametrize("way", ["multipart", "parameter", "zip"])
def test_the_route_takes_a_files_date_and_source_from_its_name(api, way):
    name, data = "2026-03-05.md", b"- Met Ann"
    if way == "multipart":
        api.post("/import", data={"file": (io.BytesIO(data), name)})
    else:
        api.post(f"/import?name={name}", data=zipped({name: data}) if way == "zip" else data)
    (note,) = api.get("/notes").json["notes"]
    assert (note["source"], note["created"][:10]) == (name, "2026-03-05")
