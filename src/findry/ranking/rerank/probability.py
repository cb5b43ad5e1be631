"""Turns scores into probabilities of relevance, by logistic regression (Platt 1999)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.query._walks import scored_leaves
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Floats

Weight = Annotated[float, Range(-1000, 1000)]


@dataclass(frozen=True)
class Probability(Reranker):
    """Give each hit a probability of relevance, by weights that `findry tune` fits.

    No document gets a higher one than a document above it.
    """

    bias: Weight = 0.0
    share_of_best: Weight = 0.0
    log_rank: Weight = 0.0
    log_best: Weight = 0.0  # of the best score for each word of the query

    def apply(self, search: Search) -> Search:
        docs = search.ranking.docs

        def probability(doc: int) -> float:
            logits = features(search) @ [
                self.bias,
                self.share_of_best,
                self.log_rank,
                self.log_best,
            ]
            logit = logits[: np.argmax(docs == doc) + 1].min()
            return float(0.5 + np.tanh(logit / 2) / 2)

        return search.with_ranking(search.ranking._replace(probability=probability))


def features(search: Search) -> Floats:
    """A row for each ranked document, and a column for each of `Probability`'s weights."""
    scores, words = search.ranking.scores, max(len(scored_leaves(search.query)), 1)
    best, ones = scores.max(initial=1e-9), np.ones(len(scores))
    return np.column_stack(
        [ones, scores / best, np.log(np.cumsum(ones)), ones * np.log1p(best / words**0.5)]
    )
