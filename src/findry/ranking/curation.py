"""What an operator has chosen for particular queries: synonyms, and documents to pin."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from findry.query._walks import any_of
from findry.query.explanation import Explanation
from findry.query.tree import Listed
from findry.ranking.search import Search
from findry.ranking.stage import Reranker

PINNED = "pinned by the operator"


class Curation(NamedTuple):
    synonyms: tuple[tuple[str, ...], ...] = ()
    pins: Mapping[str, tuple[str, ...]] = {}  # ids, by `pin_key`


def pin_key(query: str) -> str:
    """The same for queries that differ only in case and spacing. An operator such as - counts."""
    return " ".join(query.casefold().split())


@dataclass(frozen=True)
class Pins(Reranker):
    """Put some documents first, if the searcher may see them and they pass the filter."""

    ids: tuple[str, ...]

    def apply(self, search: Search) -> Search:
        snapshot, ranking = search.snapshot, search.ranking
        docs = snapshot.find_all(self.ids)
        docs = docs[docs >= 0]
        docs = docs[np.isin(docs, snapshot.within(docs).matches(Listed(docs)))]
        if not len(docs):
            return search
        best, is_other = ranking.scores.max(initial=0), ~np.isin(ranking.docs, docs)
        scores = best + (abs(best) or 1) * np.arange(len(docs), 0, -1) / 100
        pinned = dict(zip(docs.tolist(), scores.tolist(), strict=True))
        probability = ranking.probability
        return search.with_query(any_of([search.query, Listed(docs)])).with_ranking(
            ranking._replace(
                docs=np.append(docs, ranking.docs[is_other]),
                scores=np.append(scores, ranking.scores[is_other]),
                explain=lambda doc: (
                    Explanation(pinned[doc], PINNED) if doc in pinned else ranking.explain(doc)
                ),
                probability=probability and (lambda doc: 1 if doc in pinned else probability(doc)),
            )
        )
