"""The locks of an index. The operating system holds each, so it dies with its process."""

import fcntl
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from findry.errors import LockedError
from findry.support.cpu import forks_held_back
from findry.support.disk.permissions import create_file

WRITE_LOCK, SYNC_LOCK = "write.lock", "sync.lock"
_NOTE_BYTES = 256
_descriptors: set[int] = set()  # of the locks that this process holds or waits for


@contextmanager
def held(folder: Path, name: str, wait: float) -> Iterator[None]:
    """Hold a lock, or give up once a single holder has kept it for `wait` seconds."""
    process = os.getpid()
    with forks_held_back():
        _descriptors.add(descriptor := _open(folder / name))
    try:
        _acquire(descriptor, folder, wait)
        with suppress(OSError):  # a full disk mustn't stop the delete that would make room
            os.pwrite(descriptor, _note().encode()[:_NOTE_BYTES].ljust(_NOTE_BYTES), 0)
        yield
    finally:
        if os.getpid() == process:
            with forks_held_back():
                _descriptors.remove(descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_UN)  # a new child may not have closed it yet
                os.close(descriptor)


def _close_inherited() -> None:
    """Close a forked child's share of each lock, which would outlive a parent that was killed."""
    while _descriptors:
        os.close(_descriptors.pop())


os.register_at_fork(after_in_child=_close_inherited)


def _open(path: Path) -> int:
    try:
        return create_file(path, os.O_RDWR)
    except FileExistsError:
        return os.open(path, os.O_RDWR | os.O_NOFOLLOW)


def _acquire(descriptor: int, folder: Path, wait: float) -> None:
    holder, deadline, pause = None, 0.0, 0.0005
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        note = os.pread(descriptor, _NOTE_BYTES, 0).decode(errors="replace").strip()
        if note != holder:
            holder, deadline = note, time.monotonic() + wait
        if time.monotonic() >= deadline:
            raise LockedError(
                f"{folder} is being written by {holder or 'another process'}. "
                f"Waited {wait:g} s; try again when it has finished."
            )
        time.sleep(pause)
        pause = min(2 * pause, 0.02)


def _note() -> str:
    program = Path(sys.argv[0]).name if sys.argv and sys.argv[0] else "python"
    return (
        f"process {os.getpid()} ({program:.60}, {threading.current_thread().name:.40}) "
        f"on {os.uname().nodename:.60} since {datetime.now():%Y-%m-%d %H:%M:%S.%f}"
    )
