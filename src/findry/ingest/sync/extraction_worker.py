"""The process that `pool` starts. It answers each file that it is sent, until its input closes."""

import os
import pickle
import resource
import sys
import threading
import time
from contextlib import suppress

from findry.ingest.sync.extraction import read_whole

_MAX_MEMORY = 6 * 2**30


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for an answer
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError):
        while True:
            pickle.dump(read_whole(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
