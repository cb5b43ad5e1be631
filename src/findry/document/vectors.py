"""A document's own vector, stored in the fewest bytes that give back the very same numbers."""

from binascii import a2b_base64, b2a_base64
from typing import Any

import numpy as np
import orjson

from findry.errors import DocumentError
from findry.support.arrays import Array

MAX_DIMENSIONS = 8192

# Single-precision numbers that were given as their shortest decimals, as JSON has them.
_DECIMALS = b"dec"
_KINDS = {(kind, size): f"<{kind}{size}".encode() for kind in "fiu" for size in (1, 2, 4, 8)}
_TYPES = {kind: np.dtype(kind.decode()) for kind in _KINDS.values() if kind != b"<f1"}
_TYPES[_DECIMALS] = _TYPES[b"<f4"]


def checked_vector(value: object, dimensions: int = 0) -> Array:
    """A list or an array of finite numbers, of some length if that is known."""
    try:
        vector = np.asarray(value)
    except (ValueError, TypeError):
        vector = np.empty(0)
    if vector.ndim != 1 or vector.dtype.kind not in "fiu" or not 0 < len(vector) <= MAX_DIMENSIONS:
        raise DocumentError(f"is not a list of 1 to {MAX_DIMENSIONS:,} numbers: {value!r:.60}.")
    if dimensions and len(vector) != dimensions:
        raise DocumentError(f"has {len(vector):,} numbers, but the index's have {dimensions:,}.")
    if not np.isfinite(vector).all():
        raise DocumentError("holds NaN or infinity.")
    return vector


def packed(vector: Array) -> bytes:
    """A vector in ASCII: its type in three characters, and then its bytes in Base64."""
    kind = b""
    if vector.dtype.kind != "f":
        ends = (np.min_scalar_type(end) for end in (vector.min(), vector.max()))
        vector = vector.astype(min(np.result_type(*ends), vector.dtype, key=_size))
    elif vector.itemsize > 4:
        with np.errstate(over="ignore"):
            vector, single, half = (vector.astype(size) for size in ("f8", "f4", "f2"))
        if np.array_equal(single, vector):
            vector = half if np.array_equal(half, vector) else single
        elif _decimals(single) == vector.tolist():
            vector, kind = single, _DECIMALS
    kind = kind or _KINDS[vector.dtype.kind, vector.itemsize]
    return kind + b2a_base64(vector.astype(_TYPES[kind], copy=False).tobytes(), newline=False)


def unpacked(text: bytes) -> Array:
    return np.frombuffer(a2b_base64(text[3:]), _TYPES[text[:3]])


def as_given(text: bytes) -> list[Any]:
    return _decimals(unpacked(text)) if text.startswith(_DECIMALS) else unpacked(text).tolist()


def _decimals(single: Array) -> list[Any]:
    numbers: list[Any] = orjson.loads(orjson.dumps(single, option=orjson.OPT_SERIALIZE_NUMPY))
    return numbers


def _size(kind: np.dtype[Any]) -> tuple[bool, int]:
    return kind.kind == "f", kind.itemsize
