"""On macOS, only F_FULLFSYNC reaches the disk. Elsewhere, these tests lend `fcntl` that command."""

import errno
import fcntl
import os

import pytest

import findry

F_FULLFSYNC = 51


@pytest.fixture
def lend(monkeypatch):
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    return lambda function: monkeypatch.setattr(fcntl, "fcntl", function)


def test_every_file_and_folder_is_fully_synced(make, lend, monkeypatch, tmp_path):
    synced = set()
    lend(lambda descriptor, command: synced.add((os.fstat(descriptor).st_ino, command)))
    monkeypatch.delattr(os, "fsync")
    (index := make("solar")).backup(tmp_path / "copy")
    paths = [path for path in tmp_path.rglob("*") if path.name != "write.lock"]
    assert {(path.stat().st_ino, F_FULLFSYNC) for path in paths} <= synced
    index.feedback("ada", ["a"])
    with index.people._database.writing() as connection:
        for pragma in ("fullfsync", "checkpoint_fullfsync"):
            assert connection.execute(f"PRAGMA {pragma}").fetchall() == [(1,)]


def test_a_disk_without_it_gets_fsync_but_a_failure_is_reported(make, lend):
    def refuse(descriptor, command):
        raise OSError(number, os.strerror(number))

    lend(refuse)
    number = errno.ENOTSUP
    index = make("solar")
    number = errno.EIO
    with pytest.raises(findry.StorageError, match="Input/output error"):
        index.delete(["a"])
    assert len(index) == 1
