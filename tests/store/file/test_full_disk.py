"""A disk that is full or read-only refuses writes in clear words, and reads go on.

The errors are injected. As root on Linux, EBBNOTE_TEST_MOUNT=1 runs the same tests on a real, small tmpfs.
"""

import errno
import os
import subprocess
from contextlib import contextmanager, suppress

import pytest

from app.store.file import compactor
from tests.store.file.faulty_disk import FaultyDisk
from tests.support import file_store_only, refused, texts

pytestmark = file_store_only


@pytest.fixture
def refusing(tmp_path, monkeypatch):
    """Gives a block in which the disk fails with some errno."""
    monkeypatch.setattr(compactor, "DELAY", 3600)

    @contextmanager
    def injected(number):
        with FaultyDisk(tmp_path).installed() as disk:
            disk.fault = lambda attempt: number
            yield

    @contextmanager
    def real(number):
        if number == errno.EROFS:
            subprocess.run(["mount", "-o", "remount,ro", tmp_path], check=True)
        else:
            with suppress(OSError):
                (tmp_path / "ballast").write_bytes(bytes(2**21))
        try:
            yield
        finally:
            subprocess.run(["mount", "-o", "remount,rw", tmp_path], check=True)
            (tmp_path / "ballast").unlink(missing_ok=True)

    if os.environ.get("EBBNOTE_TEST_MOUNT") != "1":
        yield injected
        return
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path], check=True)
    yield real
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize(("number", "status"), [(errno.ENOSPC, 507), (errno.EROFS, 503)], ids=["full", "read-only"])
def test_writes_are_refused_reads_go_on_and_service_resumes(refusing, open_api, tmp_path, number, status):
    running = open_api()
    note = running.remember("My puppy is called Rex")
    running.remember("In the journal")
    before = running.get("/export").text
    with refusing(number):
        for api in (running, open_api()):
            for response in (
                api.post("/remember", json={"text": "Longer than what is left of the journal's last block. " * 100}),
                api.post("/remember?text=First&notebook=new"),
                api.post("/import", json={"notes": [{"text": f"Note {n}"} for n in range(1001)]}),
                api.delete(f"/forget/{note['id']}"),
            ):
                assert str(tmp_path) in refused(response, status)["message"]
                assert status == 507 or response.headers["Retry-After"]
            assert api.get("/export").text == before
            assert api.ask("dog name")[0] == note["text"]
            assert api.get("/heartbeat").status_code == api.get("/stats").status_code == 200
    running.remember("Afterwards")
    assert texts(open_api().get("/export")) == [note["text"], "In the journal", "Afterwards"]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def test_a_file_that_cannot_be_converted_yet_can_be_read(refusing, open_api, tmp_path, number):
    (path := tmp_path / "memory.json").write_text(original := '{"notes": [{"text": "Tea at five"}]}')
    api = open_api()
    with refusing(number):
        (note,) = api.get("/notes").json["notes"]
        assert api.ask("tea") == ["Tea at five"]
        assert path.read_text() == original
    assert api.post(f"/review/{note['id']}").status_code == 200
    assert (tmp_path / "memory.json.original").read_text() == original
