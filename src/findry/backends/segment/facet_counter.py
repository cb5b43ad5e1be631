"""Counts documents by one field's values, over all of a snapshot's segments."""

from collections.abc import Sequence

import numpy as np

from findry.backends.segment import value_keys
from findry.backends.segment.field_values import FieldValues
from findry.backends.segment.kernels._strings import united
from findry.document.model import Value
from findry.support.arrays import Mask


class FacetCounter:
    """Numbers a field's values across the segments, and decodes each when it is first counted."""

    def __init__(self, tables: Sequence[FieldValues], field: str) -> None:
        self._tables = tables
        self._rows = [table.rows_with(value_keys.field_prefix(field)) for table in tables]
        pairs = zip(tables, self._rows, strict=True)
        own = [table.keys.select(np.arange(rows.start, rows.stop)) for table, rows in pairs]
        self._keys, self._numbers = united(own)
        self._values = np.empty(len(self._keys), object)
        self._is_decoded = np.zeros(len(self._keys), bool)

    def counts(self, masks: Sequence[Mask]) -> list[tuple[Value, int]]:
        """Each value that a document in the masks has, in order, and how many have it."""
        totals = np.zeros(len(self._keys), np.int64)
        for table, rows, numbers, mask in zip(
            self._tables, self._rows, self._numbers, masks, strict=True
        ):
            totals[numbers] += table.sizes_among(rows, mask)
        present = totals.nonzero()[0]
        new = present[~self._is_decoded[present]]
        self._values[new] = [value_keys.value_of(self._keys[number]) for number in new.tolist()]
        self._is_decoded[new] = True
        pairs = zip(self._values[present].tolist(), totals[present].tolist(), strict=True)
        return [pair for pair in pairs if pair[0] is not None]
