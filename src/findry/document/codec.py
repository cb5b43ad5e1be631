"""Documents as the JSON bytes that an index stores."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

import orjson

from findry.errors import DocumentError, LimitError

MAX_BYTES = 128 * 2**20
# orjson reserves many times a text's size, and crashes if it can't have that.
_MAX_QUICK_SIZE = 4 * 2**20
_TOO_LARGE = f"the document is over {MAX_BYTES >> 20} MiB. Split it into parts."


def decode(stored: bytes) -> dict[str, Any]:
    """The document that a record's `stored` bytes stand for."""
    document: dict[str, Any] = json.loads(stored) if stored[:1] == b" " else orjson.loads(stored)
    return document


def encode(document: dict[str, Any]) -> bytes:
    size = 0
    for value in document.values():
        size += len(value) if type(value) is str else _characters_in(value, MAX_BYTES)
    if size > MAX_BYTES:
        raise LimitError(_TOO_LARGE)
    try:
        stored = orjson.dumps(document, plain) if size < _MAX_QUICK_SIZE else _exact(document)
    except TypeError:  # an integer past 64 bits, which orjson would also read back as a float
        stored = _exact(document)
    if len(stored) > MAX_BYTES:
        raise LimitError(_TOO_LARGE)
    return stored


def _exact(document: dict[str, Any]) -> bytes:
    """Python's own JSON, after a space that tells `decode` to use Python's parser too."""
    try:
        text = json.dumps(document, ensure_ascii=False, separators=(",", ":"), default=plain)
        return b" " + text.encode()
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise DocumentError(f"{half} is half of a character. Repair the text.") from None
    except ValueError as error:
        raise DocumentError(f"the document isn't JSON: {error}") from None


def _characters_in(value: object, limit: int) -> int:
    """The length of all the strings in a value, counted until it passes a limit."""
    if isinstance(value, str):
        return len(value)
    size = 0
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            if (size := size + _characters_in(item, limit - size)) > limit:
                break
    return size


def plain(value: Any) -> Any:
    """The JSON counterpart of a date, a mapping or a NumPy value."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise DocumentError(f"a {type(value).__name__} isn't JSON. Convert it to a string or a list.")
