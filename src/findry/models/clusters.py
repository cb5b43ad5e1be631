"""Groups of similar documents: k-means (Lloyd 1982) on LSI vectors of length 1."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from findry.backends.derived import HIDDEN, Column, Labelling
from findry.backends.similarity import unit
from findry.backends.snapshot import Snapshot
from findry.document.model import Value
from findry.errors import ModelError
from findry.models.lsi import SAMPLE, Projection, singular_axes
from findry.models.model import CollectionModel, Training, require_fit
from findry.models.term_matrix import counts_of, training_sample
from findry.support.arrays import Array, Integers

CLUSTER_FIELD = f"{HIDDEN}cluster"  # the same as "cluster", unless documents have their own

_DIMENSIONS = 50
_SIZES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30)
_TRIAL_SAMPLE = 3000


@dataclass(frozen=True, eq=False)
class Clusters(Projection, CollectionModel):
    """Clusters of documents, numbered from 1 with the largest first."""

    centres: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        require_fit(self.centres.shape[1:] == self.axes.shape[1:] and len(self.centres))

    @classmethod
    def fit(cls, snapshot: Snapshot, training: Training) -> Self:
        sample = training_sample(snapshot, SAMPLE, training.seed)
        if (training.size or 0) > len(sample.docs):
            raise ModelError(
                f"{len(sample.docs):,} documents can't make {training.size:,} clusters."
            )
        dimensions = min(_DIMENSIONS, max(len(sample.docs) // 4, training.size or 2))
        projection = Projection(sample.terms, *singular_axes(sample, dimensions, training.seed))
        points = unit(projection.projected(sample.counts))
        size = training.size or _best_size(points[:_TRIAL_SAMPLE], training)
        training.progress("Clustering", 0, 1)
        fit = _k_means(points, size, training.seed, starts=10)
        order = np.argsort(-np.bincount(fit.labels_, minlength=size), kind="stable")
        return cls(projection.terms, projection.idf, projection.axes, fit.cluster_centers_[order])

    def distances(self, vectors: Array) -> Array:
        """The squared distance from each vector's direction to each centre."""
        points = unit(vectors)
        squares: Array = (points**2).sum(axis=1, keepdims=True) + (self.centres**2).sum(axis=1)
        distances: Array = squares - 2 * points @ self.centres.T
        return distances

    def column(self, snapshot: Snapshot, docs: Integers) -> Column:
        vectors = self.projected(counts_of(snapshot, docs, self.numbers))
        return Column.of(self.distances(vectors).argmin(axis=1).astype(np.int32))

    def labellings(self) -> tuple[Labelling, ...]:
        numbers: list[Value] = list(range(1, len(self.centres) + 1))
        return (
            Labelling("cluster", numbers),
            Labelling(CLUSTER_FIELD, numbers),
            # Not keywords, which might come from documents that the searcher may not see.
            Labelling("category", [f"cluster-{number}" for number in numbers]),
        )

    def facts(self) -> dict[str, Any]:
        return {"clusters": len(self.centres)}


def _best_size(points: Array, training: Training) -> int:
    """The number of clusters past which more explain little: the knee of the curve (Satopää et al.
    2011).

    Groups that stand clearly apart show sooner, as a peak in Caliński and Harabasz's ratio (1974).
    """
    count = len(points)
    sizes = np.array([1, *(size for size in _SIZES if size <= max(count**0.5, min(count // 2, 6)))])
    unexplained = np.zeros(len(sizes))
    for done, size in enumerate(sizes.tolist()):
        training.progress("Choosing how many clusters", done, len(sizes))
        unexplained[done] = _k_means(points, size, training.seed, starts=3).inertia_ + 1e-6
    explained = unexplained[0] - unexplained
    if explained[-1] <= 1e-6:
        return 1
    knee = np.argmax(explained / explained[-1] - (sizes - 1) / sizes[-1])
    peak = np.argmax(explained / np.maximum(sizes - 1, 1) * (count - sizes) / unexplained)
    return int(sizes[min(knee, peak) if peak > 1 else knee])


def _k_means(points: Array, size: int, seed: int, starts: int) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal documents
        return KMeans(size, n_init=starts, random_state=seed).fit(points)
