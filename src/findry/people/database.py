"""The SQLite file. Nothing goes into it but pseudonyms, sealed values and counters."""

import hmac
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from findry.errors import DamagedIndexError, FindryError, LockedError, SecretError, StorageError
from findry.people import FILE_NAME
from findry.people.sealing import SALT_BYTES, Keys
from findry.people.secret import read_secret, secret_place

_TABLES = """
CREATE TABLE state (salt BLOB, proof BLOB, revision INTEGER, withdrawals INTEGER);
CREATE TABLE profiles (person BLOB PRIMARY KEY, key BLOB, revision INTEGER, profile BLOB);
CREATE INDEX changes ON profiles (revision);
CREATE TABLE searches (person BLOB PRIMARY KEY, searches BLOB);
CREATE TABLE accounts (person BLOB PRIMARY KEY, account BLOB);
CREATE TABLE tickets (ticket BLOB PRIMARY KEY, person BLOB, expires INTEGER, contents BLOB);
PRAGMA user_version = 1;
"""


class Database:
    """Threads may share it. Reading has a connection of its own, so it never waits for the disk."""

    def __init__(self, folder: Path, wait: float) -> None:
        self.path = folder / FILE_NAME
        self._wait = wait
        secret = read_secret(folder, may_create=not self.path.exists())
        with self._errors():
            if not self.path.exists():
                self._create(secret)
            self._connect()
        (salt, proof), *_ = self.read("SELECT salt, proof FROM state") or [(None, None)]
        if not type(salt) is type(proof) is bytes or len(salt) != SALT_BYTES:
            raise DamagedIndexError(self.path, "its salt is missing")
        self.keys = Keys(secret, salt)
        if not hmac.compare_digest(proof, self.keys.derived("proof")):
            raise SecretError(
                f"The secret in {secret_place()} is not the one that sealed {self.path}. Restore "
                "that one. Nothing was changed, and searching without a user still works."
            )

    def read(self, statement: str, *values: object) -> list[Any]:
        try:
            if self._process != os.getpid():
                self._connect()
            with self._reading:
                return self._reader.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    @contextmanager
    def writing(self, is_durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction. Unless `is_durable`, a power cut may undo it, though a crash won't."""
        with self._errors():
            if self._process != os.getpid():
                self._connect()
            with self._writing, self._writer as connection:
                connection.execute(f"PRAGMA synchronous = {'FULL' if is_durable else 'NORMAL'}")
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def scrub(self) -> None:
        """Freed pages are zeroed as they go. This empties the journal, which has old copies."""
        deadline = time.monotonic() + self._wait
        with self._errors(), self._writing:
            while self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise LockedError(
                        f"Another process is holding {self.path}'s journal. Try again."
                    )
                time.sleep(0.01)

    def close(self) -> None:
        with self._reading, self._writing:
            self._reader.close()
            self._writer.close()

    def _create(self, secret: bytes) -> None:
        """Under another name first, so that no process ever sees half a file."""
        draft, salt = self.path.with_name(f".{os.urandom(8).hex()}.db"), os.urandom(SALT_BYTES)
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                connection.executescript(f"BEGIN; {_TABLES}")
                proof = Keys(secret, salt).derived("proof")
                connection.execute("INSERT INTO state VALUES (?, ?, 0, 0)", (salt, proof))
                connection.executescript("PRAGMA journal_mode = WAL")
            os.link(draft, self.path)
        except FileExistsError:
            pass
        finally:
            draft.unlink(missing_ok=True)

    def _connect(self) -> None:
        """Again after a fork, across which SQLite's connections mustn't be used."""
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._reader, self._writer = (connect(self.path, self._wait) for _ in range(2))
        self._process = os.getpid()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> FindryError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            return LockedError(f"Another process is writing {self.path}. Try again.")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            return DamagedIndexError(self.path, str(error))
        return StorageError(f"Can't use {self.path}: {error}. Check its disk and permissions.")


def connect(path: Path, wait: float) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=rw", wait, isolation_level=None, check_same_thread=False, uri=True
    )
    connection.executescript(
        "PRAGMA trusted_schema = OFF; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
    )
    return connection


def copy_database(folder: Path, target: Path) -> None:
    """A consistent copy, for which no secret is needed."""
    try:
        with (
            closing(connect(folder / FILE_NAME, 10)) as source,
            closing(sqlite3.connect(target / FILE_NAME)) as copy,
        ):
            source.backup(copy)
    except sqlite3.Error as error:
        raise StorageError(f"Can't copy {folder / FILE_NAME}: {error}.") from error


def check_database(folder: Path) -> None:
    try:
        with closing(connect(folder / FILE_NAME, 10)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise DamagedIndexError(folder / FILE_NAME, verdict)
