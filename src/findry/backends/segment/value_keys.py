"""Field values as byte strings that sort as the values do.

A key is the field's name, a zero byte, a letter for the type, and the value. So one sorted table
serves every field and type, and each filter is a range of it.
"""

import struct
from datetime import UTC, datetime, timedelta

import numpy as np

from findry.analysis.dates import certain_date
from findry.analysis.normalization import fold_accents, normalize
from findry.analysis.scalars import number_in, period_in
from findry.document.model import Value
from findry.query.fields import Kind
from findry.query.tree import Equals, Range
from findry.support.arrays import Bytes, Floats

# In the order in which a field of mixed types sorts.
TYPES = {Kind.NUMBER: b"n", Kind.DATE: b"d", Kind.BOOLEAN: b"b", Kind.STRING: b"s"}
PRIVATE = b"\xff"  # starts no UTF-8, so no document's field can be taken for one of the index's own
AFTER = b"\xff"  # sorts after whatever may follow a prefix

_GIVEN, _READ_FROM_TEXT = b"\x00", b"\x01"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX = 2**1023


def field_prefix(field: str) -> bytes:
    return _utf8(field) + b"\0"


def private_key(name: str, value: str = "") -> bytes:
    return PRIVATE + field_prefix(name) + _utf8(value)


def private_value(key: bytes) -> str:
    return key.partition(b"\0")[2].decode(errors="surrogatepass")


def keys_of(field: str, value: Value) -> list[bytes]:
    """The keys under which a value is indexed.

    A string that reads as a number or a date gets that key too, for ranges and sorting.
    """
    prefix = field_prefix(field)
    if isinstance(value, bool):
        return [prefix + (b"b\1" if value else b"b\0")]
    if not isinstance(value, str):
        return [prefix + _ordered(value) + _GIVEN]
    keys = [prefix + _string(value)]
    if value[0] in "-0123456789" or field == "date":
        number, period = number_in(value), period_in(value)
        if field == "date" and not period:
            period = period_in(certain_date(value) or "")
        if number is not None:
            keys.append(prefix + _ordered(number) + _READ_FROM_TEXT)
        if period and (number is None or field == "date"):
            keys.append(prefix + _ordered(period[0]) + _READ_FROM_TEXT)
    return keys


def value_of(key: bytes) -> Value | None:
    """The value behind a key, or None if the key is only another reading of a string."""
    typed = key[key.index(b"\0") + 1 :]
    kind, payload = typed[:1], typed[1:]
    if kind == b"s":
        loose, _, written = payload.partition(b"\0")
        return (written or loose).decode(errors="replace")
    if kind == b"b":
        return payload == b"\1"
    if payload[-1:] == _READ_FROM_TEXT:
        return None
    nearest = float(nearest_floats(np.frombuffer(payload[:8], np.uint8))[0])
    if not nearest.is_integer():
        return nearest
    size = payload[8] - 128
    return int(nearest) + int.from_bytes(payload[9:-1]) - (256**-size if size < 0 else 0)


def nearest_floats(heads: Bytes) -> Floats:
    """The numbers that the first eight bytes of some keys' values stand for."""
    bits = heads.reshape(-1).view(">u8").astype(np.uint64)
    return np.where(bits >> 63, bits ^ np.uint64(1 << 63), ~bits).view(np.float64)


def key_range(test: Equals | Range) -> tuple[bytes, bytes]:
    """The first key that passes a test, and the first after it that doesn't."""
    prefix = field_prefix(test.field)
    if isinstance(test, Equals):
        if isinstance(test.value, bool):
            key = keys_of(test.field, test.value)[0]
        elif isinstance(test.value, str) and not test.loose:
            key = prefix + _string(test.value)
        else:
            return key_range(Range(test.field, test.value, test.value))
        return key, key + b"\0"
    low, high = (None if end is None else _ordered(end) for end in (test.low, test.high))
    kind = (low or high or b"")[:1]
    first = kind if low is None else low + (b"" if test.includes_low else AFTER)
    end = kind + AFTER * 9 if high is None else high + (AFTER if test.includes_high else b"")
    return prefix + first, prefix + end


def keys_between(low: bytes, high: bytes) -> list[bytes] | None:
    """The keys that a `key_range` can hold if it is that of one exact value, or else None."""
    if high == low + b"\0":
        return [low]
    is_number = low.partition(b"\0")[2][:1] == TYPES[Kind.NUMBER]
    return [low + _GIVEN, low + _READ_FROM_TEXT] if is_number and high == low + AFTER else None


def _string(value: str) -> bytes:
    loose, written = _ordered(value), _utf8(value)
    return loose if loose[1:-1] == written else loose + written


def _ordered(value: str | float | datetime) -> bytes:
    if isinstance(value, str):
        return b"s" + _utf8(fold_accents(normalize(value)).replace("\0", "\1")) + b"\0"
    if isinstance(value, datetime):
        return b"d" + _ordered((value - _EPOCH) // timedelta(microseconds=1))[1:]
    # The nearest float, then what an integer has beyond it, so that 2**53 + 1 stays exact.
    value = max(-_MAX, min(value, _MAX)) if isinstance(value, int) else value
    nearest = float(value) + 0.0
    bits = int.from_bytes(struct.pack(">d", nearest))
    head = b"n" + (bits ^ (2**64 - 1 if bits >> 63 else 1 << 63)).to_bytes(8)
    rest: int = value - int(nearest) if isinstance(value, int) else 0
    size: int = (abs(rest).bit_length() + 7) // 8
    return (
        head
        + bytes([128 + (size if rest > 0 else -size)])
        + (rest % (1 << 8 * size)).to_bytes(size)
    )


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
