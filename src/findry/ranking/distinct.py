"""The best hit for each value of a field."""

from collections.abc import Callable

import numpy as np

from findry.ranking.search import Search

_DEEPER = 8  # times, when the documents so far have too few values


def distinct(search: Search, rank: Callable[[Search], Search], field: str, wanted: int) -> Search:
    """Rank ever more documents until enough of them differ, and keep the first of each value."""
    while True:
        ranking = (ranked := rank(search)).ranking
        groups = ranked.snapshot.value_groups(field, ranking.docs)
        firsts = np.sort(np.unique(groups, return_index=True)[1])
        if len(firsts) >= wanted or len(ranking.docs) < search.depth:
            kept = ranking._replace(docs=ranking.docs[firsts], scores=ranking.scores[firsts])
            return ranked.with_ranking(kept)
        search = search._replace(depth=search.depth * _DEEPER)


def distinct_count(search: Search, field: str) -> int:
    """How many hits `distinct` leaves, on all pages."""
    snapshot = search.snapshot
    return len(np.unique(snapshot.value_groups(field, snapshot.matches(search.query))))
