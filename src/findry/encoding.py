"""Documents as the JSON bytes that an index stores."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

import orjson

from findry.errors import DocumentError, LimitError

MOST_BYTES = 128 * 2**20


def decode(stored: bytes) -> dict[str, Any]:
    """The document that a record's `stored` bytes stand for."""
    document: dict[str, Any] = json.loads(stored) if stored[:1] == b" " else orjson.loads(stored)
    return document


def encode(document: dict[str, Any]) -> bytes:
    try:
        stored = orjson.dumps(document, plain)
    except TypeError:
        # orjson can't write integers past 64 bits, and would read them back as floats. The
        # leading space tells `decode` to use the exact parser.
        try:
            stored = b" " + json.dumps(document, ensure_ascii=False, default=plain).encode()
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise DocumentError(f"{half} is half of a character. Repair the text.") from None
        except ValueError as error:
            raise DocumentError(f"the document isn't JSON: {error}") from None
    if len(stored) > MOST_BYTES:
        raise LimitError(f"the document is over {MOST_BYTES >> 20} MiB. Split it into parts.")
    return stored


def plain(value: Any) -> Any:
    """The JSON counterpart of a date, a mapping or a NumPy value."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise DocumentError(f"a {type(value).__name__} isn't JSON. Convert it to a string or a list.")
