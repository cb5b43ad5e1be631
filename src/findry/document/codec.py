"""Documents as the JSON bytes that an index stores."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from findry.errors import DocumentError
from findry.support.json_bytes import load_json

MAX_BYTES = 128 * 2**20


def decode(stored: bytes) -> dict[str, Any]:
    """The document that a record's `stored` bytes stand for."""
    document: dict[str, Any] = load_json(stored)
    return document


def plain(value: Any) -> Any:
    """The JSON counterpart of a date, a mapping or a NumPy value."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise DocumentError(f"a {type(value).__name__} isn't JSON. Convert it to a string or a list.")
