"""Reranking by term proximity and exact spelling."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.snapshot import Occurrences
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Array, Floats


@dataclass(frozen=True)
class Proximity(Reranker):
    """Reward query words that stand close together, and words that are spelled as typed."""

    proximity: Annotated[float, Range(0, 10)] = 0.2
    spelling: Annotated[float, Range(0, 10)] = 0.1
    depth: Annotated[int, Range(1, 10_000)] = 50

    def apply(self, search: Search) -> Search:
        docs = search.ranking.docs[: self.depth]
        if not len(docs):
            return search
        found = search.snapshot.occurrences(search.query, docs)
        bonuses = {
            "query words close together": self.proximity * closeness(found, len(docs)),
            "spelled as typed": self.spelling * exactness(found, len(docs)),
        }
        return search.with_ranking(search.ranking.with_bonuses(bonuses))


def closeness(found: Occurrences, count: int) -> Floats:
    """BM25 for pairs (Büttcher, Clarke and Lushman 2006): neighbours add 1 / distance²."""
    rows, words = found.rows, found.words
    distances = found.starts[1:] - found.ends[:-1] + 1
    pairs = np.flatnonzero((rows[1:] == rows[:-1]) & (words[1:] != words[:-1]) & (distances > 0))
    first, second = words[pairs], words[pairs + 1]
    nearness = np.where(first < second, 1.0, 0.5) / distances[pairs] ** 2
    cells, size = rows[pairs] * len(found.leaves), count * len(found.leaves)
    sums = np.bincount(cells + first, nearness, size) + np.bincount(cells + second, nearness, size)
    return _weighted(sums / (sums + 1), found, count)


def exactness(found: Occurrences, count: int) -> Floats:
    """The weight of the query words that a document has just as they were typed."""
    cells = found.rows * len(found.leaves) + found.words
    return _weighted(np.bincount(cells, found.exact, count * len(found.leaves)) > 0, found, count)


def _weighted(cells: Array, found: Occurrences, count: int) -> Floats:
    # Not a matrix product, whose rounding depends on the row and so would break ties.
    sums: Floats = (cells.reshape(count, len(found.leaves)) * found.weights).sum(axis=1)
    return sums
