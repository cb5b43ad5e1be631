"""Keeps what was typed above what is only like it, whatever the stages before have made of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.ranking.parameters import Range
from findry.ranking.search import Ranking, Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Integers

_MARGIN = 0.01  # of the best score


@dataclass(frozen=True)
class AsTyped(Reranker):
    """Put a document with every word as typed above any that has looser forms in their place.

    If codes have `code_share` of the query's weight, documents that hold them go above all others.
    """

    code_share: Annotated[float, Range(0, 1)] = 0.5
    depth: Annotated[int, Range(1, 10_000)] = 100

    def apply(self, search: Search) -> Search:
        ranking, typed = search.ranking, search.typed
        if typed is None or len(ranking.docs) < 2:
            return search
        first = search.snapshot.within(docs := ranking.docs[: self.depth])

        if typed.code_share >= self.code_share:
            holders = first.matches(typed.codes)
            ranking = self._lifted(ranking, holders, np.setdiff1d(docs, holders), "holds the code")
        if len(exact := first.matches(typed.exactly)):
            looser = np.setdiff1d(first.matches(typed.loosely), exact)
            ranking = self._lifted(ranking, exact, looser, "is written as typed")
        return search.with_ranking(ranking)

    def _lifted(
        self, ranking: Ranking, winners: Integers, losers: Integers, reason: str
    ) -> Ranking:
        """A ranking in which the winners, in their own order, are all above the losers."""
        docs, scores = ranking.docs[: self.depth], ranking.scores[: self.depth]
        is_winner = np.isin(docs, winners)
        gap = scores[np.isin(docs, losers)].max(initial=-np.inf) - scores[is_winner].min(
            initial=np.inf
        )
        if gap < 0:
            return ranking
        return ranking.with_bonuses({reason: (gap + _MARGIN * scores[0]) * is_winner})
