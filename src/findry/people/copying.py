"""Checking and copying people.db, which need neither the secret nor a disk that can be written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from findry.errors import DamagedIndexError, LockedError, StorageError
from findry.people import FILE_NAME
from findry.people.database import connect, database_errors
from findry.support.cpu import forks_held_back
from findry.support.disk.permissions import new_file

_WAIT = 10.0


def check_database(folder: Path) -> None:
    with _checked(folder / FILE_NAME):
        pass


def copy_database(folder: Path, target_folder: Path) -> None:
    """Write a consistent copy, with whatever is still in the journal, as one file."""
    target = target_folder / FILE_NAME
    new_file(target).close()
    with _checked(folder / FILE_NAME) as source:
        try:
            with closing(connect(target, _WAIT)) as copy:
                source.backup(copy)
        except sqlite3.Error as error:
            raise StorageError(
                f"Can't copy {folder / FILE_NAME}: {error}. Check the backup's disk."
            ) from error


@contextmanager
def _checked(path: Path) -> Iterator[sqlite3.Connection]:
    with forks_held_back(), database_errors(path), _reading(path) as connection:
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedIndexError(path, verdict)
        connection.execute("SELECT salt FROM state").fetchall()  # SQLite passes an emptied file
        yield connection


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the database beside any writers, or alone where the disk lets nobody write."""
    try:
        with database_errors(path):
            connection = connect(path, _WAIT)
    except StorageError:
        before = _stamps(path)
        with closing(_connect_alone(path)) as connection:
            try:
                yield connection
            finally:  # what was read while it changed shows neither health nor damage
                if _stamps(path) != before:
                    raise LockedError(f"{path} changed while it was being read. Try again.")
    else:
        with closing(connection):
            yield connection


def _connect_alone(path: Path) -> sqlite3.Connection:
    """Connect without making the file through which SQLite's processes share a journal."""
    journal = _journal_of(path)
    if not journal.exists() or not journal.stat().st_size:
        return connect(path, _WAIT, "immutable=1")  # which would pass over a journal
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        return connect(path, _WAIT, is_exclusive=True)
    # An exclusive lock takes the right to write, so this one is only pretended.
    return connect(path, _WAIT, "mode=ro&vfs=unix-none", is_exclusive=True)


def _journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def _stamps(path: Path) -> list[tuple[int, int]]:
    statuses = [file.stat() for file in (path, _journal_of(path)) if file.exists()]
    return [(status.st_size, status.st_mtime_ns) for status in statuses if status.st_size]
