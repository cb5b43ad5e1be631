"""Derived columns: files beside a segment with rows for each of its documents."""

from functools import cached_property
from pathlib import Path

import numpy as np

from findry.backends.derived import Column, spread
from findry.backends.local.manifest import new_file_name
from findry.backends.local.sketches import Sketches
from findry.backends.segment.array_file import ArrayFile, write_arrays
from findry.backends.similarity import cosines
from findry.support.arrays import Array, Floats, Integers, Mask

SKETCHED_ROWS = 5000  # a column that is searched has sketches from this size
# A shortlist is the largest of so many rows, a share of those allowed, and a multiple of the depth.
MIN_SHORTLIST, _SHORTLIST_SHARE, _SHORTLIST_DEPTHS = 1000, 0.02, 8


def write_column(folder: Path, column: Column, version: str, is_searched: bool) -> str:
    arrays = {"rows": column.rows, "counts": column.counts.astype(np.uint32)}
    if column.spans is not None:
        arrays["spans"] = column.spans
    if is_searched and len(column.rows) - column.is_waiting.sum() >= SKETCHED_ROWS:
        arrays |= Sketches.of(column.rows)._asdict()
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
        rows = self.whole.rows
        if rows.dtype != np.int8 or rows.shape[1:] != vector.shape:
            raise self._file.damaged("its rows don't fit their model")
        allowed_rows = (
            allowed if len(rows) == len(allowed) else np.repeat(allowed, self.whole.counts)
        )
        count = int(np.count_nonzero(allowed_rows))
        wanted = max(MIN_SHORTLIST, int(_SHORTLIST_SHARE * count), _SHORTLIST_DEPTHS * depth)
        docs = np.empty(0, np.int64)
        if not is_exact and count > 2 * wanted and self._sketches:
            near = self._sketches.nearest(vector, allowed_rows, wanted)
            docs = np.searchsorted(self._starts, near, "right") - 1
            docs = docs[np.diff(docs, prepend=-1) > 0]
        if len(docs) < depth:  # as when a few long documents fill the shortlist
            docs = np.flatnonzero(allowed)
        if not len(docs):
            return docs, np.empty(0)
        counts = self.whole.counts[docs]
        values = cosines(rows, vector, spread(self._starts[docs], counts))
        return docs, np.maximum.reduceat(values, np.cumsum(counts) - counts)

    def check(self) -> None:
        _ = self.whole, self._sketches

    @cached_property
    def _starts(self) -> Integers:
        return self.whole.starts

    @cached_property
    def _sketches(self) -> Sketches | None:
        if "bits" not in self._file.names():
            return None
        sketches = Sketches._make(map(self._file.any_array, Sketches._fields))
        if not sketches.belong_to(self.whole.rows):
            raise self._file.damaged("its sketches don't fit its rows")
        return sketches
