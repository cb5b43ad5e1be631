"""Documents as the JSON bytes that an index stores."""

import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from numbers import Number
from typing import Any

from findry.document.vectors import as_given, packed, unpacked
from findry.errors import DocumentError
from findry.support.arrays import Array
from findry.support.json_bytes import load_json

MAX_BYTES = 128 * 2**20

_HAS_VECTOR = b"#"


def vector_line(field: str, vector: Array) -> bytes:
    """The line before the JSON of a document that has a vector, where that field is null."""
    return b"%b%b %b\n" % (_HAS_VECTOR, packed(vector), field.encode())


def vector_in(stored: bytes) -> Array | None:
    """A stored document's vector, without reading the rest."""
    return unpacked(stored[1 : stored.index(b" ")]) if stored.startswith(_HAS_VECTOR) else None


def decode(stored: bytes) -> dict[str, Any]:
    """The document that a record's `stored` bytes stand for."""
    line, body = stored.split(b"\n", 1) if stored.startswith(_HAS_VECTOR) else (b"", stored)
    document: dict[str, Any] = load_json(body)
    if line:
        vector, _, field = line[1:].partition(b" ")
        try:
            document[field.decode()] = as_given(vector)
        except (KeyError, TypeError) as error:
            raise ValueError("its vector is malformed") from error
    return document


def is_missing(value: Any) -> bool:
    """Whether a value is None, or a data frame's stand-in for it: NaN, NaT or NA."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NaTType", "NAType")


def plain(value: Any) -> Any:
    """The JSON counterpart of a value from Python's own library, NumPy or pandas."""
    from uuid import UUID

    if is_missing(value):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        kind = getattr(getattr(value, "dtype", None), "kind", "")
        # A time in nanoseconds would become a bare integer.
        return (value.astype(f"{kind}8[us]") if kind in ("M", "m") else value).tolist()
    if isinstance(value, Number) and hasattr(value, "as_integer_ratio"):
        return _number(value)
    raise DocumentError(f"a {type(value).__name__} isn't JSON. Convert it to a string or a list.")


def _number(exact: Any) -> int | float | None:
    """A `Decimal` or a `Fraction` as an integer if it is one, or else as the nearest float."""
    if not math.isfinite(number := float(exact)):
        return None if math.isnan(number) else number
    return int(exact) if exact == int(exact) else number
