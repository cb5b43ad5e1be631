"""tf-idf in which every matching word also earns the document's freshness and votes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.snapshot import TermVectors
from findry.ranking.parameters import Range
from findry.ranking.rerank.priors import recency
from findry.ranking.retrieve.term_scorer import Matches, TermScorer
from findry.ranking.search import Search
from findry.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Trending(TermScorer):
    """Σ (1 + ln tf) · log₁₀(N / df) + (1 + log₁₀ freshness) + (1 + log₁₀ votes).

    Freshness falls from 10 to 1. There is no cosine, which would cancel the boost.
    """

    half_life_days: Annotated[float, Range(1, 3650)] = 180

    def contributions(
        self, vectors: TermVectors, matches: Matches, search: Search, docs: Integers
    ) -> Floats:
        snapshot = search.snapshot
        freshness = 1 + 9 * recency(snapshot, docs, self.half_life_days)
        votes = 1 + np.fmax(snapshot.numbers("votes", docs), 0)
        idf = np.log10(np.maximum(snapshot.doc_count / vectors.query.doc_freqs[matches.words], 1))
        boosts = 2 + np.log10(freshness) + np.log10(votes)
        values: Floats = (1 + np.log(matches.counts)) * idf + boosts[matches.rows]
        return values
