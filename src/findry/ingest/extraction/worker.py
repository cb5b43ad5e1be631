"""The program of a `ChildProcess`. It runs each job that it is sent."""

import os
import resource
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection

from findry.errors import FindryError

_MAX_MEMORY = 6 * 2**30


def main() -> None:
    connection = Connection(0)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError):
        while True:
            _answer(connection, connection.recv())


def _answer(connection: Connection, job: Callable[[], Iterable[object]]) -> None:
    """Send each output, and then None or the error that ended them."""
    try:
        for output in job():
            connection.send(output)
    except FindryError as error:
        connection.send(error)
    else:
        connection.send(None)


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
