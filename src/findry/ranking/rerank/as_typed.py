"""Keeps what was typed above what is only like it, whatever the stages before have made of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.ranking.parameters import Range
from findry.ranking.search import Ranking, Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Mask

_MARGIN = 0.01  # of the best score


@dataclass(frozen=True)
class AsTyped(Reranker):
    """Put a document with every word as typed above any that has looser forms in their place.

    If codes have `code_share` of the query's weight, documents that hold them go above all others.
    """

    code_share: Annotated[float, Range(0, 1)] = 0.5
    depth: Annotated[int, Range(1, 10_000)] = 50

    def apply(self, search: Search) -> Search:
        ranking, typed = search.ranking, search.typed
        if typed is None or len(ranking.docs) < 2:
            return search
        snapshot = search.snapshot
        if typed.code_share >= self.code_share:
            holds_code = snapshot.meets(typed.codes, ranking.docs[: self.depth])
            ranking = _lifted(ranking, holds_code, ~holds_code, "holds the code")
        docs = ranking.docs[: self.depth]
        is_exact = snapshot.meets(typed.exactly, docs)
        if (is_exact[1:] > is_exact[:-1]).any():  # or else those are first already
            is_loose = snapshot.meets(typed.loosely, docs)
            ranking = _lifted(ranking, is_exact, is_loose & ~is_exact, "is written as typed")
        return search.with_ranking(ranking)


def _lifted(ranking: Ranking, is_winner: Mask, is_loser: Mask, reason: str) -> Ranking:
    """A ranking in which the winners among the first, in their own order, are above the losers."""
    scores = ranking.scores[: len(is_winner)]
    gap = scores[is_loser].max(initial=-np.inf) - scores[is_winner].min(initial=np.inf)
    if gap < 0:
        return ranking
    return ranking.with_bonuses({reason: (gap + _MARGIN * scores[0]) * is_winner})
