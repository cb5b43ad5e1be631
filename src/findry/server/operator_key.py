"""The key that lets someone write documents and see the operator's page."""

import hmac
import os
import time

from findry.errors import UsageError
from findry.index import Index

SHORTEST_KEY = 16
PASS_SECONDS = 12 * 3600


def given_key() -> str | None:
    key = os.environ.get("FINDRY_KEY", "").strip()
    if key and len(key) < SHORTEST_KEY:
        raise UsageError(f"FINDRY_KEY needs at least {SHORTEST_KEY} characters.")
    return key or None


def operator_key(index: Index) -> str:
    """`FINDRY_KEY`, or else one that derives from the secret, so that none has to be stored."""
    return given_key() or index.people.derived_key("operator").hex()[:40]


def is_key(index: Index, text: str) -> bool:
    return _has_key(index) and same(text.strip(), operator_key(index))


def new_pass(index: Index) -> str:
    """What a browser keeps in place of the key. It runs out, and so does it with a new key."""
    return _pass_until(index, int(time.time()) + PASS_SECONDS)


def is_pass(index: Index, text: str) -> bool:
    ends = text.partition(".")[0]
    if not (ends.isdecimal() and len(ends) < 12 and int(ends) > time.time() and _has_key(index)):
        return False
    return same(text, _pass_until(index, int(ends)))


def same(first: str, second: str) -> bool:
    """In a time that doesn't tell how much of a guess was right."""
    return hmac.compare_digest(first.encode(errors="replace"), second.encode(errors="replace"))


def _has_key(index: Index) -> bool:
    """A stranger's guess shouldn't make the secret."""
    return index.has_people or given_key() is not None


def _pass_until(index: Index, ends: int) -> str:
    return f"{ends}.{hmac.digest(operator_key(index).encode(), b'%d' % ends, 'sha256').hex()}"
