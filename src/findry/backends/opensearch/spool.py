"""A write's changes, in a temporary file until it commits, so that bad input changes nothing."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from findry.errors import StorageError


class Change(NamedTuple):
    id: str
    origin: bytes | None = None
    stored: bytes | None = None  # None to delete it


class Spool:
    """The changes that wait for a commit. The last change to an id is the only one kept."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # which SQLite deletes when it is closed
        self._database.execute("CREATE TABLE changes (id TEXT UNIQUE, origin BLOB, stored BLOB)")
        self._database.execute("CREATE INDEX by_origin ON changes (origin)")

    def put(self, changes: Iterable[Change]) -> int:
        try:
            return self._database.executemany(
                "REPLACE INTO changes VALUES (?, ?, ?)", changes
            ).rowcount
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"Can't hold the write in TMPDIR: {error}. Nothing was added."
            ) from None

    def get(self, id: str) -> Change | None:
        row = self._database.execute("SELECT * FROM changes WHERE id = ?", (id,)).fetchone()
        return row and Change(*row)

    def ids_from(self, origin: bytes) -> list[str]:
        return [
            id
            for (id,) in self._database.execute(
                "SELECT id FROM changes WHERE origin = ?", (origin,)
            )
        ]

    def changes(self, are_deletions: bool) -> Iterator[Change]:
        statement = "SELECT * FROM changes WHERE (stored IS NULL) = ? ORDER BY rowid"
        return map(Change._make, self._database.execute(statement, (are_deletions,)))

    def close(self) -> None:
        self._database.close()
