"""Orders matches by their values. Types keep one order, and documents without a value go last."""

from collections.abc import Sequence

import numpy as np

from findry.backends.segment.field_tables import FieldTables
from findry.backends.segment.field_values import FieldValues
from findry.backends.segment.kernels._strings import StringTable, sort_strings
from findry.backends.segment.reader import SegmentReader, by_segment
from findry.backends.segment.value_keys import TYPES, field_prefix
from findry.backends.snapshot import SortKey
from findry.support.arrays import Integers

_MISSING = len(TYPES)


def sorted_places(
    segments: Sequence[SegmentReader],
    bases: Sequence[int],
    tables: FieldTables,
    docs: Integers,
    order: Sequence[SortKey],
    depth: int,
) -> Integers:
    """The positions in `docs` of the first documents under a sort order.

    Equal ones stay in the order given.
    """
    places: list[Integers] = [np.empty(0, np.int64)]
    types: list[list[int]] = [[] for _ in order]
    values: list[list[bytes]] = [[] for _ in order]
    for segment_number, segment, in_segment, own_docs in by_segment(segments, bases, docs):
        columns = [
            _column(segment, tables.of(key.field)[segment_number], key, own_docs) for key in order
        ]
        best = _first(in_segment, [column[:2] for column in columns], order, depth)
        places.append(in_segment[best])
        for number, (kinds, rows, table) in enumerate(columns):
            types[number] += kinds[best].tolist()
            values[number] += [table[row] if row >= 0 else b"" for row in rows[best].tolist()]

    # Rows compare only within a segment, so the few that are left are ranked by their bytes.
    merged = [
        (np.array(kinds, np.int64), sort_strings(keys, distinct=True)[1].astype(np.int64))
        for kinds, keys in zip(types, values, strict=True)
    ]
    candidates = np.concatenate(places)
    return candidates[_first(candidates, merged, order, depth)]


def value_groups(segments: Sequence[SegmentReader], tables: FieldTables, field: str) -> Integers:
    """`Snapshot.value_groups`, for all the documents of some segments."""
    numbers: dict[bytes, int] = {}
    found = [np.empty(0, np.int64)]
    for segment, values in zip(segments, tables.of(field), strict=True):
        docs = np.arange(segment.doc_count)
        _, rows, table = _column(segment, values, SortKey(field, False), docs)
        used, places = np.unique(rows, return_inverse=True)
        shared = [
            numbers.setdefault(table[row], len(numbers)) if row >= 0 else -1
            for row in used.tolist()
        ]
        found.append(np.array(shared, np.int64)[places])
    groups = np.concatenate(found)
    return np.where(groups < 0, ~np.arange(len(groups)), groups)


def _first(
    places: Integers, columns: list[tuple[Integers, Integers]], order: Sequence[SortKey], depth: int
) -> Integers:
    keys = [
        (kinds << 40) + (-rows if key.descending else rows)
        for (kinds, rows), key in zip(columns, order, strict=True)
    ]
    return np.lexsort([places, *reversed(keys)])[:depth]


def _column(
    segment: SegmentReader, values: FieldValues, key: SortKey, docs: Integers
) -> tuple[Integers, Integers, StringTable]:
    """Each document's type and row in a field's sorted values.

    Of a list, the item that would come first counts.
    """
    if key.field == "id":
        return np.zeros(len(docs), np.int64), segment.id_ranks[docs].astype(np.int64), segment.ids
    kinds, rows = np.full(len(docs), _MISSING), np.full(len(docs), -1)
    for kind, letter in reversed(list(enumerate(TYPES.values()))):
        if keys := values.rows_with(field_prefix(key.field) + letter):
            found = values.row_by_doc(keys, highest=key.descending)[docs]
            kinds[found >= 0], rows[found >= 0] = kind, found[found >= 0]
    return kinds, rows, values.keys
