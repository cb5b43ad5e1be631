"""What a backend keeps for the models above it: their parameters, and rows for each document."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from findry.document.model import Value
from findry.support.arrays import Array, Integers

HIDDEN = "\1"  # starts the name of a field that only Findry's own stages filter by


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
    """A model's rows for some documents: at least one each, such as a vector for each passage."""

    rows: Array
    counts: Integers

    @staticmethod
    def of(rows: Array) -> "Column":
        return Column(rows, np.ones(len(rows), np.int64))

    @property
    def starts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts

    def select(self, places: Integers) -> "Column":
        counts = self.counts[places]
        return Column(self.rows[spread(self.starts[places], counts)], counts)


def joined(columns: list[Column]) -> Column:
    return Column(*(np.concatenate(arrays) for arrays in zip(*columns, strict=True)))


def spread(starts: Array, counts: Array) -> Integers:
    """The ranges that begin at `starts` and have the lengths `counts`, joined into one array."""
    numbers: Integers = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(
        counts.sum()
    )
    return numbers
