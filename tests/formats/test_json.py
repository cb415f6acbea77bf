"""Reading the JSON formats, as people save them."""

import codecs
import json
import re
import tracemalloc
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain import lines
from app.domain.errors import Invalid, TooLarge
from app.domain.note import ID, MAX_TEXT, Note
from app.formats import NewerFormat, read_damaged, read_notebook
from tests.formats.exports import encoded
from tests.formats.reading import NOW, read_one
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "samples"
NOTEBOOK = (SAMPLES / "notebook.json").read_bytes()
SETTINGS = {"now": NOW, "stability": 2.0}
MAY_3 = datetime(2025, 5, 3, tzinfo=UTC)


def read(content, max_notes=None):
    return read_one(content, max_notes=max_notes, stability=2.0)


def read_in_place(data):
    return read_notebook(data, **SETTINGS)


def salvaged(data):
    return read_damaged(data, **SETTINGS)


def opened(*records):
    return read_notebook(encoded({"format": 1, "notes": records}), **SETTINGS)


def sample(name):
    return read((SAMPLES / name).read_bytes())


def texts(batch):
    return [note.text for note in batch.notes]


def test_the_tutorials_notes_keep_their_dates_and_tags():
    batch = sample("tutorial.json")
    note = batch.notes[0]
    assert (batch.format, note.tags, note.score, note.stability) == ("tutorial", ("postgres", "staging"), 0.7, 2.0)
    assert note.created == note.last_stated == note.last_reviewed == MAY_3.replace(hour=9, minute=30)
    assert read({"notes": [{"text": "No score"}]}).notes[0].score == 1.0


def test_the_skills_notes_keep_their_ids_and_review_state():
    batch = sample("memory_db.json")
    first, _, last = batch.notes
    assert (batch.format, [note.id for note in batch.notes]) == ("ebbinghaus", ["1", "2", "5"])
    assert (first.stability, first.review_count, first.source, first.category) == (2.25, 2, "standup", "project")
    assert (first.created.day, first.last_reviewed.day) == (2, 20)
    assert (last.category, last.tags) == ("general", ("office",))


def test_mcp_observations_stand_alone_even_after_a_write_race():
    data = (SAMPLES / "memory.jsonl").read_bytes()
    assert texts(read(data)) == [
        "Inès Moreau: Speaks Portuguese",
        "Inès Moreau: Prefers morning meetings",
        "Globex (organization)",
        "Atlas ships in June",
        "Inès Moreau works at Globex",
    ]
    rows = [json.loads(line) for line in data.splitlines()]
    for same in (data.replace(b"}\n", b"}", 1), rows, {"entities": rows[:3], "relations": rows[3:]}):
        assert read(same) == read(data)


def test_mcp_records_that_say_nothing_are_counted():
    batch = read(
        b'{"name": "A", "entityType": "x", "observations": ["ok", null, ""]}\n{"type": "relation", "from": "A"}'
    )
    assert (texts(batch), batch.skipped) == (["A: ok"], 3)
    assert "Line 2" in batch.warnings[1]


def test_mem0_rows_keep_their_ids_times_and_metadata():
    batch = sample("mem0.json")
    note = batch.notes[0]
    assert (batch.format, batch.warnings, note.tags) == ("mem0", [], ("user:alice", "topic:health"))
    assert (note.id[:8], note.created.hour, note.last_stated.day) == ("0b7e6c1a", 9, 20)
    assert read(json.loads((SAMPLES / "mem0.json").read_bytes())["results"]) == batch


def test_mem0_users_do_not_mix_unannounced():
    batch = read([{"memory": "Likes tea", "user_id": user, "created_at": None} for user in ("ann", "bob")])
    assert [(note.text, note.tags) for note in batch.notes] == [
        ("Likes tea", ("user:ann",)),
        ("bob: Likes tea", ("user:bob",)),
    ]
    assert '2 users ("ann", "bob")' in batch.warnings[0]


