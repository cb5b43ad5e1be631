"""The program of a `ChildProcess`. It extracts each item that it is sent."""

import os
import resource
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from findry.errors import FindryError
from findry.ingest.extraction.step import run_extractor
from findry.ingest.extractors.extractor import Extractor
from findry.ingest.item import Item
from findry.ingest.unpacking import UnpackingBudget

_MAX_MEMORY = 6 * 2**30


def main() -> None:
    connection = Connection(0)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError):
        while True:
            _answer(connection, *connection.recv())


def _answer(
    connection: Connection, extractor: Extractor, item: Item, packed_size: int, folder: str
) -> None:
    """Send each output, and then None or the error that ended them."""
    budget = UnpackingBudget(packed_size)
    try:
        for output in run_extractor(extractor, item):
            if isinstance(output, Item):
                output = budget.admit(output, 1).saved_in(folder)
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
