"""The documents themselves: one run of bytes, cut into zstd blocks of a fixed size."""

import threading
from collections.abc import Iterable, Iterator

import numpy as np
import zstandard

from findry.arrays import Array, offsets_of
from findry.backends.local.array_file import ArrayFile

# Reading a document unpacks a whole block, which at this size takes about 20 microseconds.
_BLOCK = 16_384


class _OwnToThread(threading.local):
    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_OWN = _OwnToThread()


class StoreBuilder:
    def __init__(self) -> None:
        self.size = 0
        self._sizes: list[int] = []
        self._pending = b""
        self._blocks: list[bytes] = []
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)

    def extend(self, documents: list[bytes]) -> None:
        self._sizes += map(len, documents)
        data = memoryview(b"".join([self._pending, *documents]))
        self.size += len(data) - len(self._pending)
        whole = len(data) - len(data) % _BLOCK
        for start in range(0, whole, _BLOCK):
            self._compress(data[start : start + _BLOCK])
        self._pending = bytes(data[whole:])

    def arrays(self) -> dict[str, Array]:
        if self._pending:
            self._compress(self._pending)
        return {
            "store": np.frombuffer(b"".join(self._blocks), np.uint8),
            "store_blocks": offsets_of([len(block) for block in self._blocks]),
            "store_documents": offsets_of(self._sizes),
        }

    def _compress(self, data: bytes | memoryview) -> None:
        self._blocks.append(self._compressor.compress(data))


class Store:
    def __init__(self, file: ArrayFile, doc_count: int) -> None:
        self._file = file
        self._data = file.array("store", np.uint8, verify=False).data  # zstd checks each block
        self._blocks = file.array("store_blocks", np.uint32)
        self._offsets = file.array("store_documents", np.uint32, doc_count + 1)

    def read(self, docs: Iterable[int]) -> Iterator[bytes]:
        """Documents in rising order share the work on their blocks."""
        current, block = -1, b""
        for doc in docs:
            start, end = self._offsets[doc : doc + 2].tolist()
            parts = []
            for number in range(start // _BLOCK, (end - 1) // _BLOCK + 1):
                if number != current:
                    current, block = number, self._unpack(number)
                parts.append(block[max(start - number * _BLOCK, 0) : end - number * _BLOCK])
            yield b"".join(parts)

    def _unpack(self, number: int) -> bytes:
        try:
            start, end = self._blocks[number : number + 2].tolist()
            frame = zstandard.get_frame_parameters(self._data[start:end])
            if frame.content_size > _BLOCK or not frame.has_checksum:
                raise ValueError(number)
            return _OWN.decompressor.decompress(self._data[start:end])
        except (zstandard.ZstdError, ValueError) as error:
            raise self._file.damaged("a block of its documents is corrupt") from error
