"""Query expansion from the best documents so far, or from those that the caller marked."""

from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Literal

import numpy as np

from findry.query._walks import any_of, broadened
from findry.query.tree import Boost, Term
from findry.ranking.combiners import combined
from findry.ranking.expand.selection import RIVALS, SELECTORS, FeedbackSet
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import FeedbackExpander
from findry.support.arrays import Floats

_VOTERS = ("kld", "bim", "rsv", "cooccurrence")
_BALLOT = 2  # times as many terms as are wanted, from each voter
_LAST_PLACE = 0.05  # of the first's score, since some combiners give the last term none
_PARAGRAPHS = 32  # of each field, so that a book isn't read through


@dataclass(frozen=True)
class Feedback(FeedbackExpander):
    """Add the best terms of the feedback documents to the query. A retrieving stage must follow.

    The first five methods each score terms. The next four combine the lists of kld, bim, rsv and
    cooccurrence, and "intersection" keeps the terms that both kld and cooccurrence chose.

    A `sift` drops the terms that are far from the query, and "genetic" then picks among the rest.
    """

    method: Literal[
        "rm3",
        "kld",
        "bim",
        "rsv",
        "cooccurrence",
        "borda",
        "condorcet",
        "reciprocal",
        "sumscore",
        "intersection",
    ] = "rm3"
    depth: Annotated[int, Range(1, 100)] = 10  # feedback documents
    terms: Annotated[int, Range(1, 200)] = 20
    share: Annotated[float, Range(0, 0.95)] = 0.3  # of the expanded query's weight
    sift: Literal["none", "semantic", "genetic"] = "none"

    @property
    def window(self) -> int:
        return self.depth + RIVALS * (self.sift == "genetic")

    def apply(self, search: Search) -> Search:
        snapshot, ranking = search.snapshot, search.ranking
        if len(search.relevant):
            docs, weights = search.relevant, np.ones(len(search.relevant))
        elif not ranking.scores[:1].any():
            return search
        else:
            docs, weights = ranking.docs[: self.depth], ranking.scores[: self.depth] ** 2
        vectors = snapshot.term_vectors(search.query, docs, _PARAGRAPHS)
        scores = self.scores(
            FeedbackSet(vectors, weights / weights.sum(), snapshot.doc_count, snapshot.mean_length)
        )
        chosen = np.flatnonzero(~np.isnan(_shortlist(scores, self.terms)))
        if not len(chosen):
            return search
        if self.sift != "none":
            from findry.ranking.expand import term_filters

            chosen = chosen[term_filters.near_the_query(search, docs, vectors, chosen)]
        budget = self.share / (1 - self.share) * max(vectors.query.weights.sum(), 1)
        shares = (budget * scores[chosen] / scores[chosen].sum()).tolist()
        added = dict(zip(map(vectors.name_of, chosen.tolist()), shares, strict=True))
        if self.sift == "genetic" and added:
            kept = term_filters.fittest_subset(search, docs, weights / weights.sum(), added)
            added = dict(compress(added.items(), kept))
        extra = any_of(Boost(Term(name), weight) for name, weight in added.items())
        return search.with_query(broadened(search.query, extra))

    def scores(self, feedback: FeedbackSet) -> Floats:
        """The selection score of each term. A term whose score isn't above 0 is never chosen."""

        def listed(name: str, size: int) -> Floats:
            # A term that no other document has can't find any.
            is_useful = feedback.vectors.doc_freqs > np.minimum(feedback.holders, 1)
            return _shortlist(SELECTORS[name](feedback) * is_useful, size)

        if self.method in ("rm3", "kld", "bim", "rsv", "cooccurrence"):
            return np.nan_to_num(listed(self.method, self.terms))
        size = _BALLOT * self.terms
        if self.method == "intersection":
            return np.nan_to_num(listed("kld", size) * (listed("cooccurrence", size) > 0))
        table = np.array([listed(name, size) for name in _VOTERS])
        named, scores = ~np.isnan(table).all(axis=0), np.zeros(table.shape[1])
        scores[named] = combined(self.method, table[:, named], np.ones(len(table))).sum(axis=0)
        scores[named] += _LAST_PLACE * (scores.max(initial=0) or 1)
        return scores


def _shortlist(scores: Floats, size: int) -> Floats:
    """The scores, with NaN for all but the highest above 0.

    Terms are in order of name, which breaks ties.
    """
    best = np.argsort(-scores.round(12), kind="stable")[:size]
    kept = np.full(len(scores), np.nan)
    kept[best] = np.where(scores[best] > 0, scores[best], np.nan)
    return kept
