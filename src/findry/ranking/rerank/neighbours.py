"""Smooths scores over documents that mean much the same."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.similarity import mean_directions
from findry.models.registry import EMBEDDINGS
from findry.ranking.blend import imputed
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import Reranker


@dataclass(frozen=True)
class Neighbours(Reranker):
    """Add the mean score of a document's `count` nearest among the first (Diaz 2005).

    The first keeps its place, as under `TermSmoothing`.
    """

    strength: Annotated[float, Range(0, 10)] = 0.4
    count: Annotated[int, Range(1, 50)] = 5
    depth: Annotated[int, Range(2, 1000)] = 200
    optional: bool = False  # whether it is skipped on an index with no embeddings

    @property
    def needs(self) -> str | None:
        return None if self.optional else EMBEDDINGS

    def apply(self, search: Search) -> Search:
        docs, scores = search.ranking.docs[: self.depth], search.ranking.scores[: self.depth]
        if len(docs) <= 2 * self.count or (
            self.optional and EMBEDDINGS not in search.snapshot.models
        ):
            return search
        column = search.snapshot.column(EMBEDDINGS, docs)
        if len(embedded := np.flatnonzero(~column.is_waiting)) <= 2 * self.count:
            return search
        directions = mean_directions(column)[embedded]
        cosines = (directions @ directions.T).round(9) - 2 * np.eye(len(embedded))
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : self.count]
        support = np.full(len(docs), np.nan)
        support[embedded] = scores[embedded][nearest].mean(axis=1).round(9)
        support = imputed(support, scores)
        support[0] = support.max()
        bonuses = {"near other good matches": self.strength * (support - support.min())}
        return search.with_ranking(search.ranking.with_bonuses(bonuses))
