"""Reading free-form Markdown, and writing the export and the archive."""

import textwrap
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from app.domain.errors import Invalid
from app.domain.note import MAX_TEXT, new_note
from app.formats.markdown_export import archive_block, markdown
from tests.formats.reading import NOW
from tests.formats.reading import read_one as read


def exported(*notes):
    return b"".join(markdown(notes)).decode()


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("- a\n* b\n+ c\n1. d\n2) e\n- [ ] f", ["a", "b", "c", "d", "e", "[ ] f"]),
        ("One line\nand the next\n\nAnother", ["One line\nand the next", "Another"]),
        ("- A bullet\n  that wraps\nA paragraph", ["A bullet\nthat wraps", "A paragraph"]),
        ("# Memory\n## Ann\n- Likes tea\n## Bob ##\n- Likes tea", ["Ann: Likes tea", "Bob: Likes tea"]),
        ("Ann\n===\n\nLikes tea\n\n---\n\nAnd cake", ["Ann: Likes tea", "Ann: And cake"]),
        ("- **Ann:**\n\t- Tea\n\t\t- Green\n\t- Cake\n- Bob", ["Ann > Tea: Green", "Ann: Cake", "Bob"]),
        ("Ports:\n\n- 80\n- 443\n\nDone", ["Ports: 80", "Ports: 443", "Done"]),
        ("Host | Role\n:--|--:\ndb | a \\| b\nweb | | x", ["Host: db; Role: a | b", "Host: web; x"]),
        ("~~~\n# no heading\n\n- <!-- kept -->\n~~~\nAfter", ["~~~\n# no heading\n\n- <!-- kept -->\n~~~", "After"]),
        ("- Run\n  ```\n  if a:\n    b\n  ```", ["Run:\n```\nif a:\n  b\n```"]),
        ("```\nnever closed", ["```\nnever closed"]),
        ("<!-- a\n- b\n-->\n- c <!-- d -->\n- `<!-- e -->`\n- f <!-- g", ["c", "`<!-- e -->`", "f <!-- g"]),
        ("> Quoted.\n> - item", ["Quoted.", "item"]),
        ("## We chose Postgres\n## Next\n- x", ["We chose Postgres", "Next: x"]),
        ("#hashtag only", ["#hashtag only"]),
        ("[1] A footnote", ["[1] A footnote"]),
        ("[[Page]] says so", ["[[Page]] says so"]),
        ("[Docs](https://example.com/a.md) help", ["[Docs](https://example.com/a.md) help"]),
        ("-\xa0From\xa0a web page\n\x1b[32m- From a terminal\x1b[0m", ["From a web page", "From a terminal"]),
    ],
)
def test_each_block_becomes_a_note_that_stands_alone(text, notes):
    assert [note.text for note in read(text).notes] == notes


def test_the_tags_of_the_front_matter_are_corrected_once_for_all_its_notes():
    tags = [f"t{number}" for number in range(40)]
    batch = read(f"---\ntags: {', '.join(tags)}\n---\n- a\n- b")
    assert [note.tags for note in batch.notes] == [tuple(tags[:32])] * 2
    assert batch.warnings == ["Line 1: some tags were left out: a note has at most 32, of 64 characters."]


def test_nothing_in_the_front_matter_is_dropped_in_silence():
    assert [note.text for note in read("---\ntitle: Buy milk on Friday\n---\n").notes] == ["Buy milk on Friday"]
    assert read("---\ntitle: Milk\n---\n").skipped == 1
    twice = read("---\ndescription: one\ndescription: two\n---\n")
    assert [note.text for note in twice.notes] == ["one"]
    assert '"description (again)" was left out' in twice.warnings[0]


def test_the_nearest_date_wins():
    text = "- file\n## 4 May 2025\n- heading\n### Ann\n- nested\n- 2025-05-05: own\n## Later\n- file again"
    batch = read(text, name="memory/2025-05-03.md")
    assert [note.created.day for note in batch.notes] == [3, 4, 4, 5, 3]
    assert batch.notes[1].text == "heading"
    assert {note.source for note in batch.notes} == {"memory/2025-05-03.md"}


def test_an_ambiguous_heading_dates_nothing():
    batch = read("## 03/05/2025\n- Met Ann")
    assert (batch.notes[0].text, batch.notes[0].created) == ("03/05/2025: Met Ann", NOW)
    assert "Line 1" in batch.warnings[0]


def test_front_matter_applies_to_every_note():
    batch = read("---\ndate: 2025-05-03\ntags:\n  - Ops\n  - db\ntype: Project\nlayout: post\n---\nBody")
    (note,) = batch.notes
    assert (note.text, note.created.day, note.tags, note.category) == ("Body", 3, ("ops", "db"), "project")
    assert '"layout"' in batch.warnings[0]


