"""Pairs each near-duplicate with the document that stands for it."""

from collections.abc import Sequence

import numpy as np

from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.value_keys import field_prefix, value_of
from findry.document.model import DUPLICATE_FIELD
from findry.support.arrays import Integers


def duplicate_pairs(
    parts: Sequence[LiveSegment], bases: Sequence[int]
) -> tuple[Integers, Integers]:
    """The visible duplicates, and the visible original of each.

    No original is itself a duplicate.
    """
    pairs = {}
    for part, base in zip(parts, bases, strict=False):
        values = part.segment.values
        for row in values.rows_with(field_prefix(DUPLICATE_FIELD) + b"s"):
            id = str(value_of(values.keys[row]))
            found = (
                (other.find(id), first_doc) for other, first_doc in zip(parts, bases, strict=False)
            )
            original = next((first_doc + doc for doc, first_doc in found if doc is not None), None)
            for doc in values.docs(range(row, row + 1)).tolist():
                if original is not None and (part.mask is None or part.mask[doc]):
                    pairs[base + doc] = original
    kept = [pair for pair in pairs.items() if pair[1] not in pairs]
    copies, originals = np.array(kept, np.int64).reshape(-1, 2).T
    return copies, originals
