"""The links between the documents that one audience can see."""

from collections.abc import Callable, Sequence

import numpy as np

from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.value_keys import field_prefix, value_of
from findry.support.arrays import Integers


def link_pairs(
    parts: Sequence[LiveSegment], bases: Sequence[int], find: Callable[[str], int | None]
) -> tuple[Integers, Integers]:
    """The source and the target of each link, each pair once.

    A document's links to itself are left out.
    """
    pairs = [np.empty(0, np.int64)]
    for part, base in zip(parts, bases, strict=False):
        values = part.segment.values
        rows = values.rows_with(field_prefix("links"))
        named = (value_of(values.keys[row]) for row in rows)
        found = (None if id is None else find(str(id)) for id in named)
        targets = np.array([-1 if doc is None else doc for doc in found], np.int64)
        sources, targets = (
            values.docs(rows).astype(np.int64),
            np.repeat(targets, values.sizes(rows)),
        )
        kept = (
            (targets >= 0) & (targets != base + sources) & (part.mask is None or part.mask[sources])
        )
        pairs.append((base + sources[kept]) << 32 | targets[kept])
    distinct = np.unique(np.concatenate(pairs))
    return distinct >> 32, distinct & (2**32 - 1)
