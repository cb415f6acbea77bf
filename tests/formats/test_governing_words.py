"""The words that govern a list stay with each item, and the day on which a fact was written does not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.lead_ins import prohibits
from tests.formats.reading import read_one

STORY = "The team went through a rough spring, with two outages and a lost weekend. " * 3
RULE, OTHER = "Push straight to main", "Delete the backups"
LIST = f"- {RULE}\n- {OTHER}"
TABLE = f"| Action | Why |\n|---|---|\n| {RULE} | Skips review |\n| {OTHER} | Data loss |"


def texts(markdown, name="CLAUDE.md"):
    return [note.text for note in read_one(markdown, name).notes]


def holding(words, markdown, name="CLAUDE.md"):
    (text,) = (text for text in texts(markdown, name) if words in text)
    return text


GOVERNED = {
    "a long lead-in": f"{STORY}Never do these:\n{LIST}",
    "a long lead-in that opens with them": f"Never do any of this. {STORY}Here is the list:\n\n{LIST}",
    "a long lead-in with them in the middle": f"{STORY}Never do what is listed. {STORY}Thanks:\n\n{LIST}",
    "one long sentence": f"Whatever {'the very ' * 30}situation, never do these {'really ' * 30}:\n{LIST}",
    "a long heading": f"## {STORY}Never do these\n{LIST}",
    "a long bullet": f"- {STORY}Never do these:\n  - {RULE}\n  - {OTHER}",
    "a full stop": f"Never do any of the following.\n\n{LIST}",
    "no punctuation": f"Things never to do\n\n{LIST}",
    "italics": f"_Never_\n{LIST}",
    "a summary": f"<details><summary>Never</summary>\n\n{LIST}\n\n</details>",
    "an explanation between": f"Never do these:\n\nEach has caused an outage.\n\n{LIST}",
    "an explanation after a sentence": f"Never do the following.\n\nEach has caused an outage.\n\n{LIST}",
    "labels below": f"Never do these:\n\n**In git**\n\n- {RULE}\n\n**On the server**\n\n- {OTHER}",
    "headings below": f"## Rules\n\nNever do these:\n\n### Git\n- {RULE}\n### Server\n- {OTHER}",
    "a bullet over a flat list": f"- Never do these:\n{LIST}",
    "a number over bullets": f"1. Never do these:\n{LIST}",
    "deep nesting": "".join(f"{'  ' * depth}- Level\n" for depth in range(14)) + f"{' ' * 28}- Never:\n"
    f"{' ' * 30}- {RULE}\n{' ' * 30}- {OTHER}",
    "a file's title": f"# CLAUDE.md: never do these\n{LIST}",
    "a title in front matter": f"---\ntitle: Memory - things never to do\n---\n{LIST}",
    "a description": f"---\ndescription: Things never to do\n---\n{LIST}",
    "a field in front matter": f"---\npolicy: never\n---\n{LIST}",
    "a comment": f"<!-- Never do these. -->\n\n{LIST}",
    "a comment over headings": f"<!-- never -->\n## Git\n- {RULE}\n## Server\n- {OTHER}",
    "a quotation": f"> Never do these:\n>\n> - {RULE}\n> - {OTHER}",
    "words after the list": f"{LIST}\n\nNever do any of the above.",
    "a table": f"{STORY}Never do these:\n\n{TABLE}",
    "a table after a sentence": f"Never do what is in this table.\n\n{TABLE}",
    "a column's name": f"| Do | Never |\n|---|---|\n| Open a PR | {RULE} |\n| | {OTHER} |",
    "a first cell that is left empty": f"| Rule | Action |\n|---|---|\n| Never | {RULE} |\n| | {OTHER} |",
    "a row that heads the rest": f"| Action | Why |\n|---|---|\n| **Never** | |\n| {RULE} | a |\n| {OTHER} | b |",
    "a sentence that names the list": f"Things you must never do.\n\n{LIST}",
    "a bare word": f"{STORY}\n\nNever.\n\n{LIST}",
    "paragraphs for items": f"Never do these:\n\na) {RULE}.\n\nb) {OTHER}.",
    "a list that goes on": f"Never do these:\n- {RULE}\n\nThat broke us in May. Or these:\n- {OTHER}",
    "code that goes on": f"Never run these:\n\n```\n{RULE}\n```\n\nor\n\n```\n{OTHER}\n```",
    "a bullet with no colon": f"- Never do any of the following.\n{LIST}",
    "a tag": f"<never_do>\n\n{LIST}\n\n</never_do>",
    "a verdict after the list": f"{LIST}\n\nAll of these are things never to do.",
    "a verdict after a table": f"{TABLE}\n\nNever do any of that.",
    "a plain row that heads the rest": f"| A | B |\n|---|---|\n| Never do these | |\n| {RULE} | a |\n| {OTHER} | b |",
    "a rule before the last sentence": f"Never do this in production. We learned it the hard way.\n\n{TABLE}",
    "a remark between items": f"Never do these:\n\n- {RULE}\n\nThat one broke us in May.\n\n- {OTHER}",
    "a sentence over paragraphs": f"The steps below must never be taken. They are old.\n\n{RULE}.\n\n{OTHER}.",
    "a title over paragraphs": f"# Ops\n\nWhat never to do\n\n{RULE}.\n\n{OTHER}.",
    "code": f"{STORY}Never run these.\n\n```\n{RULE}\n{OTHER}\n```",
}


@pytest.mark.parametrize("case", GOVERNED)
def test_no_item_loses_its_prohibition(case):
    for item in (RULE, OTHER):
        assert "never" in holding(item, GOVERNED[case]).lower()


@pytest.mark.parametrize("lead_in", ["Never do these:", "Never do these", "NEVER DO THE FOLLOWING."])
def test_nor_does_a_line_of_plain_text(lead_in):
    assert "never" in holding(OTHER, f"{lead_in}\n{RULE}\n{OTHER}", "rules.txt").lower()


@pytest.mark.parametrize(
    "markdown",
    [
        f"Never do these:\n{LIST}\n\nAlways do these:\n- Run the tests",
        f"Never do these:\n\nIn git:\n{LIST}\n\nAlways do these:\n- Run the tests",
        f"Never do these:\n{LIST}\n\nRun the tests",
        f"- Never do these:\n{LIST}\n- Always:\n- Run the tests",
        f"- Never do these:\n  - {RULE}\n- Run the tests",
        f"## Rules\nNever do these:\n### Git\n{LIST}\n## Habits\n- Run the tests",
        f"## Rules\nNever do these:\n### Git\n{LIST}\n### Always do\n- Run the tests",
        f"{LIST}\n\nNever do any of the above.\n\n- Run the tests",
        f"- Run the tests\n\nNever do these.\n\n{LIST}",
        f"<never>\n{LIST}\n</never>\n- Run the tests",
        f"Never do these:\n{LIST}\n\nOr, better, do this:\n- Run the tests",
        f"Never do these:\n\nEach has caused an outage.\n\n{LIST}\n\nRun the tests",
        "- Never edit these files by hand\n- Run the tests",
        f"Never:\n\n{LIST}\n\n---\n\n- Run the tests",
        f"Never do these:\n{LIST}\n\n1. Run the tests",
        f"Never do these:\n{LIST}\n\nOur habits are simple.\n\n- Run the tests",
        f"Never do these:\n{RULE}\n{OTHER}\n\nRun the tests\nOpen a PR",
        f"| Action | Why |\n|---|---|\n| **Never** | |\n| {RULE} | a |\n| **Always** | |\n| Run the tests | b |",
        f"| Rule | Action |\n|---|---|\n| Never | {RULE} |\n| Always | Lint |\n| | Run the tests |",
    ],
)
def test_a_prohibition_does_not_reach_what_it_is_not_about(markdown):
    assert "never" not in holding("Run the tests", markdown).lower()


def test_the_title_of_a_spreadsheet_stays_with_its_rows_where_it_prohibits_them():
    assert texts(f"Things never to do,\nNote,Date\n{RULE},2025-05-03", "a.csv") == [f"Things never to do: {RULE}"]


@pytest.mark.parametrize(
    "lead_in",
    [
        "We used to do the following, but stopped in 2024",
        "Only on staging. Ask first",
        "These are anti-patterns. Reviewers will reject them",
    ],
)
def test_any_sentence_above_a_list_may_govern_it(lead_in):
    assert holding(OTHER, f"{lead_in}.\n\n{LIST}") == f"{lead_in}: {OTHER}"


@pytest.mark.parametrize(
    "prose", ["The build is quick.\n", "This file holds my memory.\n\n", "We never deploy on a Friday.\n\n"]
)
def test_prose_that_governs_nothing_is_no_part_of_the_items(prose):
    assert holding("Run the tests", f"{prose}- Run the tests") == "Run the tests"


def test_a_headings_stamp_and_a_closing_tag_are_no_part_of_a_note():
    assert texts(f"# Never (updated 2025-06-01)\n- {RULE}\n\n</details>") == [f"Never: {RULE}"]


def test_a_row_whose_status_is_outdated_is_archived_and_an_unknown_status_is_named():
    batch = read_one("text,status\nUse yarn,Deprecated\nUse pnpm,active\nUse bun,maybe", "a.csv")
    assert ([note.archived for note in batch.notes], '"status"' in batch.warnings[0]) == ([True, False, False], True)


def test_a_long_lead_in_is_a_note_and_lends_only_the_sentences_that_matter():
    lead_in, item, _ = texts(GOVERNED["a long lead-in"])
    assert (lead_in, item.count("rough spring")) == (f"{STORY}Never do these:", 1)
    assert item.endswith(f"Never do these: {RULE}")


def test_an_item_that_has_no_room_for_its_lead_in_is_skipped():
    batch = read_one(f"Never do these {'x' * 5000}:\n- {'y ' * 8000}")
    assert (batch.skipped, any("y y" in note.text for note in batch.notes)) == (1, False)


PIECES = st.sampled_from(
    ["", "# Title", "### Never", "Never do these:", "**Bold**", "Not the above.", "- a", "  - b", "- Never:", "1. c"]
) | st.sampled_from([TABLE, "| **Never** | |", "Text", "```", "@a.md", "<!-- x -->", "- Why: y", "- 2025-05-03", STORY])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES, max_size=8), st.lists(PIECES, max_size=8))
def test_an_item_is_never_lost_whatever_stands_around_it(before, after):
    markdown = "\n".join([*before, "", "- The kettle is in the shed", *after])
    assert any("The kettle is in the shed" in text for text in texts(markdown))


@pytest.mark.parametrize(
    "line",
    [
        "2. [2025-06-12]. User prefers tea",
        "[2025-06-12] User prefers tea",
        "- 2025-06-12: User prefers tea",
        "- 2025-06-12 - User prefers tea",
        "- **2025-06-12** — User prefers tea",
        "- **2025-06-12:** User prefers tea",
        "- (12 June 2025) User prefers tea",
        "- [2025-06-12 14:30] User prefers tea",
        "- 2025-06-12T14:30:00Z: User prefers tea",
        "- June 12, 2025: User prefers tea",
        "- User prefers tea (2025-06-12)",
        "- User prefers tea [added 2025-06-12]",
        "- User prefers tea _(noted on 12 Jun 2025)_",
        "- User prefers tea - updated 2025-06-12",
        "- 2025-06-12\n  - User prefers tea",
    ],
)
def test_a_stamp_dates_its_fact_and_is_left_off(line):
    (note,) = read_one(line).notes
    assert (note.text, str(note.created.date()), note.kind) == ("User prefers tea", "2025-06-12", "lasting")


@pytest.mark.parametrize(
    "text", ["The lease ends on 2025-06-12", "2025-06-12 was the launch", "Port (20250612) is taken", "Paid (12345678)"]
)
def test_a_date_that_is_part_of_the_fact_stays(text):
    assert texts(f"- {text}") == [text]


@pytest.mark.parametrize("name", ["never-do.md", "git_donts.txt", "ForbiddenCommands.md", "never-run/git.md"])
def test_a_files_name_may_be_all_that_prohibits_its_items(name):
    assert prohibits(holding(OTHER, LIST, name))


@pytest.mark.parametrize("name", ["never-do.csv", "never-do.json"])
def test_so_may_that_of_a_table_or_a_plain_list(name):
    content = f"text\n{RULE}" if name.endswith(".csv") else [{"text": RULE}]
    assert texts(content, name) == [f"never do: {RULE}"]


def test_a_files_name_is_not_added_where_the_note_prohibits_already():
    assert texts(f"- Don't force it\n# Never\n- {RULE}", "never-do.md") == ["Don't force it", f"Never: {RULE}"]


@pytest.mark.parametrize(
    ("table", "text"),
    [
        (f"text,type\n{RULE},forbidden", f"type: forbidden; {RULE}"),
        (f"rule,type\n{RULE},forbidden", f"rule: {RULE}; type: forbidden"),
        (f"text,category\n{RULE},Never", f"category: Never; {RULE}"),
        (f'text,tags\n{RULE},"git, banned"', f"tags: git, banned; {RULE}"),
        (f"text,status\n{RULE},Not allowed", f"status: not allowed; {RULE}"),
        (f"text,allowed\n{RULE},no", f"allowed: no; {RULE}"),
        (f"text,allowed\n{RULE},yes", RULE),
        (f"text,done,expires\n{RULE},no,never", RULE),
    ],
)
def test_a_column_that_prohibits_its_row_stays_with_the_text(table, text):
    assert texts(table, "rules.csv") == [text]


@pytest.mark.parametrize(
    "markdown",
    [
        f"<!-- never do these -->\n{LIST}\n<!-- always do these -->\n- Run the tests",
        f"- Run the tests\n<!--\nForbidden\n-->\n\n{LIST}",
        f"- {OTHER} <!-- never -->\n- Run the tests",
        f"<!--\nNever do these:\n- Skip lunch\n-->\n- Run the tests\n\nNever:\n{LIST}",
    ],
)
def test_a_comment_prohibits_only_what_it_is_about(markdown):
    assert (prohibits(holding(OTHER, markdown)), holding("Run the tests", markdown)) == (True, "Run the tests")
