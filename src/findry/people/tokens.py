"""Sessions and invitations: values that run out, and that only their random token can open."""

import secrets
import sqlite3
import time
from typing import Any

from findry.people.database import Database
from findry.people.sealing import opened, sealed

_HOUR = 3600


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, kind: str, person: bytes | None, contents: Any, seconds: float) -> str:
        token, ends = secrets.token_hex(24), time.time() + seconds
        ticket, key = self._keys(kind, token)
        # The time in the clear is only for sweeping up, and is rounded to say less about anyone.
        row = ticket, person, int(ends // _HOUR + 1) * _HOUR, sealed(key, ticket, [ends, contents])
        with self._database.writing() as connection:
            connection.execute("DELETE FROM tickets WHERE expires < ?", (time.time(),))
            connection.execute("INSERT INTO tickets VALUES (?, ?, ?, ?)", row)
        return token

    def read(self, kind: str, token: str) -> Any:
        ticket, key = self._keys(kind, token)
        for (data,) in self._database.read("SELECT contents FROM tickets WHERE ticket = ?", ticket):
            ends, contents = opened(key, ticket, data)
            return contents if time.time() < ends else None
        return None

    def redeem(self, connection: sqlite3.Connection, kind: str, token: str) -> Any:
        contents = self.read(kind, token)
        connection.execute("DELETE FROM tickets WHERE ticket = ?", self._keys(kind, token)[:1])
        return contents

    def revoke(self, connection: sqlite3.Connection, person: bytes) -> None:
        connection.execute("DELETE FROM tickets WHERE person = ?", (person,))

    def _keys(self, kind: str, token: str) -> tuple[bytes, bytes]:
        keys, subject = self._database.keys, token.strip().encode(errors="replace")
        return keys.derived(kind, subject), keys.derived(f"{kind} key", subject)
