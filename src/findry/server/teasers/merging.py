"""Merges the ranking of readable documents with that of teasers.

Each keeps its own order. Their scores aren't on one scale, so the teasers' are scaled until the
best teaser stands to the best readable document as it would by BM25F in one collection of both.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from findry.backends._idf import inverse_doc_freq
from findry.backends.snapshot import QueryWords
from findry.query._walks import any_of
from findry.query.tree import Boost, Leaf
from findry.ranking.retrieve.bm25 import BM25F
from findry.ranking.search import Search
from findry.results.hit import Hit
from findry.results.results import Results

_LEADERS = 20  # the first hits, among which the best match by words is looked for


class Hits(list[Hit]):
    """One page of hits, and how many there are on all pages."""

    def __init__(self, hits: Iterable[Hit], total: int) -> None:
        super().__init__(hits)
        self.total = total


def merged_page(readable: Search, locked: Search, offset: int, limit: int) -> list[Hit]:
    """One page of the hits of two searches.

    Both searches must have ranked `offset + limit` documents. Readable ones win ties.
    """
    scores = locked.ranking.scores * _scale(readable, locked)
    locked = locked.with_ranking(locked.ranking._replace(scores=scores))
    end = offset + limit
    firsts = readable.ranking.scores[:end]
    order = np.argsort(-np.append(firsts, scores[:end]), kind="stable")[:end]
    is_locked = order >= len(firsts)
    pages = [
        iter(Results(search, search.text, int(is_own[:offset].sum()), int(is_own.sum()), ()))
        for search, is_own in [(readable, ~is_locked), (locked, is_locked)]
    ]
    return [next(pages[side]) for side in is_locked[offset:].tolist()]


def _scale(readable: Search, locked: Search) -> float:
    """What the teasers' scores are multiplied by."""
    best_readable, best_locked = (
        float(search.ranking.scores.max(initial=0)) for search in (readable, locked)
    )
    if not (best_readable and best_locked):
        return 1.0
    by_words = _best_joint_scores([readable, locked])
    # A hit that was found by meaning alone is taken to be as good as the best teaser.
    ratio = by_words[1] / by_words[0] if all(by_words) else 1.0
    return ratio * best_readable / best_locked


def _best_joint_scores(searches: Sequence[Search]) -> list[float]:
    """The highest BM25F among each one's first hits, with the idf of them all together."""
    all_words = list(map(_scored_words, searches))
    doc_count = sum(search.snapshot.doc_count for search in searches)
    doc_freqs: Counter[str] = Counter()
    for words in all_words:
        doc_freqs.update(dict(zip(map(str, words.leaves), map(int, words.doc_freqs), strict=True)))

    def best_score(search: Search, words: QueryWords) -> float:
        def reweighted(leaf: Leaf, weight: float, doc_freq: int) -> Boost:
            joint_idf = inverse_doc_freq(doc_freqs[str(leaf)], doc_count)
            own_idf = inverse_doc_freq(doc_freq, search.snapshot.doc_count)
            return Boost(leaf, weight * joint_idf / own_idf)

        query = any_of(map(reweighted, words.leaves, words.weights, words.doc_freqs))
        params = BM25F().params(search.settings)
        return float(search.snapshot.scores(query, params, search.ranking.docs[:_LEADERS]).max())

    return list(map(best_score, searches, all_words))


def _scored_words(search: Search) -> QueryWords:
    return search.snapshot.term_vectors(search.query, search.ranking.docs[:1], 1).query
