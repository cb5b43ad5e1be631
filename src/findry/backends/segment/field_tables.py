"""The fields that models fill, such as `cluster`, as tables of values like any other field's."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from findry.backends.derived import Column, Labelling, SavedModel
from findry.backends.segment import value_keys
from findry.backends.segment.field_values import FieldValues, value_arrays
from findry.backends.segment.live_segment import LiveSegment
from findry.support.arrays import Mask


class StoredColumn(Protocol):
    @property
    def whole(self) -> Column:
        """A model's rows for every document of one segment."""


def labelled_fields(models: Mapping[str, SavedModel]) -> dict[str, tuple[str, Labelling]]:
    """The model and labelling of each field that a model fills.

    A classifier comes before clusters.
    """
    pairs = [(name, labelling) for name, model in models.items() for labelling in model.labellings]
    pairs.sort(key=lambda pair: (pair[1].taught_by is not None, pair[0]))
    return {labelling.field: (name, labelling) for name, labelling in pairs}


class FieldTables:
    """Finds the table that holds a field's values in each segment of one snapshot."""

    def __init__(
        self,
        parts: Sequence[LiveSegment],
        columns: Sequence[Mapping[str, StoredColumn]],
        models: Mapping[str, SavedModel],
    ) -> None:
        self._parts = parts
        self._columns = columns
        self._tables: dict[str, list[FieldValues]] = {}
        self.labelled = labelled_fields(models)

    def of(self, field: str) -> list[FieldValues]:
        if field not in self.labelled:
            return [part.segment.values for part in self._parts]
        if field not in self._tables:
            self._tables[field] = self._with_labels(field)
        return self._tables[field]

    def _with_labels(self, field: str) -> list[FieldValues]:
        name, labelling = self.labelled[field]
        shown = dict(enumerate(labelling.values))
        if labelling.taught_by:
            taught = self._given(labelling.taught_by)
            shown = {number: value for number, value in shown.items() if value in taught}
        tables = []
        for part, columns in zip(self._parts, self._columns, strict=True):
            stored, count = part.segment.values, part.segment.doc_count
            rows = stored.rows_with(value_keys.field_prefix(field))
            labels = columns[name].whole.rows if name in columns else np.full(count, -1)
            # Every document has a `lang`, if only a detected one, and a model knows better.
            is_open: Mask = np.isin(labels, list(shown)) & (field == "lang" or ~stored.mask([rows]))
            lists = {stored.keys[row]: stored.docs(range(row, row + 1)) for row in rows}
            docs_by_key = {key: docs[~is_open[docs]].tolist() for key, docs in lists.items()}
            for number, value in shown.items():
                docs = np.flatnonzero(is_open & (labels == number)).tolist()
                for key in value_keys.keys_of(field, value):
                    docs_by_key[key] = docs_by_key.get(key, []) + docs
            present = {key: docs for key, docs in docs_by_key.items() if docs}
            tables.append(FieldValues(*value_arrays(present), count))
        return tables

    def _given(self, field: str) -> set[object]:
        found: set[object] = set()
        for part in self._parts:
            values = part.segment.values
            counts = values.counts(values.rows_with(value_keys.field_prefix(field)), part.mask)
            found.update(value_keys.value_of(key) for key, _ in counts)
        return found
