"""Reranking by term proximity and exact spelling."""

from dataclasses import dataclass
from typing import Annotated

from findry.ranking.parameters import Range
from findry.ranking.rerank._bonuses import closeness_and_exactness
from findry.ranking.search import Search
from findry.ranking.stage import Reranker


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
        closeness, exactness = closeness_and_exactness(found, len(docs))
        bonuses = {
            "query words close together": self.proximity * closeness,
            "spelled as typed": self.spelling * exactness,
        }
        return search.with_ranking(search.ranking.with_bonuses(bonuses))
