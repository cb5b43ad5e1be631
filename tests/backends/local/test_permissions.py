"""An index, its backups and its exports are their owner's alone, until the owner shares them."""

import os
import shutil
import stat

import pytest
from samples import DATA

import findry
from findry.cli import main
from findry.ranking.saved_pipeline import SavedPipeline

PRIVATE = {"drwx------", "-rw-------"}
WRITES = {
    "documents": lambda index: index.add([{"id": "new", "text": "wind"}]),
    "people": lambda index: index.people.edit("ada", paused=True),
    "pipeline": lambda index: SavedPipeline(index.path).save(index.pipeline, None),
}


@pytest.fixture(params=[0o000, 0o022, 0o077])
def umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


def tree(folder):
    return [folder, *folder.rglob("*")]


def modes(folder):
    return {stat.filemode(path.stat().st_mode) for path in tree(folder)}


def set_modes(folder, mode):
    for path in tree(folder):
        path.chmod(mode if path.is_dir() else mode & 0o666)


def write_everything(index):
    for write in WRITES.values():
        write(index)


def test_every_file_of_an_index_a_backup_and_an_export_is_private(umask, make, tmp_path):
    index = make("solar", "tide", settings="")  # in a folder that was already there
    write_everything(index)
    index.delete(["a"])
    assert {"people.db-wal", "write.lock"} <= {path.name for path in index.path.iterdir()}
    (tmp_path / "empty").mkdir()
    for name in ("copy", "empty"):
        index.backup(tmp_path / name)
    for folder in (index.path, tmp_path / "copy", tmp_path / "empty"):
        assert modes(folder) == PRIVATE
    for file in (tmp_path / "all.jsonl", tmp_path / "all.jsonl.gz"):
        assert main(["export", str(file), "--index", str(index.path)]) == 0
        assert modes(file) == {"-rw-------"}


@pytest.mark.parametrize("write", WRITES)
def test_an_index_that_is_open_to_everyone_becomes_private_at_its_next_write(write, tmp_path):
    folder = shutil.copytree(DATA / "format-1", tmp_path / "old")
    (outside := tmp_path / "outside").write_text("")
    findry.open(folder)
    set_modes(tmp_path, 0o755)
    index = findry.open(folder)
    index.check()
    assert modes(folder) == {"drwxr-xr-x", "-rw-r--r--"}
    (link := folder / "link").symlink_to(outside)
    WRITES[write](index)
    link.unlink()
    assert (modes(folder), modes(outside)) == (PRIVATE, {"-rw-r--r--"})


@pytest.mark.parametrize(
    ("mode", "expected"),
    [(0o750, {"drwxr-x---", "-rw-r-----"}), (0o770, {"drwxrwx---", "-rw-rw----"})],
)
def test_an_index_that_was_opened_to_a_group_stays_so(umask, make, tmp_path, mode, expected):
    index = make("solar")
    set_modes(index.path, mode)
    write_everything(index)
    index.compact()
    index.backup(tmp_path / "copy")
    assert (modes(index.path), modes(tmp_path / "copy")) == (expected, PRIVATE)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")
def test_a_write_by_root_leaves_the_files_to_the_owner_of_the_index(make):
    index = make("solar")
    for path in tree(index.path):
        os.chown(path, 1234, 5678)
    write_everything(index)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in tree(index.path)} == {(1234, 5678)}
