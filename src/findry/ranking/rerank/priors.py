"""Prefer documents that are recent or popular, but never by much."""

import time
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.snapshot import Snapshot
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Priors(Reranker):
    """Prefer recent and popular documents.

    Each prior raises a score by at most its own share, so a poor match can't pass a good one.
    """

    date: Annotated[float, Range(0, 1)] = 0.1
    votes: Annotated[float, Range(0, 1)] = 0.1
    views: Annotated[float, Range(0, 1)] = 0.05
    half_life_days: Annotated[float, Range(1, 3650)] = 180
    depth: Annotated[int, Range(1, 10_000)] = 100

    def apply(self, search: Search) -> Search:
        snapshot, docs = search.snapshot, search.ranking.docs[: self.depth]
        scores = search.ranking.scores[: self.depth]
        bonuses = {
            "recent": scores * self.date * recency(snapshot, docs, self.half_life_days),
            "votes": scores * self.votes * popularity(snapshot, docs, "votes"),
            "views": scores * self.views * popularity(snapshot, docs, "views"),
        }
        return search.with_ranking(search.ranking.with_bonuses(bonuses))


def recency(snapshot: Snapshot, docs: Integers, half_life_days: float) -> Floats:
    """Each document's recency, from 1 down, or 0 with no date.

    Age counts from the newest document, to suit archives.
    """
    newest = snapshot.highest("date", are_dates=True)
    ages = min(newest, time.time() // 86_400 + 1) - snapshot.numbers("date", docs, are_dates=True)
    return np.nan_to_num(0.5 ** np.minimum(np.maximum(ages, 0) / half_life_days, 500))


def popularity(snapshot: Snapshot, docs: Integers, field: str) -> Floats:
    """Each document's count in a field, from 0 to 1 on a logarithmic scale up to the collection's
    highest.
    """
    highest = max(snapshot.highest(field), 1.0)
    shares: Floats = np.log1p(np.fmax(snapshot.numbers(field, docs), 0)) / np.log1p(highest)
    return shares
