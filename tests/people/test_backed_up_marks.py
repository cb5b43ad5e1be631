"""A backup carries the operator's marks, and its folder still shows no query."""

import shutil

import pytest

import findry
from findry.cli import main
from findry.people.judgments import default_judgments_file, restored_judgments_file

MARKS = "query,id,grade,note\r\nhippopotamus,a,2,café\r\n".encode("cp1252")


@pytest.fixture
def index(make):
    index = make("solar")
    default_judgments_file(index.path).write_bytes(MARKS)
    return index


def backup(index, target, capsys):
    """What the command says that it copied, and that it didn't."""
    assert main(["backup", str(target), "--index", str(index.path)]) == 0
    return capsys.readouterr().out.split("Not copied")


@pytest.mark.parametrize("has_people", [True, False])
def test_marks_travel_sealed_inside_the_folder(index, folder, tmp_path, capsys, has_people):
    if has_people:
        index.feedback("ada", ["a"])
    copied, left_out = backup(index, folder / "copy", capsys)
    assert "operator's marks" in copied and "Signing in" in left_out
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not any(b"hippopotamus" in file.read_bytes() for file in files)
    findry.open(folder / "copy").backup(folder / "second")
    moved = shutil.move(folder / "second", tmp_path / "restored")
    for place in (folder / "copy", moved):
        file = restored_judgments_file(place)
        assert (file.read_bytes(), file.stat().st_mode & 0o777) == (MARKS, 0o600)


def test_restoring_keeps_a_file_of_marks_that_is_there(index, folder):
    index.backup(folder / "copy")
    folder.write(".copy-judgments.csv", "later marks")
    assert restored_judgments_file(folder / "copy").read_text() == "later marks"


def test_with_a_wrong_secret_the_rest_is_copied(index, folder, capsys, monkeypatch):
    index.feedback("ada", ["a"], "like")
    with monkeypatch.context() as patch:
        patch.setenv("FINDRY_SECRET", "another secret")
        copied, left_out = backup(index, folder / "copy", capsys)
    assert "marks" not in copied and str(default_judgments_file(index.path)) in left_out
    assert findry.open(folder / "copy").people.marks("ada") == {"a": {"like"}}
    assert not restored_judgments_file(folder / "copy").exists()
