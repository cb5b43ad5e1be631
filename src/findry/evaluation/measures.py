"""Scores rankings against judgments, with ir_measures."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import ir_measures
import numpy as np

from findry.errors import UsageError
from findry.evaluation.judgments import Judgments
from findry.support.arrays import Floats

DEFAULT_MEASURES = ("nDCG@10", "MAP", "MRR", "P@10", "R@100")
RECALL_LEVELS = [level / 10 for level in range(11)]
CONFUSION_DEPTH = 10


class Confusion(NamedTuple):
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    def rates(self) -> dict[str, float]:
        found, wrong, missed, rejected = self
        return {
            "accuracy": (found + rejected) / max(sum(self), 1),
            "precision": found / max(found + wrong, 1),
            "sensitivity": found / max(found + missed, 1),
            "specificity": rejected / max(rejected + wrong, 1),
        }


class Scorer:
    def __init__(self, names: Sequence[str], judgments: Judgments) -> None:
        self._judgments = judgments
        curve = {f"IPrec@{level}": ir_measures.IPrec @ level for level in RECALL_LEVELS}
        self._measures = {name: _measure(name) for name in names} | curve
        try:
            self._evaluator = ir_measures.evaluator(set(self._measures.values()), judgments)
        except (ValueError, AssertionError) as error:
            raise UsageError(f"Can't compute {', '.join(names)}: {error}") from error

    def by_query(self, rankings: Mapping[str, Sequence[str]]) -> dict[str, Floats]:
        """Each query's value for each measure and each level of recall.

        A query with no results scores 0.
        """
        # trec_eval would break ties in its own way, so it gets ranks for scores.
        run = {
            query: {id: -float(rank) for rank, id in enumerate(ids)}
            for query, ids in rankings.items()
            if ids
        }
        values = {
            (metric.measure, metric.query_id): metric.value
            for metric in self._evaluator.iter_calc(run)
        }
        return {
            name: np.nan_to_num(
                np.array([values.get((measure, query), 0) for query in self._judgments], float)
            )
            for name, measure in self._measures.items()
        }

    def confusion(self, rankings: Mapping[str, Sequence[str]], doc_count: int) -> Confusion:
        """The confusion counts over all queries, taking each one's first ten results as its
        positives.
        """
        found = shown = relevant = 0
        for query, grades in self._judgments.items():
            first = rankings[query][:CONFUSION_DEPTH]
            found += sum(grades.get(id, 0) > 0 for id in first)
            shown, relevant = (
                shown + len(first),
                relevant + sum(grade > 0 for grade in grades.values()),
            )
        rejected = doc_count * len(self._judgments) - shown - (relevant - found)
        return Confusion(found, shown - found, relevant - found, max(rejected, 0))


def _measure(name: str) -> Any:
    try:
        return ir_measures.parse_measure(name)
    except (ValueError, NameError, SyntaxError, TypeError) as error:
        raise UsageError(
            f'"{name}" is not a measure. Write one like {", ".join(DEFAULT_MEASURES)}.'
        ) from error