def test_an_index_names_its_files():
    batch = read("- [Role](user%20role.md) — works on billing\n- [Tests](tests.md#top)")
    assert batch.skipped == 1
    assert batch.notes[0].text == "Role: works on billing"


def test_what_is_left_out_is_counted():
    batch = read(f"## Empty\n## Full\n- kept\n\n{'x' * (MAX_TEXT + 1)}\n\n{'y' * 200_000}\n<!-- note -->")
    assert (len(batch.notes), batch.skipped) == (1, 3)
    assert all(f"ine {line}" in " ".join(batch.warnings) for line in (1, 5, 7, 8))


def test_a_comment_that_never_ends_hides_nothing():
    assert [note.text for note in read("- a\n\n<!-- oops\n\n- b").notes] == ["a", "<!-- oops", "b"]


def test_a_long_run_of_lines_is_split_and_loses_none():
    facts = [f"Fact number {number}" for number in range(5000)]
    batch = read("\n".join(facts))
    assert "\n".join(note.text for note in batch.notes).splitlines() == facts


TEXTS = st.lists(
    st.sampled_from(["\n", "\r", " ", "\u2028", "\x85", "\x1b", "\ufeff", "a", "é", "> ", "## ", "-->", "<", "&lt;"])
    | st.sampled_from(
        ["### [Archived] x", "- Source: x", "- Category: tech | Archived: 2020-01-01", "<!-- ebbnote {}"]
    ),
    max_size=8,
).map("".join)
SEEDED = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@SEEDED
@given(TEXTS, TEXTS)
@example("x" * 30_000, "")
def test_the_export_imports_field_for_field(text, other):
    note = replace(new_note(f"{text}x{other}", NOW, 3.0), original=other, source=other, tags=("a, b",), pinned=True)
    notes = [note, replace(note, id="2", archived=True, replaced_by=note.id)]
    batch = read(exported(*notes))
    assert (batch.notes, batch.warnings) == (notes, [])


def test_an_empty_export_holds_no_notes():
    assert read(exported()).notes == []


def test_an_edited_export_is_read():
    note = new_note("Port 5432", NOW, 1.0)
    batch = read(exported(note).replace("5432", "6543") + "\n> By hand\n\nStray words\n")
    assert batch.notes[0] == replace(note, text="Port 6543")
    assert (batch.notes[1].text, batch.skipped) == ("By hand", 1)
    with pytest.raises(Invalid, match="Line 7"):
        read(exported(note)[:-30])


@pytest.mark.parametrize("text", ["Port 5432\n", "Port\r\n5432", "Port 5432 &lt; 8000"])
def test_an_edit_counts_where_the_comment_holds_the_text_too(text):
    (note,) = read(exported(replace(new_note(text, NOW, 1.0), id="a")).replace("5432", "6543", 1)).notes
    assert "6543" in note.text


def test_the_archive_block_is_the_skills():
    note = replace(new_note("Use pnpm", NOW, 1.0), category="tech")
    assert archive_block(note, NOW) == "\n### [Archived] Use pnpm\n- Category: tech | Archived: 2026-06-17\n"
    assert archive_block(replace(note, source="chat"), NOW).splitlines()[2] == "- Source: chat"
    assert "<h" not in archive_block(replace(note, text="<h3>[Archived] x</h3>"), NOW)


@SEEDED
@given(TEXTS, TEXTS)
def test_no_text_or_source_forges_a_block(text, source):
    block = archive_block(replace(new_note(f"x{text}", NOW, 1.0), source=f"y{source}"), NOW)
    assert [line[:5] for line in block.splitlines()] == ["", "### [", "- Sou", "- Cat"]
    assert [(note.archived, note.category, note.created.year) for note in read(block * 2).notes] == [
        (True, "general", 2026)
    ] * 2


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("## Monday\n- Swim at seven\n## Daily\n- Stretch", ["Monday: Swim at seven", "Daily: Stretch"]),
        ("## 2025-05-05 (Monday)\n- Swam", ["Swam"]),
        ("**Blocked:**\n\nWaiting for legal\n\n- Unrelated", ["Blocked: Waiting for legal", "Unrelated"]),
        ("**Work context**\n\nRuns a bakery", ["Work context: Runs a bakery"]),
        ("**Never deploy on a Friday**\n\nTea is free", ["**Never deploy on a Friday**", "Tea is free"]),
        ("# Project memory\n- Uses pnpm\n## Build\n- Slow", ["Uses pnpm", "Build: Slow"]),
        ("# MEMORY.md - Long-Term Memory\n- a\n# Claude's memory\n- b", ["a", "b"]),
        ("# GPU memory\n- Is full", ["GPU memory: Is full"]),
        ("## Ann\n- **City:** Porto\n- **Pet:** Cat\n- **Phone:**", ["Ann: **City:** Porto", "Ann: **Pet:** Cat"]),
        (
            "- Use Redis\n  - Why: fast\n  - Others:\n    - Valkey\n- Next",
            ["Use Redis: Why: fast; Others: Valkey", "Next"],
        ),
        (
            "# USER.md - About Your Human\n_Learn about the person._\n- **Name:** Ann\n- **Pronouns:** _(optional)_",
            ["**Name:** Ann"],
        ),
    ],
)
def test_a_note_keeps_the_labels_that_it_needs_and_no_others(text, notes):
    assert [note.text for note in read(text).notes] == notes


