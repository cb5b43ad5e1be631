"""A segment's field values: sorted keys, each with the documents that have it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from findry.backends.segment import value_keys
from findry.backends.segment.array_file import ArrayFile
from findry.backends.segment.kernels._strings import StringTable, sort_strings, united
from findry.backends.segment.string_table import read_table, table_arrays
from findry.backends.segment.value_keys import AFTER
from findry.document.model import Value
from findry.query.fields import Kind
from findry.support.arrays import Array, Counts, Floats, Integers, Mask, offsets_of


class FieldValuesBuilder:
    def __init__(self) -> None:
        self.size = 0
        # The flag keeps True apart from 1.
        self._given: defaultdict[tuple[str, Value, bool], list[int]] = defaultdict(list)
        self._private: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def add(self, doc: int, values: list[tuple[str, Value]]) -> None:
        self.size += len(values)
        for field, value in values:
            docs = self._given[field, value, isinstance(value, bool)]
            if not docs or docs[-1] != doc:
                docs.append(doc)

    def add_to_all(self, field: str, value: str, docs: Iterable[int]) -> None:
        self._given[field, value, False] += docs

    def add_private(self, name: str, value: str, docs: Iterable[int]) -> None:
        self._private[name, value] += docs

    def arrays(self) -> dict[str, Array]:
        docs_by_key = {value_keys.private_key(*key): docs for key, docs in self._private.items()}
        for (field, value, _), docs in self._given.items():
            for key in value_keys.keys_of(field, value):
                docs_by_key[key] = docs_by_key[key] + docs if key in docs_by_key else docs
        keys, starts, listed = value_arrays(docs_by_key)
        return {**table_arrays("values", keys), "value_starts": starts, "value_docs": listed}


def value_arrays(docs_by_key: dict[bytes, list[int]]) -> tuple[StringTable, Counts, Counts]:
    keys, rows = sort_strings(list(docs_by_key), distinct=False)
    lists = list(docs_by_key.values())
    lists = [lists[index] for index in np.argsort(rows).tolist()]
    docs = np.fromiter(chain.from_iterable(lists), np.uint32)
    return keys, offsets_of([len(list) for list in lists]), docs


class FieldValues:
    def __init__(self, keys: StringTable, starts: Counts, docs: Counts, doc_count: int) -> None:
        self.keys = keys
        self._starts = starts
        self._docs = docs
        self._doc_count = doc_count
        self._numbers: dict[tuple[str, bool], Floats] = {}

    @staticmethod
    def read(file: ArrayFile, doc_count: int) -> "FieldValues":
        keys = read_table(file, "values")
        starts = file.array("value_starts", np.uint32, len(keys) + 1)
        docs = file.array("value_docs", np.uint32, int(starts[-1]))
        if (starts[1:] <= starts[:-1]).any() or docs.max(initial=0) >= doc_count:
            raise file.damaged("its values are malformed")
        return FieldValues(keys, starts, docs, doc_count)

    def rows(self, low: bytes, high: bytes) -> range:
        first = self.keys.rank(low)
        return range(first, max(first, self.keys.rank(high)))

    def rows_with(self, prefix: bytes) -> range:
        return self.rows(prefix, prefix + AFTER * 9)

    def rows_of(self, key: bytes) -> range:
        return self.rows(key, key + b"\0")

    def docs(self, rows: range) -> Counts:
        """The documents that have each of some keys, one key after another."""
        return self._docs[self._starts[rows.start] : self._starts[rows.stop]]

    def sizes(self, rows: range) -> Counts:
        """How many documents have each of some keys."""
        return np.diff(self._starts[rows.start : rows.stop + 1])

    def mask(self, ranges: Iterable[range]) -> Mask:
        """Whether each document has any of the keys."""
        mask = np.zeros(self._doc_count, bool)
        for rows in ranges:
            mask[self.docs(rows).astype(np.intp)] = True
        return mask

    def sizes_among(self, rows: range, mask: Mask | None) -> Integers:
        """How many documents in the mask have each of some keys."""
        starts = self._starts[rows.start : rows.stop + 1].astype(np.int64)
        if mask is None or not rows:
            return np.diff(starts)
        return np.add.reduceat(mask.take(self.docs(rows)), starts[:-1] - starts[0], dtype=np.int64)

    def counts(self, rows: range, mask: Mask | None) -> Iterator[tuple[bytes, int]]:
        """Each key that a document in the mask has, and how many have it."""
        counts = self.sizes_among(rows, mask)
        present = np.flatnonzero(counts)
        keys = map(self.keys.__getitem__, (present + rows.start).tolist())
        return zip(keys, counts[present].tolist(), strict=True)

    def row_by_doc(self, rows: range, highest: bool = False) -> Integers:
        """Each document's lowest or highest key among some, or -1."""
        entries = np.repeat(np.arange(rows.start, rows.stop), self.sizes(rows))
        found = np.full(self._doc_count, -1 if highest else rows.stop)
        (np.maximum if highest else np.minimum).at(found, self.docs(rows), entries)
        found[found == rows.stop] = -1
        return found

    def numbers(self, field: str, are_dates: bool) -> Floats:
        """Each document's highest number, or date in days since 1970, or NaN."""
        if (column := self._numbers.get((field, are_dates))) is None:
            prefix = (
                value_keys.field_prefix(field)
                + value_keys.TYPES[Kind.DATE if are_dates else Kind.NUMBER]
            )
            rows = self.rows_with(prefix)
            places = self.keys.offsets[rows.start : rows.stop, None] + np.arange(
                len(prefix), len(prefix) + 8
            )
            by_row = value_keys.nearest_floats(self.keys.letters.take(places, mode="clip")) / (
                86_400e6 if are_dates else 1
            )
            found = self.row_by_doc(rows, highest=True)
            column = np.append(by_row, np.nan)[np.where(found < 0, -1, found - rows.start)]
            if rows:
                self._numbers[field, are_dates] = column
        return column

    def kinds(self, field: str, mask: Mask | None) -> Kind:
        """What the documents in the mask hold in a field."""
        kinds = Kind(0)
        for kind, letter in value_keys.TYPES.items():
            rows = self.rows_with(value_keys.field_prefix(field) + letter)
            if rows and (mask is None or mask[self.docs(rows)].any()):
                kinds |= kind
        return kinds

    def fields(self) -> Iterator[str]:
        row, end = 0, self.keys.rank(value_keys.PRIVATE)
        while row < end:
            name = self.keys[row].partition(b"\0")[0]
            yield name.decode(errors="replace")
            row = max(row + 1, self.keys.rank(name + b"\1"))


def merged_values(
    tables: Sequence[FieldValues], new_docs: Sequence[Integers]
) -> tuple[dict[str, Array], int]:
    """The arrays of several segments' values, and how many of those their documents gave.

    `new_docs` has each document's new number, or -1 if it is left out.
    """
    keys, new_rows = united([table.keys for table in tables])
    entries = [
        (np.repeat(rows, table.sizes(everything)), numbers[table.docs(everything)])
        for table, rows, numbers in zip(tables, new_rows, new_docs, strict=True)
        for everything in [range(len(table.keys))]
    ]
    rows, docs = map(np.concatenate, zip(*entries, strict=True))
    rows, docs = rows[docs >= 0], docs[docs >= 0]
    sizes = np.bincount(rows)
    arrays = {
        **table_arrays("values", keys.select(np.flatnonzero(sizes))),
        "value_starts": offsets_of(sizes[sizes > 0]),
        "value_docs": docs[np.argsort(rows, kind="stable")].astype(np.uint32),
    }
    return arrays, int(sizes[: keys.rank(value_keys.PRIVATE)].sum())
