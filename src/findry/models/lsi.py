"""Latent semantic indexing (Deerwester et al. 1990)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from findry.backends.derived import Column
from findry.backends.similarity import quantised
from findry.backends.snapshot import Snapshot, TermDictionary
from findry.models.model import CollectionModel, Training, require_fit
from findry.models.term_matrix import Sample, TermMatrix, counts_of, query_counts, training_sample
from findry.query.tree import Query
from findry.support.arrays import Array, Floats, Integers

SAMPLE = 50_000
_DIMENSIONS = 200


@dataclass(frozen=True, eq=False)
class Projection:
    """The projection of terms onto the leading singular vectors of the tf-idf matrix."""

    terms: list[str]
    idf: Array
    axes: Array  # a row for each term

    def __post_init__(self) -> None:
        require_fit(
            self.axes.ndim == 2 and self.idf.shape == (len(self.numbers),) == self.axes.shape[:1]
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def projected(self, counts: TermMatrix) -> Array:
        vectors: Array = counts.weighted(self.idf).sparse() @ self.axes
        return vectors

    def of_query(self, snapshot: TermDictionary, query: Query) -> Floats:
        counts = query_counts(snapshot, query, self.numbers)
        present = np.flatnonzero(counts)
        weights = np.minimum(counts[present], 1) + np.log(np.maximum(counts[present], 1))
        vector: Floats = (weights * self.idf[present]) @ self.axes[present]
        return vector


def singular_axes(sample: Sample, dimensions: int, seed: int) -> tuple[Array, Array]:
    """The idf and the axes, by a randomised SVD (Halko, Martinsson and Tropp 2011)."""
    from sklearn.utils.extmath import randomized_svd

    idf = sample.counts.inverse_doc_freqs()
    matrix = sample.counts.weighted(idf).sparse()
    _, values, axes = randomized_svd(matrix, min(dimensions, *matrix.shape), random_state=seed)
    return idf, np.ascontiguousarray(axes[values > 1e-4].T)


@dataclass(frozen=True, eq=False)
class Lsi(Projection, CollectionModel):
    @classmethod
    def fit(cls, snapshot: Snapshot, training: Training) -> Self:
        sample = training_sample(snapshot, SAMPLE, training.seed)
        training.progress("Factorising", 0, 1)
        # With nearly as many dimensions as documents, no two words would be drawn together.
        dimensions = training.size or min(_DIMENSIONS, max(len(sample.docs) // 3, 2))
        return cls(sample.terms, *singular_axes(sample, dimensions, training.seed))

    def column(self, snapshot: Snapshot, docs: Integers) -> Column:
        return Column.of(quantised(self.projected(counts_of(snapshot, docs, self.numbers))))

    def facts(self) -> dict[str, Any]:
        return {"dimensions": self.axes.shape[1]}
