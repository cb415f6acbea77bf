import pytest

from app.language.errors import error_lines, repeats_error


def test_error_lines_are_found_once_each():
    pasted = "Look:\n  npm ERR! code ERESOLVE\nall fine here\nValueError: bad size\nValueError: bad size"
    assert error_lines(pasted) == ["npm ERR! code ERESOLVE", "ValueError: bad size"]


@pytest.mark.parametrize(
    ("line", "earlier", "is_same"),
    [
        ("KeyError: 'sku'", "File \"sync.py\", line 88\nKeyError: 'sku'", True),
        ("KeyError: 'price'", "KeyError: 'sku', when the price is read", False),
        ("docker build dies: no space left on device", "docker says: no space left on device", True),
        ("getting EADDRINUSE again", "Error: listen EADDRINUSE: address already in use :::3000", True),
        ("Uploads fail with 413 Request Entity Too Large", "A 413 Request Entity Too Large on uploads", True),
        ("ls: cannot access 'a.txt': No such file", "ls: cannot access 'plan.md': No such file", False),
        ("bash: line 4: protoc: command not found", "zsh: protoc: command not found", True),
        ("at db:5432 failed: FATAL: sorry, too many clients already", "FATAL: sorry, too many clients already", True),
        ("fix the error in the test", "The test has an error that I will fix", False),
    ],
)
def test_an_error_is_known_again(line, earlier, is_same):
    assert error_lines(line) == [line]
    assert repeats_error(line, earlier) == is_same
