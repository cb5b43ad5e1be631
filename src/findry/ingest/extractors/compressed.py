"""Gzip, bzip2 and xz, around any other format."""

import bz2
import gzip
import io
import lzma
from typing import IO, Any

from findry.ingest.extractors.extractor import Wrapper
from findry.ingest.item import Item
from findry.ingest.unpacking import check_expansion

_OPENERS: dict[str, Any] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_TAR_EXTENSIONS = {"tgz": "gz", "tbz2": "bz2", "txz": "xz"}


class Compressed(Wrapper):
    name = "gzip"
    extensions = (*_OPENERS, *_TAR_EXTENSIONS)
    media_types = ("application/gzip",)

    def unwrap(self, item: Item) -> Item:
        name = item.name.rpartition(".")[0] if item.extension in self.extensions else item.name
        name += ".tar" * (item.extension in _TAR_EXTENSIONS)
        opener = _OPENERS.get(_TAR_EXTENSIONS.get(item.extension, item.extension), gzip.open)
        return item.unwrapped(name, lambda: io.BufferedReader(_Unpacking(item.open(), opener)))


class _Unpacking(io.RawIOBase):
    """Refuses a bomb as soon as the ratio shows, and closes the packed stream with itself."""

    def __init__(self, packed: IO[bytes], opener: Any) -> None:
        self._packed = packed
        self._unpacked: IO[bytes] = opener(packed)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._packed.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._unpacked.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._unpacked.read(len(buffer))
        check_expansion(self._unpacked.tell(), self._packed.tell())
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._unpacked.close()
        self._packed.close()
        super().close()
