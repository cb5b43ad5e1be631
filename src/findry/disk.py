"""Writing so that a crash or a power cut can't undo it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from findry.errors import StorageError


def write_durably(path: Path, data: bytes | memoryview) -> None:
    path.unlink(missing_ok=True)  # in a stranger's index it could be a link to any other file
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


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
