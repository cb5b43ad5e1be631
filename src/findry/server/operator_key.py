"""The key that lets someone write documents and see the operator's page, and its sessions."""

import hmac
import os
import secrets
import time

from findry.api.index import Index
from findry.errors import UsageError

MIN_KEY_LENGTH = 16
OPERATOR_SESSION_SECONDS = 12 * 3600


def given_key() -> str | None:
    key = os.environ.get("FINDRY_KEY", "").strip()
    if key and len(key) < MIN_KEY_LENGTH:
        raise UsageError(f"FINDRY_KEY needs at least {MIN_KEY_LENGTH} characters.")
    return key or None


def operator_key(index: Index) -> str:
    """`FINDRY_KEY`, or else one that derives from the secret, so that none has to be stored."""
    return given_key() or index.people.derived_key("operator").hex()[:40]


def is_key(index: Index, text: str) -> bool:
    return _has_key(index) and same(text.strip(), operator_key(index))


class OperatorSessions:
    """The browsers that have entered the key. They are held in memory, so a restart ends them."""

    def __init__(self) -> None:
        self._ends: dict[str, float] = {}

    def open(self) -> str:
        """Start a session, and return the token that the browser keeps in place of the key."""
        for token in list(self._ends):
            if token not in self:
                self.close(token)
        token = secrets.token_hex(24)
        self._ends[token] = time.time() + OPERATOR_SESSION_SECONDS
        return token

    def close(self, token: str) -> None:
        self._ends.pop(token, None)

    def __contains__(self, token: str) -> bool:
        return self._ends.get(token, 0) > time.time()


def same(first: str, second: str) -> bool:
    """Whether two secrets are equal, in a time that doesn't tell how much of a guess was right."""
    return hmac.compare_digest(first.encode(errors="replace"), second.encode(errors="replace"))


def _has_key(index: Index) -> bool:
    """A stranger's guess shouldn't make the secret."""
    return index.has_people or given_key() is not None
