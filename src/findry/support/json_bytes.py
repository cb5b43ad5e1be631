"""JSON as bytes: by orjson, or by Python's own encoder for the few values that orjson refuses."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

_MARK = b" "  # before Python's JSON, so that Python reads it back: orjson makes floats of big ints
_dumps = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))


def dump_json(
    value: Any,
    default: Callable[[Any], Any] | None = None,
    is_huge: bool = False,
    errors: str = "replace",
) -> bytes:
    """A value as JSON. `default` converts other types, and `errors` says what to do with half of a
    character.

    A huge value skips orjson, which reserves many times its size and crashes if it can't have that.
    """
    if not is_huge:
        try:
            return orjson.dumps(value, default)
        except TypeError:  # an integer past 64 bits, or half of a character
            pass
    text = _dumps(value, default=default)
    if "NaN" in text:  # which JSON lacks, and orjson writes as null
        text = _dumps(json.loads(text, parse_constant=lambda name: None))
    return _MARK + text.encode(errors=errors)


def load_json(data: bytes) -> Any:
    """The value that `dump_json` was given."""
    return json.loads(data) if data[:1] == _MARK else orjson.loads(data)