@pytest.mark.parametrize(
    ("rows", "more", "is_a_page"),
    [(20, {}, True), (19, {}, False), (20, {"count": 20}, False), (3, {"count": 9}, True), (3, {"next": "/2"}, True)],
)
def test_one_page_of_mem0_is_noticed(rows, more, is_a_page):
    batch = read({"results": [{"memory": f"Fact {number}"} for number in range(rows)], **more})
    assert ["one page" in warning for warning in batch.warnings] == [True] * is_a_page


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}
JSON_SAVED_AS = {
    "fenced": lambda text: f"```json\n{text}\n```\n".encode(),
    "capitals": lambda text: re.sub(r'"(?!topic)\w+":', lambda name: name[0].upper(), text).encode(),
    "camel case": lambda text: re.sub(r'_(\w)(?=\w*":)', lambda letter: letter[1].upper(), text).encode(),
    "quoted numbers": lambda text: re.sub(r'": ([\d.]+)', r'": "\1"', text).encode(),
}


@pytest.mark.parametrize("name", sorted(str(path.relative_to(SAMPLES)) for path in SAMPLES.rglob("*.*")))
def test_a_file_reads_the_same_however_it_was_saved(name):
    clean, text = sample(name), (SAMPLES / name).read_text("utf-8")
    for way, save in (SAVED_AS if name.endswith(".md") else SAVED_AS | JSON_SAVED_AS).items():
        batch = read(save(text))
        assert (batch.format, batch.notes, batch.skipped) == (clean.format, clean.notes, clean.skipped), way


def test_files_joined_with_their_byte_order_marks_are_read():
    assert texts(read('{"text": "a"}\n'.encode("utf-8-sig") + '{"text": "b"}'.encode("utf-8-sig"))) == ["a", "b"]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2025-05-03", "2025/5/3", "20250503", "03.05.2025", "3 May 2025", "May 3rd, 2025", "2025年5月3日"),
        *("2025-05-03 00:00:00 UTC", "2025-05-03t05:30:00+0530", "Fri, 02 May 2025 19:00:00 -0500"),
        *("3 may 2025 12:00 AM", 1746230400, "1746230400", 1746230400123, 45780),
    ],
)
def test_dates_are_read_in_many_spellings(spelling):
    batch = read({"notes": [{"text": "a", "created": spelling}]})
    assert (batch.notes[0].created, batch.warnings) == (MAY_3, [])


def test_an_ambiguous_date_is_settled_by_the_others_or_refused():
    def dated(*dates):
        return [{"text": date, "created": date} for date in dates]

    assert read(dated("03/05/2025", "25/05/2025")).notes[0].created == MAY_3
    assert read(dated("05/03/2025", "05/25/2025")).notes[0].created == MAY_3
    with pytest.raises(Invalid, match=r'Line 1 \(record 1\): the date "03/05/2025".*YYYY-MM-DD'):
        read(dated("03/05/2025"))
    assert "03/05/2025" in opened(*dated("03/05/2025")).warnings[0]


