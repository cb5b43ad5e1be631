"""The vectors that documents bring themselves, as a column that can be searched."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from findry.backends.derived import Column
from findry.backends.similarity import quantised
from findry.backends.snapshot import Snapshot
from findry.errors import DocumentError
from findry.models.model import Model, require_fit
from findry.support.arrays import Integers


@dataclass(frozen=True, eq=False)
class OwnVectors(Model):
    dimensions: int

    def __post_init__(self) -> None:
        require_fit(type(self.dimensions) is int and self.dimensions > 0)

    def column(self, snapshot: Snapshot, docs: Integers) -> Column:
        """A row for each document, which is zeros for one that has no vector."""
        rows = np.zeros((len(docs), self.dimensions))
        for place, vector in enumerate(snapshot.own_vectors(docs)):
            if vector is None:
                continue
            if len(vector) != self.dimensions:
                raise DocumentError(
                    f'The vector of "{snapshot.ids(docs)[place]:.100}" has {len(vector):,} '
                    f"numbers, but the index's have {self.dimensions:,}."
                )
            rows[place] = vector
        return Column.of(quantised(rows))

    def facts(self) -> dict[str, Any]:
        return {"dimensions": self.dimensions}
