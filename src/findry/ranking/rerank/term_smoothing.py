"""Feedback that reorders the first documents, and adds none."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.query.tree import NOTHING
from findry.ranking._weights import bm25_weights
from findry.ranking.parameters import Range
from findry.ranking.rerank._bonuses import likeness
from findry.ranking.search import Search
from findry.ranking.stage import Reranker

_MAX_LIKENESS, _STEPS = 0.25, 1e9
_PARAGRAPHS = 8  # of each field, so that a book isn't read through


@dataclass(frozen=True)
class TermSmoothing(Reranker):
    """Reward documents that resemble the other good ones: the cluster hypothesis (Diaz 2005).

    The first keeps its place. Every other is judged mostly by its likeness to that one, which
    can't vote for itself, so it would lose whenever a searcher is after one known document.
    """

    strength: Annotated[float, Range(0, 10)] = 1.0
    focus: Annotated[float, Range(0, 20)] = 8.0  # how much more the best documents count
    depth: Annotated[int, Range(2, 1000)] = 20

    def apply(self, search: Search) -> Search:
        snapshot, docs = search.snapshot, search.ranking.docs[: self.depth]
        scores = search.ranking.scores[: self.depth]
        if len(docs) < 3 or not scores[0]:
            return search
        vectors = snapshot.term_vectors(NOTHING, docs, _PARAGRAPHS)
        weights = bm25_weights(vectors, snapshot.doc_count, snapshot.mean_length)
        best = scores.item(0)
        cosines = likeness(vectors, weights, (scores / best) ** self.focus)
        # Past a point more likeness only shows a shared template. Rounding keeps ties tied.
        shares = np.rint(np.minimum(cosines, _MAX_LIKENESS) * _STEPS)
        shares[0] = max(shares.tolist())
        lifts = self.strength * best / _STEPS * (shares - min(shares.tolist()))
        bonus = {"like the other good matches": lifts}
        return search.with_ranking(search.ranking.with_bonuses(bonus))