@pytest.mark.parametrize(
    ("field", "value", "result"),
    [
        ("score", 7, 1.0),
        ("score", -1, 0.0),
        ("score", "High", 0.8),
        ("score", float("nan"), 0.5),
        ("stability", 0, 2.0),
        ("stability", 10**200, 36_500),
        ("review_count", -3, 0),
        ("created", "yesterday", NOW),
        ("created", True, NOW),
        ("category", "food", "general"),
        ("pinned", "maybe", False),
        ("text", "a\0b\ud83d", "ab"),
        ("tags", ["a", {"b": 1}], ("a",)),
        ("tags", ["x" * 65, *map(str, range(40))], tuple(map(str, range(32)))),
        ("source", "s" * 501, "s" * 500),
        ("original", "o" * (MAX_TEXT + 1), None),
        ("replaced_by", "a/b", None),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_value_is_corrected_with_a_warning(field, value, result):
    batch = read({"format": 1, "notes": [{"text": "a", field: value}]}, max_notes=10)
    assert getattr(batch.notes[0], field) == result
    assert len(batch.warnings) == 1


def test_records_without_text_are_counted_and_named():
    long = "word " * MAX_TEXT
    batch = read({"notes": [{"text": "ok"}, {"text": " "}, {"id": 7, "text": None}, 42, {"text": long}]})
    assert (texts(batch), batch.skipped) == (["ok"], 4)
    assert all(f"record {number}" in " ".join(batch.warnings) for number in (2, 3, 4, 5))


def test_warnings_stay_small_and_printable():
    records = [{"text": f"n{number}", "score": 9, f"\x1b{number}" + "x" * 300: 1} for number in range(2000)]
    warnings = read({"notes": [*records, {}]}).warnings
    assert "Likewise 1,999 more" in warnings[0]
    assert any("skipped" in warning for warning in warnings)
    assert len("".join(warnings)) < 5000
    assert "".join(warnings).isprintable()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (NOTEBOOK[:-4], "Line 3.*cut short"),
        (NOTEBOOK[:-200], "Line 3.*cut short"),
        (NOTEBOOK + b"junk", "Line 5.*follows the end"),
        (NOTEBOOK.replace(b"}\n]", b"},\n]"), "Line 3.*comma after the last"),
        (NOTEBOOK.replace(b"250}", b"250,}"), "Line 3.*comma after the last"),
        (NOTEBOOK.replace(b"},\n", b"}\n"), "Line 3.*expected a comma"),
        (NOTEBOOK.replace(b'Acme"', b"Acme"), "Line 2"),
        (NOTEBOOK.replace(b": 0},", b": 0,"), "Line 3"),
        (b"// saved by hand\n" + NOTEBOOK, "Line 1.*comment"),
        (NOTEBOOK.decode().encode("cp1252"), "Line 3.*UTF-8"),
        (b"{'notes': [{'text': 'a'}]}", "double quotes"),
        (b'{"notes": [], "notes": []}', "twice"),
        (b'{"format": 1, "notes": null}', "missing"),
        (b'{"format": "csv", "notes": []}', '"format" is "csv"'),
        (b"[" * 100_000, "nested"),
        (b'{"error": "not found"}', "notes"),
        (b"[1, 2, 3]", "notes"),
        (b"", "empty|too soon"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("reader", [read, read_in_place])
def test_a_broken_file_is_refused_with_the_line_and_cause(reader, data, message):
    with pytest.raises(Invalid, match=message):
        reader(data)


@pytest.mark.parametrize("data", [b"PK\x03\x04\x14\0\0\0", b"<!DOCTYPE html><h1>502</h1>", NOTEBOOK[25:], b" \n"])
def test_other_files_are_not_read_as_markdown(data):
    with pytest.raises(Invalid):
        read(data)


@pytest.mark.parametrize("reader", [read, read_in_place, salvaged])
def test_a_newer_format_is_refused(reader):
    with pytest.raises(NewerFormat, match="Upgrade"):
        reader(b'{"format": 9, "entries": [{"text": "a"}]}')


def test_a_notebook_may_be_reformatted_and_added_to_without_a_warning():
    records = json.loads(NOTEBOOK)["notes"]
    records[0] |= {"strength": 0.2, "status": "fading"}
    batch = opened(*records, {"text": "By hand"}, {"text": "By hand"}, {"text": "x" * 30_000})
    assert (batch.format, batch.warnings) == ("ebbnote", [])
    assert batch.notes[:2] == [lines.from_line(line.rstrip(b",")) for line in NOTEBOOK.splitlines()[1:3]]
    assert len({note.id for note in batch.notes}) == 5
    assert (batch.notes[2].created, batch.notes[2].score, len(batch.notes[4].text)) == (NOW, 0.5, 30_000)


@pytest.mark.parametrize(
    "notes",
    [
        b'[{"text": "a", "mood": "good"}]',
        b'[{"text": "a", "text": "b"}]',
        b'[{"text": "a", "Text": "b"}]',
        b'[{"text": "a", "content": "b"}]',
        b'[{"text": "a"}], "owner": "Ann"',
        b'[{"text": "a", "id": "a b"}]',
        b'[{"text": "a", "id": "x"}, {"text": "a", "id": "x"}]',
    ],
)
def test_whatever_a_notebook_loses_is_reported(notes):
    batch = read_notebook(b'{"format": 1, "notes": %s}' % notes, **SETTINGS)
    assert len(batch.warnings) == 1
    assert len({note.id for note in batch.notes if ID.fullmatch(note.id)}) == notes.count(b"{")


@pytest.mark.parametrize("name", ["mem0.json", "memory.jsonl", "openclaw/MEMORY.md"])
def test_other_formats_are_not_opened_in_place(name):
    with pytest.raises(Invalid, match="Line 1"):
        read_notebook((SAMPLES / name).read_bytes(), **SETTINGS)


def test_salvage_keeps_every_whole_note_wherever_the_file_is_cut():
    notes = read(NOTEBOOK).notes
    ends = [match.end() for match in re.finditer(rb'"stated_ms": \d+}', NOTEBOOK)]
    for cut in range(len(NOTEBOOK) - 1):
        batch = read_damaged(NOTEBOOK[:cut], **SETTINGS)
        whole = sum(end <= cut for end in ends)
        assert batch.notes[:whole] == notes[:whole]
        assert texts(batch) == [note.text for note in notes[: len(batch.notes)]]
        assert batch.warnings


def test_salvage_reads_on_past_damage():
    for data in (NOTEBOOK, json.dumps(json.loads(NOTEBOOK), indent=2).encode()):
        batch = read_damaged(data.replace(b'at Acme"', b"\0\xff\0"), **SETTINGS)
        assert (batch.notes, batch.skipped) == (read(NOTEBOOK).notes[1:], 1)
        assert read_damaged(data + b"junk", **SETTINGS).notes == read(NOTEBOOK).notes


def repeated(head, unit, tail=b""):
    return head + unit * (16 * 2**20 // len(unit)) + tail


HOSTILE = {
    "lists": lambda: repeated(b"[", b"[],", b"[]]"),
    "lists in a record": lambda: repeated(b'{"notes": [{"x": [', b"[],", b"[]]}]}"),
    "fewer lists in a record": lambda: b'{"notes": [{"x": [' + b"[]," * 300_000 + b"[]]}]}",
    "one wide string": lambda: repeated('{"notes": [{"text": "😀'.encode(), b"a", b'"}]}'),
    "members": lambda: repeated(b"{", b'"a":1,', b'"a":1}'),
    "tiny lines": lambda: repeated(b"", b"a\n"),
    "a long name, many times": lambda: encoded({"name": "n" * 19_000, "observations": ["a"] * 19_000}),
}


@pytest.mark.parametrize("shape", HOSTILE)
def test_a_hostile_request_is_refused_in_little_memory(shape):
    data = HOSTILE[shape]()
    tracemalloc.start()
    try:
        with pytest.raises((TooLarge, Invalid)):
            read(data, max_notes=20_000)
        assert tracemalloc.get_traced_memory()[1] < 48 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("count", "length"), [(20_000, 818), (836, MAX_TEXT - 1)])
def test_the_largest_request_may_have_an_emoji_in_each_note(count, length):
    notes = [{"text": f"{number:a<{length}}🙂"} for number in range(count)]
    data = json.dumps({"notes": notes}, ensure_ascii=False).encode()
    assert 0.99 * 16 * 2**20 < len(data) <= 16 * 2**20
    assert len(read(data, max_notes=20_000).notes) == count


@pytest.mark.parametrize(
    "file",
    [
        lambda count: {"notes": [{"text": f"n{number}"} for number in range(count)]},
        lambda count: {"name": "A", "observations": [f"n{number}" for number in range(count)]},
        lambda count: b"- a\n" * count,
    ],
)
def test_the_limit_on_notes_is_exact(file):
    assert len(read(file(50), max_notes=50).notes) == 50
    with pytest.raises(TooLarge, match="more than 50 notes"):
        read(file(51), max_notes=50)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=3,
)
NAMES = [*Note.__struct_fields__, "metadata", "user_id", "name", "observations", "from", "to"]


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([("notes", "text"), ("items", "content"), ("results", "memory"), ("entities", "name")]),
    st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=5),
)
def test_any_values_give_a_storable_note_or_a_counted_skip(shape, fields):
    batch = read({shape[0]: [{shape[1]: "a", **fields}]})
    assert batch.notes or (batch.skipped and batch.warnings)
    again = read(b"".join(lines.document(map(lines.to_line, batch.notes))))
    assert (again.notes, again.warnings) == (batch.notes, [])


