"""A process that has used an index may fork, and both may go on using it."""

import subprocess
import sys

import findry

PRELUDE = """
import os, signal, sys, threading
import findry
index = findry.open(sys.argv[1])
signal.alarm(60)
"""


def run(script, index):
    command = [sys.executable, "-c", PRELUDE + script, index.path]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.split()


def test_a_child_registers_after_its_parent_has_closed(make):
    script = """
index.people.accounts.add("ada", "correct horse")
ready, closed = os.pipe(), os.pipe()
if not os.fork():
    index.people.accounts.add("bob", "correct horse")
    os.write(ready[1], b".")
    os.read(closed[0], 1)
    index.people.accounts.register("cy", "correct horse")
    os._exit(0)
os.read(ready[0], 1)
index.close()
os.write(closed[1], b".")
os.wait()
"""
    run(script, index := make("solar"))
    assert [account.name for account in index.people.accounts.all()] == ["ada", "bob", "cy"]
    index.check()


def test_a_fork_amid_other_threads_leaves_no_lock_held(make):
    script = """
def work(user):
    while True:
        index.feedback(user, ["a"], "click", "solar")
        index.search("solar", user=user)
index.search("solar", user="ada")
index.feedback("ada", ["a"])
for user in ("ada", "bob"):
    threading.Thread(target=work, args=[user], daemon=True).start()
for number in range(15):
    if not os.fork():
        signal.alarm(30)
        index.feedback("child", ["a"], "click", str(number))
        os._exit(index.search("solar", user="child").total - 1)
    if os.wait()[1]:
        break
os._exit(0)
"""
    run(script, index := make("solar"))
    queries = [mark["query"] for mark in index.people.export("child")["feedback"]]
    assert queries == list(map(str, range(15)))
    index.check()


def test_a_child_does_not_keep_the_write_lock_of_a_killed_parent(make):
    script = """
def documents():
    if not os.fork():
        print(findry.open(index.path, wait=5).delete(["a"]), flush=True)
        os._exit(0)
    os.kill(os.getpid(), signal.SIGKILL)
    yield
index.add(documents())
"""
    assert run(script, make("solar")) == ["1"]


def test_a_child_that_exits_leaves_its_parents_write_alone(make):
    script = """
def fork():
    if not os.fork():
        sys.exit()
    os.wait()
    try:
        findry.open(index.path, wait=0).delete(["a"])
    except findry.LockedError:
        print("locked", flush=True)
with index._writer() as writer:
    writer.add([writer.parser.record({"id": "b", "text": "wind"})])
    fork()
    writer.commit()
"""
    assert run(script, index := make("solar")) == ["locked"]
    assert findry.open(index.path).search("wind").ids == ["b"]
