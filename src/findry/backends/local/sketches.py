"""Approximate nearest neighbours, by the side of random hyperplanes that each vector is on.

Two vectors differ in a share of those bits that grows with their angle (Charikar 2002). So a scan
of 64 bytes for each row finds a shortlist, whose cosines are then worked out. Unlike a graph, that
takes little time to build, and is as good under any filter.
"""

from typing import NamedTuple

import numpy as np

from findry.backends._cosines import fewest_differences
from findry.backends.similarity import unit
from findry.support.arrays import Array, Bytes, Integers, Mask

BITS = 512

_SAMPLE, _BATCH = 2000, 4096  # rows


class Sketches(NamedTuple):
    """The hyperplanes, which pass through the middle of the rows, and each row's bits."""

    planes: Array  # a column for each
    offsets: Array
    bits: Bytes

    @staticmethod
    def of(rows: Array) -> "Sketches":
        generator, width = np.random.default_rng(0), rows.shape[1]
        size = min(width, BITS)
        # Planes at right angles repeat less of each other than independent ones do.
        blocks = [
            np.linalg.qr(generator.normal(size=(width, size)))[0] for _ in range(0, BITS, size)
        ]
        planes = np.hstack(blocks)[:, :BITS].astype(np.float32)
        sample = unit(rows[:: len(rows) // _SAMPLE + 1])
        middle = sample.sum(axis=0) / max(np.count_nonzero(sample.any(axis=1)), 1)
        empty = Sketches(planes, (middle @ planes).astype(np.float32), np.empty(0, np.uint8))
        batches = np.split(rows, range(_BATCH, len(rows), _BATCH))
        return empty._replace(bits=np.concatenate(list(map(empty._bits_of, batches))))

    def belong_to(self, rows: Array) -> bool:
        """Whether these could be the sketches of some rows."""
        shapes = [(rows.shape[-1], BITS), (BITS,), (len(rows), BITS // 8)]
        return [(array.shape, array.dtype.char) for array in self] == list(
            zip(shapes, "ffB", strict=True)
        )

    def nearest(self, vector: Array, allowed: Mask, count: int) -> Integers:
        """So many of the allowed rows that seem nearest to a vector, in their own order."""
        return fewest_differences(
            self.bits, self._bits_of(vector[None])[0], allowed.view(np.uint8), count
        )

    def _bits_of(self, vectors: Array) -> Bytes:
        floats = vectors.astype(np.float32)
        floats /= np.maximum(np.sqrt(np.einsum("ij,ij->i", floats, floats)), 1e-30)[:, None]
        return np.packbits(floats @ self.planes > self.offsets, axis=1)
