"""Bytes as text. webencodings reads a declared label, and chardet judges the rest."""

import io
import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import IO

import webencodings

from findry.errors import SourceError

_BLOCK = 2**17


def text_of(data: bytes, label: str | None = None) -> str:
    """The text, with each line ending as a newline."""
    if (encoding := webencodings.lookup(label or "")) and encoding.name != "replacement":
        text: str = webencodings.decode(data, encoding)[0]
    else:
        text = data.decode(_detect(data), "replace")
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


def text_stream(open_bytes: Callable[[], IO[bytes]], label: str | None = None) -> IO[str]:
    """The text of a file of any size, in the encoding of its first block that isn't ASCII."""
    if encoding := webencodings.lookup(label or ""):
        name = "utf-8-sig" if encoding.name == "utf-8" else encoding.codec_info.name
        return io.TextIOWrapper(open_bytes(), name)
    with open_bytes() as stream:
        first, blocks = stream.read(_BLOCK), iter(partial(stream.read, _BLOCK), b"")
        telling = next((block for block in chain([first], blocks) if not block.isascii()), first)
        name = _detect(telling + stream.readline(_BLOCK))
    return io.TextIOWrapper(open_bytes(), name)


def _detect(data: bytes) -> str:
    import chardet

    data = data.replace(b"\x1b[", b"[")  # a terminal's colour codes, which chardet calls binary
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)
    if found["encoding"] is None:
        raise SourceError("it is not text.")
    return found["encoding"]
