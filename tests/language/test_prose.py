import pytest

from app.language.prose import is_prose, without_blocks


@pytest.mark.parametrize(
    "line",
    [
        "    indented code",
        "$ make the thing",
        "+ a line of a diff",
        "│ a cell of a table │",
        "// a comment",
        "@decorator",
        "2026-01-05 10:00:01 the server has started",
        "Jan  5 10:00:01 the server has started",
        "  at main (a.js:3)",
        'File "a.py", line 1',
        "npm ERR! could not resolve it",
        "WARNING you must always lock it",
        "Uncaught TypeError: it is not a function",
        "error[E0308]: the types do not match",
        "src/a.ts(3,5): you must not call it twice",
        "ana@box:~/shop$ make the thing now",
        "error Command failed and you must install it",
        "Do not use findDOMNode react/no-find-dom-node",
        "from os import path",
        "it ends like code;",
        "x = f(y) + 2",
        " ",
    ],
)
def test_code_logs_and_errors_are_no_prose(line):
    assert not is_prose(line)


@pytest.mark.parametrize(
    "line", ["Use uv pip", "@src/a.tsx @b.ts don't use `lodash` here", "from now on use tabs", "v2?", "我对花生过敏。"]
)
def test_what_a_person_types_is_prose(line):
    assert is_prose(line)


@pytest.mark.parametrize(
    "block",
    ["```py\nx\n```", "~~~\nx\n~~~", '"""x"""', "<page lang='en'>\nx\n</page>", "<!-- x -->"],
)
def test_a_block_of_code_or_markup_leaves_a_gap(block):
    assert without_blocks(f"before\n{block}\nafter", "_") == "before\n_\nafter"


def test_a_block_that_is_never_closed_runs_to_the_end():
    assert without_blocks("before\n```\nx\nafter", "_") == "before\n_"


def test_emphasis_is_plain_text_and_a_glob_is_not_emphasis():
    assert without_blocks("<b>Always</b> **lint** src/**/*.py and 2**8") == "Always lint src/**/*.py and 2**8"
