"""Mixes the ranking so far with a measure that can find documents that use other words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from findry.backends.bm25 import Bm25Params
from findry.backends.snapshot import Snapshot
from findry.query._walks import any_of, broadened
from findry.query.explanation import Explanation
from findry.query.tree import EVERYTHING, Listed, Prefer
from findry.ranking.search import NO_RANKING, Ranking, Search
from findry.support.arrays import Floats, Integers

_MIN_SPREAD = 0.01  # keeps a line through a few close scores from being steep


class Measure(NamedTuple):
    description: str
    of: Callable[[Integers], Floats]  # higher is better, 0 or less is no match, and NaN unknown
    found: Integers  # the documents that it adds


def candidates(search: Search, depth: int) -> Snapshot:
    """The documents that meet all that the query requires, whether or not they have its words.

    On a cluster they are only the first of those that an earlier stage found.
    """
    snapshot = search.snapshot
    if not snapshot.capabilities.reads_every_match and search.ranking is not NO_RANKING:
        return snapshot.within(search.ranking.docs[:depth])
    return snapshot.filtered(broadened(search.query, EVERYTHING))


def blended(search: Search, measure: Measure, share: float, depth: int) -> Search:
    """The first `depth` documents and those found, by a sum of scores that each go up to 1.

    The other matches follow in the order that they had.
    """
    snapshot, before = search.snapshot, search.ranking
    found = Listed(measure.found)
    query = Prefer(found, search.query) if before is NO_RANKING else any_of([search.query, found])
    if search.order:
        docs, _ = snapshot.top(query, Bm25Params(), search.depth, search.order)

        def reason(doc: int) -> Explanation:
            return Explanation(float(known(np.array([doc]))[0]), measure.description)

        def known(docs: Integers) -> Floats:
            return np.nan_to_num(measure.of(docs))

        return search.with_query(query).with_ranking(Ranking(docs, known(docs), reason))

    head, scores = before.docs[:depth], before.scores[:depth]
    pool = np.concatenate([head, np.setdiff1d(measure.found, head)])
    words, values = np.zeros(len(pool)), measure.of(pool)
    words[: len(head)] = (1 - share) * _scaled(scores - before.floor(depth))
    is_unknown = np.isnan(values)
    values[: len(head)] = imputed(values[: len(head)], _scaled(scores - before.floor(depth)))
    measured = share * _scaled(np.fmax(values, 0))

    def explain(doc: int) -> Explanation:
        if doc not in pool:
            return Explanation(0.0, f"not in the first {depth:,}")
        row = int(np.argmax(pool == doc))
        value = "expected from its words" if is_unknown[row] else f"{values[row]:.3f}"
        parts = [Explanation(float(measured[row]), f"{measure.description}: {value}")]
        if words[row]:
            description = f"words, scaled to at most {1 - share:g}"
            parts.insert(0, Explanation(float(words[row]), description, (before.explain(doc),)))
        return Explanation(sum(part.value for part in parts), "sum of", tuple(parts))

    docs, totals = snapshot.best(pool, (words + measured).round(10), len(pool))
    rest = before.docs[depth:][~np.isin(before.docs[depth:], pool)]
    ranking = Ranking(np.append(docs, rest), np.append(totals, np.zeros(len(rest))), explain)
    return search.with_query(query).with_ranking(ranking)


def imputed(values: Floats, scores: Floats) -> Floats:
    """Values with each NaN replaced by what a line through the others gives for its score."""
    if (is_known := ~np.isnan(values)).all():
        return values
    if not is_known.any():
        return scores
    known, known_scores = values[is_known], scores[is_known]
    spread = known_scores - known_scores.mean()
    slope = max((spread * known).sum() / ((spread * spread).sum() + _MIN_SPREAD), 0)
    return np.where(is_known, values, known.mean() + slope * (scores - known_scores.mean()))


def _scaled(values: Floats) -> Floats:
    scaled: Floats = values / (values.max(initial=0) or 1)
    return scaled
