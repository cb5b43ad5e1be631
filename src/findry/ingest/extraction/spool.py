"""Holds a file's entries between reading and writing: in memory at first, and then on disk."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from findry.support.disk import storage_errors

MAX_MEMORY_BYTES = 8 * 2**20


class Spool:
    """A list of byte strings. Its file has no name, so not even a kill leaves it behind."""

    def __init__(self, folder: Path) -> None:
        self.size = 0  # in bytes
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._chunks: list[bytes | tuple[int, int]] = []  # the bytes, or their size and offset

    @property
    def is_large(self) -> bool:
        return self.size > MAX_MEMORY_BYTES

    def append(self, data: bytes) -> int:
        """Add a byte string, and return the number by which to `read` it."""
        self.size += len(data)
        if self.is_large:
            with storage_errors(self._folder):
                self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
                self._chunks.append((len(data), self._file.tell()))
                self._file.write(data)
                self._file.flush()
        else:
            self._chunks.append(data)
        return len(self._chunks) - 1

    def read(self, number: int) -> bytes:
        if isinstance(chunk := self._chunks[number], bytes):
            return chunk
        assert self._file is not None
        with storage_errors(self._folder):
            return os.pread(self._file.fileno(), *chunk)

    def close(self) -> None:
        self._chunks.clear()
        if self._file:
            self._file.close()

    __del__ = close
