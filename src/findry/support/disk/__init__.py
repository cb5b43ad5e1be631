"""Writing so that a crash or a power cut can't undo it."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from findry.errors import StorageError
from findry.support.disk.permissions import new_file

_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL)


def write_durably(path: Path, data: bytes | memoryview) -> None:
    path.unlink(missing_ok=True)  # in a stranger's index it could be a link to any other file
    with new_file(path) as file:
        file.write(data)
        sync_file(file)


def sync_file(file: IO[bytes]) -> None:
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """Flush a file or folder to the disk.

    On macOS, fsync leaves the data in the drive's cache, and only F_FULLFSYNC empties that.
    """
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # as it is on network shares
                raise
    os.fsync(descriptor)


@contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    """Report a refusal by the operating system as Findry's own error."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space" if is_full else "Check the folder and its permissions"
        cause = error.strerror or error
        raise StorageError(f"Can't use {folder}: {cause}. {remedy}, then try again.") from error