@pytest.mark.parametrize("field", ["- **{}:** {}\n", "* **{}**: {}\n", "- {}: {}\n", "**{}:** {}\n", "**{}:** {}\n\n"])
def test_the_fields_of_a_record_make_one_dated_note(field):
    fields = [("Date", "2026-01-05"), ("Why", "It is fast"), ("Owner", "")]
    (note,) = read("### Use Redis\n" + "".join(field.format(*each) for each in fields)).notes
    assert (note.text, str(note.created.date())) == ("Use Redis: Why: It is fast", "2026-01-05")


def test_a_lone_date_field_dates_what_is_beside_it():
    batch = read("## Standup\n- Date: 5 Jan 2026\n- Ann is away\n## Use Redis\n- Date: 6 Jan 2026")
    assert [(note.text, note.created.day) for note in batch.notes] == [("Standup: Ann is away", 5), ("Use Redis", 6)]


PROSE = (
    "We moved the staging database to a larger host because the nightly jobs no longer fitted in memory. "
    "Ann and Tom agreed that Globex should pay for it. The old host stays until March, when Acme takes it back."
)


@pytest.mark.parametrize("name", ["facts.txt", ""])
@pytest.mark.parametrize(
    "facts",
    [
        ["I like tea", "My dog is called Rex", "Ann lives in Porto"],
        ["I like tea.", "My dog is called Rex"],
        ["likes tea", "allergic to peanuts"],
        ["Likes tea, not coffee", "Has a dog, Rex", "iPhone is broken, again", "Lives in Porto, Portugal"],
        ["Prefers tabs", "npm is banned here", "Deploys go out on Tuesdays"],
        ["我喜欢喝茶", "我的狗叫旺财"],
    ],
)
def test_each_line_of_plain_text_is_a_fact(facts, name):
    assert [note.text for note in read("\n".join(facts), name=name).notes] == facts


@pytest.mark.parametrize("width", [30, 45, 60, 72, 80, 100])
def test_wrapped_prose_stays_whole(width):
    wrapped = textwrap.fill(PROSE, width)
    assert [note.text for note in read(f"{wrapped}\n\n{wrapped}!", name="a.txt").notes] == [wrapped, wrapped + "!"]


def test_openclaws_marks_date_and_archive_their_bullets():
    batch = read(
        "- plain\n<!-- observed: 2026-01-05 | status: superseded -->\n- old\n  - detail\n\n"
        "<!-- status: active | observed: 2026-01-06 -->\n\n- new\n- same line <!-- observed: 2026-01-07 -->\n- last"
    )
    assert [(note.text, note.created.day, note.archived) for note in batch.notes] == [
        ("plain", 17, False),
        ("old: detail", 5, True),
        ("new", 6, False),
        ("same line", 7, False),
        ("last", 17, False),
    ]
    assert batch.warnings == []


def test_a_mark_may_close_on_a_later_line():
    (note,) = read("<!-- status: superseded\n-->\n- old").notes
    assert note.archived


@pytest.mark.parametrize(
    "metadata",
    ["\n  type: feedback\n  modified: 2026-01-05T10:30:00.000Z", ' {type: feedback, modified: "2026-01-05T10:30:00Z"}'],
)
def test_claude_codes_front_matter_gives_the_date_and_type(metadata):
    batch = read(f"---\nmetadata:{metadata}\ndescription: >\n  Tests:\n  use a real database\n---\nBody")
    assert [note.text for note in batch.notes] == ["Tests: use a real database", "Body"]
    assert {(note.tags, note.created) for note in batch.notes} == {
        (("feedback",), datetime(2026, 1, 5, 10, 30, tzinfo=UTC))
    }
