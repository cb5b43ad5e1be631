"""Documents as the JSON bytes that an index stores."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from findry.errors import DocumentError, LimitError
from findry.support.json_bytes import dump_json, load_json

MAX_BYTES = 128 * 2**20
_HUGE_CHARACTERS = 4 * 2**20
_TOO_LARGE = f"the document is over {MAX_BYTES >> 20} MiB. Split it into parts."


def decode(stored: bytes) -> dict[str, Any]:
    """The document that a record's `stored` bytes stand for."""
    document: dict[str, Any] = load_json(stored)
    return document


def encode(document: dict[str, Any]) -> bytes:
    size = 0
    for value in document.values():
        size += len(value) if type(value) is str else _characters_in(value, MAX_BYTES)
    if size > MAX_BYTES:
        raise LimitError(_TOO_LARGE)
    try:
        stored = dump_json(document, plain, size >= _HUGE_CHARACTERS, "strict")
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise DocumentError(f"{half} is half of a character. Repair the text.") from None
    except ValueError as error:
        raise DocumentError(f"the document isn't JSON: {error}") from None
    if len(stored) > MAX_BYTES:
        raise LimitError(_TOO_LARGE)
    return stored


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
