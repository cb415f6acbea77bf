import errno
import fcntl
import os

import pytest

from app.store.file import disk


@pytest.mark.parametrize(
    ("refusal", "expected"), [(None, ["full"]), (errno.ENOTSUP, ["full", "plain"]), (errno.EIO, ["full", "error"])]
)
def test_where_there_is_a_full_sync_it_is_used(tmp_path, monkeypatch, refusal, expected):
    """As on macOS."""
    calls = []

    def full_sync(descriptor, command):
        calls.append("full")
        if refusal:
            raise OSError(refusal, os.strerror(refusal))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_sync)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
    try:
        disk.sync(tmp_path)
    except OSError:
        calls.append("error")
    assert calls == expected
