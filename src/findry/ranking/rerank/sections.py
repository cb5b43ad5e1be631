"""Rank a long document by its best section."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.snapshot import SectionCounts
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Floats

_K1, _B = 1.2, 0.75
_MAX_USUAL_SECTION_LENGTH = 200  # words


@dataclass(frozen=True)
class BestSection(Reranker):
    """Raise a document's score by `share` of the way to that of its best section (Callan 1994)."""

    share: Annotated[float, Range(0, 1)] = 0.75
    heading: Annotated[float, Range(0, 10)] = 1.0
    depth: Annotated[int, Range(1, 10_000)] = 50

    def apply(self, search: Search) -> Search:
        docs, scores = search.ranking.docs[: self.depth], search.ranking.scores[: self.depth]
        found = search.snapshot.section_counts(search.query, docs)
        if found is None or not len(docs):
            return search
        best = scores.copy()
        np.maximum.at(best, found.rows, self.scores(found, search.snapshot.mean_length))
        bonus = {"best section": self.share * (best - scores)}
        return search.with_ranking(search.ranking.with_bonuses(bonus))

    def scores(self, found: SectionCounts, mean_length: float) -> Floats:
        """A section's BM25, as if it were a document, and more as its heading is the query."""
        usual = min(max(mean_length, 1), _MAX_USUAL_SECTION_LENGTH)
        frequencies = found.text_counts / (1 - _B + _B * found.text_lengths / usual)[:, None]
        in_heading = np.minimum(found.heading_counts, 1)
        matched_share = np.minimum(in_heading.sum(axis=1) / np.maximum(found.heading_lengths, 1), 1)
        by_word = (
            frequencies / (_K1 + frequencies) + self.heading * in_heading * matched_share[:, None]
        )
        scores: Floats = (by_word * found.weights).sum(axis=1)
        return scores
