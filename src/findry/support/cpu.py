"""Threads and processes: how many are worth running, and a lock that survives a fork."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module
from weakref import WeakSet


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ForkSafeLock:
    """A lock that no other thread holds at a fork, since the child could never get it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        _thread.guard.acquire()
        try:
            self._lock.acquire()
        except BaseException:
            _thread.guard.release()
            raise

    def __exit__(self, *exception: object) -> None:
        self._lock.release()
        _thread.guard.release()


def forks_held_back() -> AbstractContextManager[object]:
    """A block that another thread's fork waits for. Any number of threads may be in one."""
    return _thread.guard


def before_fork(prepare: Callable[[], None]) -> None:
    """Have a function called before each fork, once no other thread holds it back."""
    _preparations.append(prepare)


# Each thread has a guard of its own, and a fork takes them all. So threads don't wait for each
# other, and the order in which they nest their locks doesn't matter to a fork.
_guards: "WeakSet[threading.RLock]" = WeakSet()
_guards_lock = threading.RLock()
_preparations: list[Callable[[], None]] = []


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.guard = threading.RLock()
        self.forking = ExitStack()
        with _guards_lock:
            _guards.add(self.guard)


_thread = _ThreadState()


def _begin_fork() -> None:
    # NumPy imports this on first use, and a child could never finish another thread's import.
    import_module("numpy.ma")
    _thread.forking.enter_context(_guards_lock)
    for guard in list(_guards):
        _thread.forking.enter_context(guard)
    for prepare in _preparations:
        prepare()


def _end_fork() -> None:
    _thread.forking.close()


os.register_at_fork(before=_begin_fork, after_in_parent=_end_fork, after_in_child=_end_fork)
