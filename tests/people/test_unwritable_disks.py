"""`check` and `backup` on a disk that is full or read-only, which is when they are needed most."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

import findry

FINDRY = [sys.executable, "-m", "findry"]
# What a clean exit leaves, what a killed process leaves, and what is left of that in a copy.
STATES = {"closed": "people.db-*", "killed": "nothing", "copied": "people.db-shm"}


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m,nr_inodes=64", "findry", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a file system isn't permitted.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def make_read_only(disk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)


def use_up_space(disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(2**22))


def use_up_inodes(disk):
    with suppress(OSError):
        for number in range(64):
            (disk / str(number)).touch()


def place(index, folder, state):
    """Copy an index, in which Ada's feedback is only in the journal unless it was closed."""
    index.feedback("ada", ["a"], "like")
    if state == "closed":
        index.close()
    subprocess.run(["cp", "-r", index.path, folder], check=True)  # a read here would drop locks
    for file in folder.glob(STATES[state]):
        file.unlink()
    assert (folder / "people.db-wal").exists() == (state != "closed")
    return folder


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("spoil", [make_read_only, use_up_space, use_up_inodes])
def test_a_healthy_index_passes_and_is_copied_whole(make, disk, tmp_path, state, spoil):
    folder = place(make("solar"), disk / "index", state)
    (disk / ".index-judgments.csv").write_text("query,id,grade\nsolar,a,2\n")
    spoil(disk)
    index = findry.open(folder)
    index.check()
    assert index.backup(tmp_path / "copy")
    (copy := findry.open(tmp_path / "copy")).check()
    assert copy.people.marks("ada") == {"a": {"like"}}
    index.backup(tmp_path / "again")  # so reading the journal didn't lose it
    assert findry.open(tmp_path / "again").people.marks("ada") == {"a": {"like"}}


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("spoil", [make_read_only, use_up_space, lambda disk: None])
def test_real_damage_is_still_found(make, disk, tmp_path, state, spoil):
    folder = place(make("solar"), disk / "index", state)
    with (folder / "people.db").open("r+b") as file:
        file.seek(-4096, os.SEEK_END)
        file.write(b"\xff" * 4096)
    spoil(disk)
    index = findry.open(folder)
    for call in (index.check, lambda: index.backup(tmp_path / "copy")):
        with pytest.raises(findry.DamagedIndexError, match=r"people\.db"):
            call()
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("state", STATES)
def test_a_healthy_index_passes_where_no_file_may_grow(make, tmp_path, state):
    folder = place(make("solar"), tmp_path / "index", state)
    limited = ["sh", "-c", 'ulimit -f 0 && exec "$@"', "sh"]
    said = subprocess.run([*limited, *FINDRY, "check", "--index", folder], capture_output=True)
    assert said.stdout.startswith(b"OK"), said.stderr
    assert findry.open(folder).people.marks("ada") == {"a": {"like"}}


def test_an_emptied_file_is_damage(make):
    (index := make("solar")).feedback("ada", ["a"])
    index.close()
    (index.path / "people.db").write_bytes(b"")
    with pytest.raises(findry.DamagedIndexError, match=r"people\.db"):
        findry.open(index.path).check()


def test_a_copy_to_a_full_disk_leaves_nothing(make, disk):
    index = make(os.urandom(2**21).hex())
    for command in ("backup", "export"):
        said = subprocess.run(
            [*FINDRY, command, disk / "copy", "--index", index.path], capture_output=True
        )
        assert (b"Free some space" in said.stderr, list(disk.iterdir())) == (True, [])
