"""Names for the NumPy arrays that the parts of Findry hand to each other."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]
Counts: TypeAlias = NDArray[np.uint32]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]


def offsets_of(sizes: Array | list[int]) -> Counts:
    """The offsets of items that are laid end to end: where each starts, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.uint32)
    np.cumsum(sizes, out=offsets[1:], dtype=np.uint32)
    return offsets


def run_starts(*columns: Array) -> Integers:
    """The rows at which any of the columns differs from the row before, and row 0."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)
