"""A backup or an export appears whole or not at all, however its process ends."""

import gzip
import signal
import subprocess
import sys

import pytest

import findry
from findry.cli import main

# Stops half way, until its standard input is closed.
PAUSING = """
import os, sys
import findry
from findry.cli import main

def pause():
    print(flush=True)
    sys.stdin.read()

def documents(index, real=findry.Index.__iter__):
    for document in real(index):
        yield document
        pause()

def replace(*paths, real=os.replace):
    pause()
    real(*paths)

findry.Index.__iter__, os.replace = documents, replace
sys.exit(main(sys.argv[1:]))
"""
each_command = pytest.mark.parametrize(
    ("command", "name"), [("backup", "copy"), ("export", "all.jsonl"), ("export", "all.jsonl.gz")]
)


@pytest.fixture
def index(make):
    return make("solar " * 5000, "wind")


def half_way(command, target, index, prefix=()):
    process = subprocess.Popen(
        [*prefix, sys.executable, "-c", PAUSING, command, target, "--index", index.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # in a run under nohup too
    )
    assert process.stdout.readline() == b"\n"
    return process


def count_documents(path):
    if path.is_dir():
        return len(findry.open(path))
    data = path.read_bytes()
    return len((gzip.decompress(data) if path.suffix == ".gz" else data).splitlines())


@each_command
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_copy_leaves_nothing(index, folder, command, name, number):
    with half_way(command, folder / name, index) as process:
        process.send_signal(number)
        assert process.wait() == -number
    assert list(folder.iterdir()) == []


@each_command
def test_the_next_copy_clears_up_after_a_killed_one(index, folder, command, name):
    with half_way(command, folder / name, index) as process:
        process.kill()
    (draft,) = folder.iterdir()
    assert (draft.name[0], draft.stat().st_mode & 0o777) == (".", 0o700)
    assert main([command, str(later := folder / f"later-{name}"), "--index", str(index.path)]) == 0
    assert (list(folder.iterdir()), count_documents(later)) == ([later], 2)


@each_command
def test_a_copy_outlasts_another_beside_it_and_a_hangup_under_nohup(index, folder, command, name):
    with half_way(command, folder / name, index, ["nohup"]) as process:
        process.send_signal(signal.SIGHUP)
        index.backup(folder / "other")
        process.communicate()
    assert {path.name: count_documents(path) for path in folder.iterdir()} == {name: 2, "other": 2}


def test_an_export_keeps_a_file_that_took_its_name_meanwhile(index, folder):
    with half_way("export", folder / "all.jsonl", index) as process:
        file = folder.write("all.jsonl", "mine")
        process.communicate()
    assert (process.returncode, list(folder.iterdir()), file.read_text()) == (1, [file], "mine")