def test_a_number_too_large_for_a_float_among_the_tags_is_reported():
    batch = read({"notes": [{"text": "Tea", "tags": f'["drink", {"9" * 400}]'}]})
    assert batch.notes[0].tags == ("drink",)
    assert "some tags were left out" in batch.warnings[0]


def test_salvage_reads_a_file_that_starts_with_zeros():
    assert read_damaged(bytes(40) + NOTEBOOK[40:], **SETTINGS).notes[-1] == read(NOTEBOOK).notes[-1]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("kind", "soon"), ("about", "someday"), ("about", "03/05/2025"), ("ends", "2025-05-03"), ("core", 7)),
        *(("metadata", [1]), ("metadata", {"a": "x" * 3000}), ("metadata", {"a": float("nan")})),
        *(("inferred", ["text"]), ("doubt", {"by": "\0", "likelihood": 1}), ("doubt", "a"), ("confirmed", "never")),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_optional_field_is_left_out_with_a_warning(field, value):
    batch = opened({"text": "a", field: value})
    assert (batch.notes, len(batch.warnings)) == (opened({"text": "a"}).notes, 1)


def test_a_day_or_kind_that_was_typed_loosely_is_read_and_counts_as_given():
    batch = opened(
        {"text": "a", "About": "3 May 2025", "ends": 20250504, "metadata": '{"a": 1}'}, {"text": "b", "kind": "Passing"}
    )
    plan, passing = batch.notes
    assert (plan.kind, plan.about.day, plan.ends.day, plan.metadata, plan.inferred) == (
        "plan",
        3,
        4,
        {"a": 1},
        ("kind",),
    )
    assert (passing.kind, passing.inferred, batch.warnings) == ("passing", ("about",), [])


def test_a_bad_setting_is_left_out_and_the_other_is_kept():
    batch = read_notebook(b'{"format": 2, "settings": {"curve": "adaptive", "tz": "Mars"}, "notes": []}', **SETTINGS)
    assert (batch.settings.curve, batch.settings.tz, "Mars" in batch.warnings[0]) == ("adaptive", "UTC", True)


def test_mem0s_history_session_and_nested_metadata_are_kept():
    row = {"id": "a", "memory": "At Acme", "replaced_by": "b", "session_id": "s1", "metadata": {"app": {"v": 2}}}
    batch = read([row, {"id": "b", "memory": "At Globex", "replaced_by": None}])
    old, new = batch.notes
    assert (old.archived, old.replaced_by, old.source, old.metadata) == (True, "b", "s1", {"app": {"v": 2}})
    assert (new.archived, batch.warnings) == (False, [])


def test_mcp_observations_may_be_objects():
    (note,) = read({"name": "Ann", "observations": [{"content": "Likes tea", "timestamp": "2025-05-03"}]}).notes
    assert (note.text, note.created) == ("Ann: Likes tea", MAY_3)
