"""Indexes that Findry 0.1 wrote. A released format's fixtures are never rebuilt."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from samples import DATA

import findry
from findry.backends.local.manifest import FORMAT

PASSWORD = "correct horse"


@pytest.fixture
def team(tmp_path, monkeypatch):
    """A folder with `files`, their `index`, and in `expected` what Findry 0.1 said of it."""
    monkeypatch.setenv("FINDRY_SECRET", "the-secret-of-the-format-1-team-fixture")
    return shutil.copytree(DATA / "format-1-team", tmp_path / "team")


def assert_whole(index, expected):
    index.check()
    documents = sorted(index, key=lambda document: document["id"])
    for document, earlier in zip(documents, expected["documents"], strict=True):
        assert document.items() >= earlier.items()
    assert {id: index.labels(id) for id in expected["labels"]} == expected["labels"]
    for pipeline, ids in expected["rankings"].items():
        assert index.search("solar power", 5, pipeline=pipeline).ids == ids
    assert index.search("vehicle maintenance").ids == ["guides/garage.txt"]
    assert index.view().search("merger", pipeline="default").ids == []
    for name, history in expected["histories"].items():
        assert index.people.export(index.people.accounts.sign_in(name, PASSWORD)) == history
    ada = index.people.accounts.sign_in("ada", PASSWORD)
    assert index.view(ada.groups).search("merger").ids == ["minutes.md"]


def test_documents_open_whole(tmp_path):
    index = findry.open(shutil.copytree(DATA / "format-1", tmp_path / "copy"))
    index.check()
    expected = map(json.loads, (DATA / "format-1.jsonl").read_text("utf-8").splitlines())
    assert sorted(index, key=lambda document: document["id"]) == list(expected)
    assert index.search('"solar panels"')[0].snippet.section.heading == "Roofs"
    assert index.search("haus", filter="year:>2020").ids == ["2"]
    assert index.view().search("salaries").ids == []
    assert index.view(["board"]).search("salary").ids == ["3"]
    index.add([{"id": "new", "text": "solar"}])
    assert sorted(index.search("solar").ids) == ["1", "new"]


def test_sources_models_accounts_and_histories_open_whole_and_go_on_syncing(team):
    index, files = findry.open(team / "index"), team / "files"
    expected = json.loads((team / "expected.json").read_text())
    assert_whole(index, expected)
    assert index.sources() == [files, files / "board"]
    assert index.original("guides/solar.md") == files / "guides/solar.md"

    for source in index.sources():
        assert not index.sync(source).failed
    assert json.loads((team / "index/manifest.json").read_text())["format"] == FORMAT
    assert_whole(findry.open(team / "index"), expected)
    assert index.search("guides ext:txt").ids == ["guides/garage.txt"]

    (files / "guides/wind.md").unlink()
    (files / "guides/tide.md").write_text("# Tides\n\nThe moon lifts the sea.")
    (files / "drafts/more.md").write_text("Another heliostat.")
    report = index.sync(files)
    assert (report.added, report.updated, report.removed, report.unchanged) == (1, 0, 1, 4)
    assert index.view().search("ocean").ids == ["guides/tide.md"]
    assert index.search("heliostat", pipeline="default").ids == []


def test_training_moves_old_embeddings_to_passages_sized_in_tokens(team):
    index = findry.open(team / "index")
    assert "revision" not in index.info()["models"]["semantic"]
    index.train("semantic")
    assert index.info()["models"]["semantic"]["revision"]
    assert index.search("vehicle maintenance").ids == ["guides/garage.txt"]


def test_opening_analyses_again_and_says_how_far_it_is(tmp_path):
    steps = []
    folder = shutil.copytree(DATA / "format-1", tmp_path / "copy")
    findry.open(folder, progress=lambda *step: steps.append(step))
    findry.open(folder, progress=lambda *step: steps.append(None))
    assert steps == [("Analysing again", 0, len(findry.open(folder)))]


@pytest.mark.parametrize("step", [1, 3, 5, 6])
def test_a_kill_during_the_migration_loses_nothing(team, step):
    script = """
import itertools, os, signal, sys, findry
flush, count = os.fsync, itertools.count(1)
def dying(file):
    os.kill(os.getpid(), signal.SIGKILL) if next(count) == int(sys.argv[2]) else flush(file)
os.fsync = dying
findry.open(sys.argv[1])
"""
    killed = subprocess.run([sys.executable, "-c", script, team / "index", str(step)])
    assert killed.returncode == -signal.SIGKILL
    assert_whole(findry.open(team / "index"), json.loads((team / "expected.json").read_text()))


def test_an_index_on_a_read_only_disk_is_searched_as_it_is(tmp_path, monkeypatch):
    folder, real_open = shutil.copytree(DATA / "format-1", tmp_path / "copy"), os.open

    def read_only(path, flags, *rest, **options):
        if flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
        return real_open(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", read_only)
    (hit,) = findry.open(folder).search('"solar panels"')
    assert hit.snippet.highlights
    assert json.loads((folder / "manifest.json").read_text())["format"] == 1
