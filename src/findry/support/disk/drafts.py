"""Making a file or a folder that appears whole under its name, or not at all."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from findry.support.disk import sync_folder
from findry.support.disk.permissions import make_private_folder

_PREFIX, _RANDOM_BYTES = ".findry-draft-", 8


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Yield a private path to make `target` at, and rename it if the block ends well.

    The path is in a hidden folder, which holds a lock for as long as its process lives. So the
    next draft beside it can tell one that was killed from one that is still being written.
    """
    _remove_abandoned(target.parent)
    with ExitStack() as stack:
        while True:
            folder = target.with_name(_PREFIX + os.urandom(_RANDOM_BYTES).hex())
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            make_private_folder(folder)
            # Until it is locked, another process can take it for abandoned.
            with suppress(BlockingIOError, FileNotFoundError):
                stack.enter_context(_locked(folder))
                break
        yield (draft := folder / "draft")
        draft.replace(target)
        sync_folder(target.parent)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(_PREFIX + "[0-9a-f]" * 2 * _RANDOM_BYTES):
        with suppress(OSError):
            if not folder.is_symlink():
                with _locked(folder):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(path := folder / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        path.stat()  # the last holder may have removed it
        yield
    finally:
        os.close(descriptor)
