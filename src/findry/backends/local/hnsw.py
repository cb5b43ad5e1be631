"""Approximate nearest neighbours, in usearch's HNSW graph (Malkov and Yashunin 2020)."""

from typing import Any

import numpy as np

# usearch shares its symbols with the whole process, and onnxruntime crashes if loaded after that.
import findry.support.onnx_runtime  # noqa: F401

# isort: split
from usearch.index import Index

from findry.backends.derived import spread
from findry.backends.similarity import quantised
from findry.support.arrays import Array, Bytes, Integers
from findry.support.cpu import ForkSafeLock

_LINKS = 16  # of a node on each upper level; on the lowest it has twice as many
_MIN_EXPLORED = 200
_HEAD = 64  # bytes, between the vectors and the graph
_KINDS = slice(13, 17)  # in the head: the metric, and the types of values, keys and links


def built_graph(rows: Array) -> Bytes:
    index = _empty(rows.shape[1])
    index.add(np.arange(len(rows)), rows)
    return np.frombuffer(index.save(), np.uint8)  # type: ignore[arg-type]


class HnswGraph:
    def __init__(self, data: Bytes, shape: tuple[int, ...]) -> None:
        _check(data, *shape)
        self._data = data  # which usearch reads in place
        self._index = _empty(shape[1])
        self._index.view(data.data)
        self._lock = ForkSafeLock()  # it has room for only so many searches at once

    def nearest(self, vector: Array, count: int) -> Integers:
        with self._lock:
            found = self._index.search(quantised(vector), max(count, _MIN_EXPLORED), threads=1)
        return np.array(found.keys, np.int64)


def _empty(width: int) -> Index:
    return Index(
        ndim=width, metric="cos", dtype="i8", connectivity=_LINKS, enable_key_lookups=False
    )


def _check(data: Bytes, count: int, width: int) -> None:
    """Check a stored graph. usearch trusts what it reads, so every size and link is checked before
    it follows one.
    """

    def numbers(places: Array | int, size: int) -> Integers:
        read = data[np.asarray(places)[..., None] + np.arange(size)]
        return np.array(read.view(f"<u{size}")[..., 0], np.int64)

    def require(is_met: Any) -> None:
        if not np.all(is_met):
            raise ValueError("malformed graph")

    head = 8 + count * width
    require(numbers(np.array([0, 4]), 4) == (count, width))
    require(data[head:][_KINDS] == np.frombuffer(_empty(width).save(), np.uint8)[8:][_KINDS])  # type: ignore[arg-type]
    require(numbers(head + _KINDS.stop + 8 * np.arange(3), 8) == (count, 0, width))
    size, links, base_links, top, entry = numbers(head + _HEAD + 8 * np.arange(5), 8).tolist()
    require((size, links, base_links) == (count, _LINKS, 2 * _LINKS) and 0 <= entry < count)
    levels = numbers(head + _HEAD + 40 + 2 * np.arange(count), 2)
    sizes = 10 + 4 * (1 + base_links) + levels * 4 * (1 + links)
    starts = head + _HEAD + 40 + 2 * count + np.cumsum(sizes) - sizes
    require(starts[-1] + sizes[-1] == len(data) and levels[entry] == top == levels.max() < 64)
    require(np.sort(numbers(starts, 8)) == np.arange(count))
    require(numbers(starts + 8, 2) == levels)
    for level in range(top + 1):
        lists = starts[levels >= level] + 10 + (level > 0) * 4 * (links + level * (1 + links))
        for some in np.array_split(lists, len(lists) // 10_000 + 1):
            link_counts = numbers(some, 4)
            require(link_counts <= (links if level else base_links))
            linked = numbers(
                np.repeat(some + 4, link_counts) + 4 * spread(link_counts * 0, link_counts), 4
            )
            require(levels[linked] >= level)
