"""What a backend keeps for the models above it: their parameters, and rows for each document."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from findry.document.model import Value
from findry.support.arrays import Array, Integers, Mask

HIDDEN = "\1"  # starts the name of a field that only Findry's own stages filter by
VECTORS = "vectors"  # the model whose rows are the documents' own vectors
WAITING, NO_SPAN = -2, -3  # in place of a span's text


class Labelling(NamedTuple):
    """Makes a field of a model's column, whose rows are then places in `values`.

    A document's own value for the field comes first. If the model learned the values from the field
    `taught_by`, then one that no visible document has there is not shown.
    """

    field: str
    values: list[Value]
    taught_by: str | None = None


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model as an index stores it.

    Its column has the model's name, and fits only this `version`.
    """

    version: str
    facts: Mapping[str, Any]  # JSON, and small, since opening an index reads it
    labellings: tuple[Labelling, ...]
    arrays: Callable[[], Mapping[str, Array]]


class Column(NamedTuple):
    """A model's rows for some documents: at least one each, such as a vector for each passage.

    `spans` has the text, start and end of the passage that each row is for, if those are known.
    A document that waits for its rows has one of zeros, with `WAITING` as its text.
    """

    rows: Array
    counts: Integers
    spans: Array | None = None

    @staticmethod
    def of(rows: Array) -> "Column":
        return Column(rows, np.ones(len(rows), np.int64))

    @property
    def starts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts

    @property
    def is_waiting(self) -> Mask:
        """Whether each document still waits for its rows."""
        if self.spans is None:
            return np.zeros(len(self.counts), bool)
        is_waiting: Mask = self.spans[self.starts, 0] == WAITING
        return is_waiting

    def select(self, places: Integers, starts: Integers | None = None) -> "Column":
        """The rows of some documents. A caller who has `starts` spares working them out."""
        counts = self.counts[places]
        chosen = spread((self.starts if starts is None else starts)[places], counts)
        return Column(self.rows[chosen], counts, None if self.spans is None else self.spans[chosen])


def joined(columns: list[Column]) -> Column:
    rows, counts, spans = zip(*columns, strict=True)
    if all(known is None for known in spans):
        return Column(np.concatenate(rows), np.concatenate(counts))
    filled = [
        np.full((len(column.rows), 3), NO_SPAN, np.int32) if column.spans is None else column.spans
        for column in columns
    ]
    return Column(np.concatenate(rows), np.concatenate(counts), np.concatenate(filled))


def spread(starts: Array, counts: Array) -> Integers:
    """The ranges that begin at `starts` and have the lengths `counts`, joined into one array."""
    numbers: Integers = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(
        counts.sum()
    )
    return numbers
