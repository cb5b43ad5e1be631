"""The limits on how much a file may unpack to, and on how deep its items may nest."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

from findry.errors import LimitError
from findry.ingest.item import Item

MAX_DEPTH = 8
MAX_MEMBERS = 50_000
_MAX_MEMBER_BYTES = 2**30  # in all, or else twice the size of the file
# Real text packs about 4 to 1, and repetitive logs up to about 100 to 1.
_MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 32 * 2**20
_BYTES_PER_ITEM = 1024  # what an item costs even if it is empty


class UnpackingError(LimitError):
    """A file unpacks to too much, or too deep. That fails all of it, not just one item."""


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, _MAX_EXPANSION * packed):
        raise UnpackingError(
            f"it unpacks to over {_MAX_EXPANSION} times its size. If that is right, unpack it."
        )


def check_members(count: int, size: int, packed: int) -> None:
    """Refuse an archive by the number and the size of its members."""
    check_expansion(size, packed)
    if size > max(_MAX_MEMBER_BYTES, 2 * packed):
        raise UnpackingError(f"it unpacks to over {_MAX_MEMBER_BYTES >> 30} GiB. Unpack it.")
    if count > MAX_MEMBERS:
        raise UnpackingError(f"it holds over {MAX_MEMBERS:,} files. Unpack it.")


class UnpackingBudget:
    """One allowance for all the items inside a file, at any depth."""

    def __init__(self, packed_size: int) -> None:
        self.packed_size = packed_size
        self._spent = self._member_bytes = 0

    def admit(self, item: Item, depth: int) -> Item:
        """The same item, whose bytes count against the allowance as they are first read."""
        if depth > MAX_DEPTH:
            raise UnpackingError(f"it holds files nested more than {MAX_DEPTH} deep.")
        self._spend(_BYTES_PER_ITEM + (item.size or 0))
        if item.size is not None:
            self._member_bytes += item.size
            check_members(1, self._member_bytes, self.packed_size)
            return item
        furthest = 0

        def reach(position: int) -> None:
            nonlocal furthest
            self._spend(max(position - furthest, 0))
            furthest = max(furthest, position)

        return replace(item, opener=lambda: io.BufferedReader(_Metered(item.open(), reach), 2**16))

    def _spend(self, size: int) -> None:
        self._spent += size
        check_expansion(self._spent, self.packed_size)


class _Metered(io.RawIOBase):
    """A stream that reports how far it has been read."""

    def __init__(self, stream: IO[bytes], reach: Callable[[int], None]) -> None:
        self._stream = stream
        self._reach = reach
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._stream.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = self._stream.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        self._reach(self._position)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()
