"""Reading CSV and TSV, as spreadsheets save them."""

import pytest

from app.domain.errors import Invalid
from tests.formats.reading import exchanges
from tests.formats.reading import read_one as read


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
    assert exchanges(read("role,content\nＵｓｅｒ,Tea\nAssistant.,Cake", "a.csv")) == [("Tea", "Cake")]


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


@pytest.mark.parametrize("typed", ["1,000", "1.000", "1 000", "1'000", "1\u202f000", "1,000.0", "1.000,00", "1000"])
def test_a_count_may_have_a_thousands_separator(typed):
    batch = read(f'text,review_count\nTea,"{typed}"')
    assert (batch.notes[0].review_count, batch.warnings) == (1000, [])


@pytest.mark.parametrize(
    ("typed", "days", "is_ambiguous"),
    [("2,25", 2.25, False), ("3.375", 3.375, False), ("1,200.5", 1200.5, False), ("3,375", 3.375, True)],
)
def test_a_comma_in_a_stability_is_named_where_it_could_mean_two_things(typed, days, is_ambiguous):
    batch = read(f'text,stability\nTea,"{typed}"')
    assert (batch.notes[0].stability, len(batch.warnings)) == (days, is_ambiguous)


def test_a_stamp_in_a_cell_dates_its_note():
    (note,) = read("text,tags\n[2025-06-12] User prefers tea,a").notes
    assert (note.text, str(note.created.date())) == ("User prefers tea", "2025-06-12")
