"""Four ways to make one ranking of several, whether of terms or of documents.

Each takes a table with a row for each ranking and a column for each candidate, holding NaN where a
ranking lacks the candidate, and a weight for each row.
"""

from typing import Literal, TypeAlias

import numpy as np

from findry.support.arrays import Floats

Combiner: TypeAlias = Literal["borda", "condorcet", "reciprocal", "sumscore"]


def combined(method: Combiner, scores: Floats, weights: Floats, offset: float = 0) -> Floats:
    """What each ranking adds to each candidate. `offset` is added to ranks by "reciprocal"."""
    if method == "condorcet":
        return condorcet(scores, weights)[None]
    if method == "reciprocal":
        return weights[:, None] * reciprocal(scores, offset)
    return weights[:, None] * (borda(scores) if method == "borda" else min_max(scores))


def ranks(scores: Floats) -> Floats:
    """The rank of each score, from 1. Equal scores share the mean of their ranks."""
    found = np.full(scores.shape, np.nan)
    for row, out in zip(-scores, found, strict=True):
        known = ~np.isnan(row)
        ordered = np.sort(row[known])
        out[known] = (
            np.searchsorted(ordered, row[known]) + np.searchsorted(ordered, row[known], "right") + 1
        ) / 2
    return found


def borda(scores: Floats) -> Floats:
    """k points, k − 1, and so on. The unranked share what is left (Aslam and Montague 2001)."""
    left_over: Floats = (np.isnan(scores).sum(axis=1, keepdims=True) + 1) / 2
    points: Floats = scores.shape[1] + 1 - ranks(scores)
    return np.where(np.isnan(scores), left_over, points)


def reciprocal(scores: Floats, offset: float) -> Floats:
    """1 / (offset + rank) (Cormack, Clarke and Büttcher 2009)."""
    return np.nan_to_num(1 / (offset + ranks(scores)))


def min_max(scores: Floats) -> Floats:
    """Scores stretched from 0 to 1, for CombSUM (Fox and Shaw 1994)."""
    low = np.fmin.reduce(scores, axis=1, keepdims=True, initial=np.inf)
    spread = np.fmax.reduce(scores, axis=1, keepdims=True, initial=-np.inf) - low
    stretched = np.divide(scores - low, spread, out=np.ones(scores.shape), where=spread > 0)
    return np.where(np.isnan(scores), 0.0, stretched)


def condorcet(scores: Floats, weights: Floats) -> Floats:
    """Pairwise wins by a weighted majority, a draw being a half (Montague and Aslam 2002)."""
    table, wins = np.nan_to_num(scores, nan=-np.inf), np.zeros(scores.shape[1])
    for start in range(0, len(wins), 256):
        margins = np.zeros((len(wins[start : start + 256]), len(wins)))
        for row, weight in zip(table, weights, strict=True):
            block = row[start : start + 256, None]
            margins += weight * ((block > row).view(np.int8) - (block < row).view(np.int8))
        wins[start : start + 256] = (np.sign(margins.round(9)).sum(axis=1) + len(wins) - 1) / 2
    return wins
