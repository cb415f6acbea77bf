"""Reading folders and zips."""

import io
import tracemalloc
from datetime import UTC, datetime

import pytest

from app.domain.errors import Invalid, TooLarge
from app.formats.files import Files
from app.formats.folders import in_memory
from app.formats.limits import ZIP_ENTRIES, ZIP_EXPANDED
from tests.formats.exports import chatgpt, encoded, zipped

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)


def read(source, max_notes=None):
    with Files(NOW, 1.0, max_notes, lambda done, total: None) as files:
        batches = [*files.read([in_memory(source, "") if isinstance(source, bytes) else source]), *files.stream()]
    return batches, " ".join(files.warnings())


def texts(batches):
    return sorted(each.text for batch in batches for each in (*batch.notes, *batch.said))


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
        (lambda: {"a.md": b"a" * (16 * 2**20 + 1)}, "expands"),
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


@pytest.mark.parametrize("way", ["multipart", "parameter", "zip"])
def test_the_route_takes_a_files_date_and_source_from_its_name(api, way):
    name, data = "2026-03-05.md", b"- Met Ann"
    if way == "multipart":
        api.post("/import", data={"file": (io.BytesIO(data), name)})
    else:
        api.post(f"/import?name={name}", data=zipped({name: data}) if way == "zip" else data)
    (note,) = api.get("/notes").json["notes"]
    assert (note["source"], note["created"][:10]) == (name, "2026-03-05")
