"""Whether a difference between two pipelines could be chance."""

import numpy as np

from findry.support.arrays import Floats

_DRAWS = 20_000
_EXACT_UP_TO = 14  # queries that differ


def paired_p_value(differences: Floats) -> float:
    """Fisher's two-sided randomisation test, as Smucker, Allan and Carterette (2007) advise."""
    differences = differences[np.abs(differences) > 1e-12]
    count, observed = len(differences), abs(differences.sum()) - 1e-9
    if count <= _EXACT_UP_TO:
        signs = 1 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)
        return float(np.mean(np.abs(signs @ differences) >= observed))
    generator, as_extreme = np.random.default_rng(0), 0
    for _ in range(_DRAWS // 500):
        sums = generator.choice([-1.0, 1.0], (500, count)) @ differences
        as_extreme += int(np.count_nonzero(np.abs(sums) >= observed))
    return float((as_extreme + 1) / (_DRAWS + 1))


def holm(p_values: list[float]) -> list[float]:
    """The p-values, corrected for having made several comparisons (Holm 1979)."""
    order = np.argsort(p_values)
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return list(np.minimum(corrected, 1).tolist())
