"""Vectors of which only the direction counts, stored in a byte for each dimension."""

import numpy as np

from findry.backends._cosines import cosines as row_cosines
from findry.backends.derived import Column
from findry.support.arrays import Array, Floats, Integers

_QUERY_LEVELS = 2047  # so that a sum of products fits in 32 bits


def quantised(vectors: Array, levels: int = 127) -> Array:
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True, initial=0), 1e-30)
    scaled: Array = np.rint(vectors * (levels / largest))
    return scaled.astype(np.int8 if levels < 128 else np.int16)


def unit(vectors: Array) -> Floats:
    """The vectors scaled to length 1. One with no direction stays 0."""
    floats = np.asarray(vectors, float)
    scaled: Floats = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-30)
    return scaled


def cosines(rows: Array, vector: Array, chosen: Integers | None = None) -> Floats:
    """The cosines of byte rows with a vector.

    They are summed in integers, so a row scores the same wherever it is stored.
    """
    chosen = np.arange(len(rows)) if chosen is None else chosen
    return row_cosines(rows, quantised(vector, _QUERY_LEVELS), chosen)


def best_cosines(column: Column, vector: Array) -> Floats:
    """Each document's highest cosine between one of its rows and a vector."""
    if not len(column.counts):
        return np.empty(0)
    return np.maximum.reduceat(cosines(column.rows, vector), column.starts)


def mean_directions(column: Column) -> Floats:
    """One unit vector for each document."""
    if not len(column.counts):
        return unit(column.rows)
    return unit(np.add.reduceat(unit(column.rows), column.starts))
