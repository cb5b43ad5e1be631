"""The documents themselves: one run of bytes, cut into zstd blocks of a fixed size."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import zstandard

from findry.backends.segment.array_file import ArrayFile
from findry.support.arrays import Array, offsets_of

# Reading a document unpacks a whole block, which at this size takes about 20 microseconds.
_BLOCK = 16_384
_BATCH = 256 * _BLOCK


class _OwnToThread(threading.local):
    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_OWN = _OwnToThread()


class DocStoreBuilder:
    """Builds a segment's stored documents. It compresses on a second thread, a batch at a time."""

    def __init__(self) -> None:
        self.size = self._handed_on = 0
        self._sizes: list[int] = []
        self._pending: list[bytes] = []
        self._packed = bytearray()
        self._block_sizes: list[int] = []
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._pool = ThreadPoolExecutor(1, "findry")
        self._running: Future[None] | None = None

    def extend(self, documents: list[bytes]) -> None:
        self._sizes += map(len, documents)
        self._pending.append(b"".join(documents))
        self.size += len(self._pending[-1])
        if self.size - self._handed_on >= _BATCH:
            data = memoryview(b"".join(self._pending))
            whole = len(data) - len(data) % _BLOCK
            self._pending, self._handed_on = [bytes(data[whole:])], self._handed_on + whole
            self._wait()
            self._running = self._pool.submit(self._compress, data[:whole])

    def arrays(self) -> dict[str, Array]:
        self._pool.shutdown()
        self._wait()
        if rest := b"".join(self._pending):
            self._compress(memoryview(rest))
        return {
            "store": np.frombuffer(self._packed, np.uint8),
            "store_blocks": offsets_of(self._block_sizes),
            "store_documents": offsets_of(self._sizes),
        }

    def _wait(self) -> None:
        if self._running:
            self._running.result()

    def _compress(self, data: memoryview) -> None:
        blocks: list[Any] = [data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK)]
        frames: Any
        # This gives up the GIL once for all the blocks. A build on the system's zstd lacks it.
        if "multi_compress_to_buffer" in zstandard.backend_features:
            frames = self._compressor.multi_compress_to_buffer(blocks)
        else:
            frames = list(map(self._compressor.compress, blocks))
        for number in range(len(blocks)):
            self._packed += frames[number]
            self._block_sizes.append(len(frames[number]))


class DocStore:
    def __init__(self, file: ArrayFile, doc_count: int) -> None:
        self._file = file
        self._data = file.array("store", np.uint8, verify=False).data  # zstd checks each block
        self._blocks = file.array("store_blocks", np.uint32)
        self._offsets = file.array("store_documents", np.uint32, doc_count + 1)
        self._latest = -1, b""

    def read(self, doc: int) -> bytes:
        """A document's stored bytes. The next in order mostly shares the work on its block."""
        start, end, parts = self._offsets.item(doc), self._offsets.item(doc + 1), []
        for number in range(start // _BLOCK, (end - 1) // _BLOCK + 1):
            if (latest := self._latest)[0] != number:
                latest = self._latest = number, self._unpack(number)
            parts.append(latest[1][max(start - number * _BLOCK, 0) : end - number * _BLOCK])
        return b"".join(parts)

    def _unpack(self, number: int) -> bytes:
        try:
            data = self._data[self._blocks.item(number) : self._blocks.item(number + 1)]
            frame = zstandard.get_frame_parameters(data)
            if frame.content_size > _BLOCK or not frame.has_checksum:
                raise ValueError(number)
            return _OWN.decompressor.decompress(data)
        except (zstandard.ZstdError, ValueError, IndexError) as error:
            raise self._file.damaged("a block of its documents is corrupt") from error
