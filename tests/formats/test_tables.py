"""Reading CSV and TSV, as spreadsheets save them."""

from datetime import UTC, datetime

import pytest

from app.domain.errors import Invalid
from app.formats import read_file

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)


def read(text, name=""):
    return read_file(text.encode(), name=name, now=NOW, stability=1.0)


@pytest.mark.parametrize("name", ["notes.csv", ""])
@pytest.mark.parametrize(
    "table",
    [
        'text,created,tags\n"Tea, not\n""coffee""",2025-05-03,"a, b"\nCake,2025-05-25,',
        'Date;Tags;Note\r\n03/05/2025;a, b;"Tea, not\r\n""coffee"""\r\n;;\r\n25/05/2025;;Cake\r\n',
        '\ufeffContent\tCreated At\tLabels\t\n"Tea, not\n""coffee"""\t45780\ta,b\t\nCake\t25 May 2025\n',
        '```csv\ntext,date,tags\n"Tea,\xa0not\n""coffee""",2025-05-03,"a,b"\nCake,2025-05-25,\n```',
        'sep=,\nMy notes,,\n\nfact, date, tags\n"Tea, not\n""coffee""", 2025-05-03, "a,b"\n'
        "fact,date,tags\nCake,2025-05-25",
    ],
)
def test_each_row_is_a_note_and_columns_are_found_by_name(table, name):
    batch = read(table, name)
    assert [(note.text, note.created.day, note.tags) for note in batch.notes] == [
        ('Tea, not\n"coffee"', 3, ("a", "b")),
        ("Cake", 25, ()),
    ]
    assert (batch.format, batch.skipped, batch.notes[0].source) == ("csv", 0, name)


def test_a_table_with_no_column_of_text_keeps_its_columns_names():
    batch = read("Name,City\nAnn,Porto\nBob,")
    assert [note.text for note in batch.notes] == ["Name: Ann; City: Porto", "Name: Bob"]
    assert "taken as the header" in batch.warnings[0]


def test_numbers_and_roles_may_be_typed_in_full_width():
    batch = read("text,score\nTea,０．７\nCake,２５％")
    assert ([note.score for note in batch.notes], batch.warnings) == ([0.7, 0.25], [])
    assert [said.text for said in read("role,content\nＵｓｅｒ,Tea\nUser.,Cake", "a.csv").said] == ["Tea", "Cake"]


def test_one_column_with_a_header_loses_only_the_header():
    assert [note.text for note in read("Note\nTea\nCake", "a.csv").notes] == ["Tea", "Cake"]


def test_an_unknown_column_and_a_row_without_text_are_named():
    batch = read("text,mood\nTea,good\n,bad")
    assert (batch.skipped, len(batch.notes)) == (1, 1)
    assert 'Line 2: the field "mood"' in batch.warnings[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,date\nTea,2025-05-03\nTea, not coffee,2025-05-03", "Line 3.*more cells"),
        ('text,date\n"Tea,2025-05-03\nCake,2025-05-04', "Line 2.*quotes"),
        ("text,date\nTea,03/05/2025", "Line 2.*day or the month"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_line(table, message):
    with pytest.raises(Invalid, match=message):
        read(table)


@pytest.mark.parametrize("text", ["Note, the door sticks\nSo push, hard", "Tea,cake\nMilk", "# Text,date\n- a,b"])
def test_prose_with_commas_is_no_table(text):
    assert read(text).format == "markdown"
