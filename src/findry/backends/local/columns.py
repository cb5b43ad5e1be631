"""Derived columns: files beside a segment with rows for each of its documents."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from findry.backends.derived import Column, spread
from findry.backends.local.manifest import new_file_name
from findry.backends.segment.array_file import ArrayFile, write_arrays
from findry.backends.similarity import cosines
from findry.support.arrays import Array, Floats, Integers, Mask

if TYPE_CHECKING:
    from findry.backends.local.hnsw import HnswGraph

GRAPHED_ROWS = 20_000  # a column that is searched has a graph from this size
_MIN_GRAPH_SHARE = 0.25  # of the rows: a narrower filter is quicker to scan


def write_column(folder: Path, column: Column, version: str, is_searched: bool) -> str:
    arrays = {"rows": column.rows, "counts": column.counts.astype(np.uint32)}
    if column.spans is not None:
        arrays["spans"] = column.spans
    if is_searched and len(column.rows) - column.is_waiting.sum() >= GRAPHED_ROWS:
        from findry.backends.local.hnsw import built_graph

        arrays["graph"] = built_graph(column.rows)
    name, facts = new_file_name("column"), {"version": version, "is_searched": is_searched}
    write_arrays(folder / name, arrays, facts)
    return name


class ColumnFile:
    def __init__(self, file: ArrayFile, doc_count: int) -> None:
        self.version: str = file.fact("version", str)
        self.is_searched: bool = file.fact("is_searched", bool)
        self._file = file
        self._doc_count = doc_count

    @cached_property
    def whole(self) -> Column:
        rows = self._file.any_array("rows")
        counts = self._file.array("counts", np.uint32, self._doc_count).astype(np.int64)
        if rows.shape[:1] != (counts.sum(),) or not counts.all():
            raise self._file.damaged("its rows don't fit its segment")
        spans = self._file.any_array("spans") if "spans" in self._file.names() else None
        if spans is not None and (spans.shape != (len(rows), 3) or spans.dtype != np.int32):
            raise self._file.damaged("its spans don't fit its rows")
        return Column(rows, counts, spans)

    @cached_property
    def is_waiting(self) -> Mask:
        return self.whole.is_waiting

    def select(self, docs: Integers) -> Column:
        return self.whole.select(docs, self._starts)

    def nearest(
        self, vector: Array, allowed: Mask, depth: int, is_exact: bool
    ) -> tuple[Integers, Floats]:
        """Documents that include the nearest allowed ones, each with its best row's cosine."""
        rows, docs = self.whole.rows, np.flatnonzero(allowed)
        if rows.dtype != np.int8 or rows.shape[1:] != vector.shape:
            raise self._file.damaged("its rows don't fit their model")
        share = len(docs) / len(allowed)
        if not is_exact and share >= _MIN_GRAPH_SHARE and self._graph:
            near = self._graph.nearest(vector, int(2 * depth / share))
            owners = np.unique(np.searchsorted(self._starts, near, "right") - 1)
            if np.count_nonzero(allowed[owners]) >= depth:  # else the filter lies elsewhere
                docs = owners[allowed[owners]]
        if not len(docs):
            return docs, np.empty(0)
        counts = self.whole.counts[docs]
        values = cosines(rows, vector, spread(self._starts[docs], counts))
        return docs, np.maximum.reduceat(values, np.cumsum(counts) - counts)

    def check(self) -> None:
        _ = self.whole, self._graph

    @cached_property
    def _starts(self) -> Integers:
        return self.whole.starts

    @cached_property
    def _graph(self) -> "HnswGraph | None":
        if "graph" not in self._file.names():
            return None
        from findry.backends.local.hnsw import HnswGraph

        try:
            return HnswGraph(self._file.array("graph", np.uint8), self.whole.rows.shape)
        except (ValueError, IndexError, RuntimeError) as error:
            raise self._file.damaged("its graph is malformed") from error
