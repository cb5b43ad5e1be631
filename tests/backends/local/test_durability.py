"""Killed writers, full disks, second writers and busy readers."""

import errno
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import findry

# Each write replaces the same 20 documents and adds one more, so any mix of two writes shows.
WRITER = """
import findry, sys
index = findry.open(sys.argv[1])
for version in range(len(index) - 19, int(sys.argv[2])):
    documents = [{"id": str(n), "text": "shared", "version": version} for n in range(20)]
    index.add([*documents, {"id": f"extra{version}", "text": "extra"}])
    print(version, flush=True)
"""

# Dies just before its nth call that changes the disk.
DYING_WRITER = (
    """
import os, signal, sys
calls = int(sys.argv[3])
def dying(real):
    def call(*arguments, **options):
        global calls
        if (calls := calls - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments, **options)
    return call
os.fsync, os.replace, os.unlink = map(dying, (os.fsync, os.replace, os.unlink))
"""
    + WRITER
)


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def version_of(index):
    """The one version that all the documents are in."""
    results = index.search("shared OR extra", 10_000)
    (version,) = {hit.document["version"] for hit in results if "version" in hit.document}
    assert len(results) == results.total == 20 + version
    return version


def unlisted_files(index):
    return {path.name for path in (index.path / "data").iterdir()} - set(
        index._backend.latest().files
    )


@pytest.fixture
def index(make):
    return make(*({"id": str(n), "text": "shared v0", "version": 0} for n in range(20)))


def test_a_writer_killed_at_a_random_moment_loses_nothing_that_it_acknowledged(index):
    rng = random.Random(0)
    for _ in range(12):
        with start(WRITER, index.path, 10_000) as writer:
            first = writer.stdout.readline()
            time.sleep(rng.random() * 0.05)
            writer.send_signal(signal.SIGKILL)
            acknowledged = int([first, *writer.stdout][-1])
        with findry.open(index.path) as reopened:
            assert version_of(reopened) in (acknowledged, acknowledged + 1)
            reopened.check()
    index.delete([])
    assert not unlisted_files(index)


def test_a_writer_killed_at_each_step_of_a_commit_and_a_merge_leaves_a_whole_write(index):
    outcomes = set()
    for calls in range(40):
        before = version_of(index)
        with start(DYING_WRITER, index.path, before + 2, calls) as writer:
            acknowledged = writer.stdout.read()
        outcomes.add((version_of(index) - before, bool(acknowledged)))
        index.check()
        if acknowledged:
            break
    assert outcomes == {(0, False), (1, False), (1, True)}


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failure_at_each_step_leaves_a_whole_write_and_no_litter(index, monkeypatch, call):
    real, failures = getattr(os, call), 0
    for allowed in range(12):
        remaining = iter(range(allowed))

        def failing(*arguments, remaining=remaining):
            if next(remaining, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments)

        version = version_of(index) + 1
        documents = [{"id": str(n), "text": "shared", "version": version} for n in range(20)]
        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            try:
                index.add([*documents, {"id": f"extra{version}", "text": "extra"}])
                assert version_of(index) == version
            except findry.StorageError as error:
                assert "No space left on device. Free some space" in str(error)
                failures += 1
        assert version_of(findry.open(index.path)) in (version - 1, version)
        assert not unlisted_files(index)
    assert 0 < failures < 12


def test_a_write_that_the_system_cuts_short_changes_nothing(index):
    script = """
import findry, os, resource, sys
index = findry.open(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    index.add({"id": str(n), "text": os.urandom(500).hex()} for n in range(200))
except findry.StorageError as error:
    print(error)
"""
    with start(script, index.path) as writer:
        assert "Free some space" in writer.stdout.read()
    assert version_of(index) == 0
    assert not unlisted_files(index)


def test_a_second_writer_waits_and_then_says_who_holds_the_lock(index):
    script = """
import findry, sys, time
def documents():
    print(flush=True)
    time.sleep(60)
    yield
findry.open(sys.argv[1]).add(documents())
"""
    with start(script, index.path) as holder:
        holder.stdout.readline()
        with pytest.raises(findry.LockedError, match=f"process {holder.pid} "):
            findry.open(index.path, wait=0.2).delete(["0"])
        assert version_of(index) == 0  # readers don't wait
        threading.Timer(0.2, holder.kill).start()
        assert findry.open(index.path).delete(["0"]) == 1


def test_readers_and_backups_see_only_whole_writes_while_another_process_writes(index, tmp_path):
    with start(WRITER, index.path, 120) as writer:

        def read(reader):
            seen = []
            while writer.poll() is None:
                seen.append(version_of(reader()))
            return seen

        def backup():
            index.backup(copy := tmp_path / os.urandom(4).hex())
            return findry.open(copy)

        with ThreadPoolExecutor() as pool:
            histories = list(
                pool.map(
                    read, [lambda: index, lambda: index, lambda: findry.open(index.path), backup]
                )
            )
    assert all(seen == sorted(seen) and len(set(seen)) > 2 for seen in histories)
    assert version_of(index) == 119


def test_threads_may_write_through_one_index(make, no_fsync):
    index = make()

    def add_and_see(number):
        index.add([{"id": number, "text": f"x{number}"}])
        return index.search(f"x{number}").ids

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_see, range(60))) == [[str(number)] for number in range(60)]


def test_results_outlive_merges_and_the_index(make):
    index = make("solar panels")
    results = index.search("solar")
    index.add([{"id": "a", "text": "wind"}])
    index.compact()
    index.close()
    assert (results.total, results[0].snippet.text) == (1, "solar panels")
    with pytest.raises(findry.UsageError, match="closed"):
        index.search("solar")


def test_compacting_leaves_no_trace_of_a_deleted_document(make):
    index = make("zebrafish", *["other"] * 9)
    index.delete(["a"])

    def traces():
        return sum(b"zebrafish" in path.read_bytes() for path in Path(index.path, "data").iterdir())

    assert traces() == 1
    index.compact()
    assert (traces(), len(index)) == (0, 9)


def test_an_interrupted_create_can_be_run_again(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            findry.create(tmp_path / "new")
    assert len(findry.create(tmp_path / "new")) == 0
