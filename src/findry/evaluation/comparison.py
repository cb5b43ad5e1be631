"""The runs of an experiment, and how they compare."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from findry.evaluation.dataset import Dataset
from findry.evaluation.measures import RECALL_LEVELS, Confusion
from findry.evaluation.statistics import holm, paired_p_value
from findry.support.arrays import Floats, Integers
from findry.support.text_table import table

_QUERY_LENGTHS = {"1-2": (0, 2), "3-5": (3, 5), "6-10": (6, 10), "11+": (11, np.inf)}


@dataclass(frozen=True)
class Run:
    """One system's results."""

    name: str
    rankings: dict[str, list[str]]
    scores: dict[str, list[float]]
    seconds: Floats  # for each query that it was asked
    query_lengths: Integers  # of those, in words
    values: dict[str, Floats]  # by measure, for each query that is judged
    confusion: Confusion
    probability_error: float | None  # the mean absolute one of the first ten, if it gives any

    @property
    def is_from_file(self) -> bool:
        return not len(self.seconds)

    @property
    def milliseconds(self) -> float | None:
        """The mean time of a query."""
        return None if self.is_from_file else 1000 * float(self.seconds.mean())

    @property
    def precision_by_recall(self) -> list[float]:
        return [float(self.values[f"IPrec@{level}"].mean()) for level in RECALL_LEVELS]


class Comparison(NamedTuple):
    """How a pipeline compares with the baseline, query by query.

    `p` is corrected for all the comparisons.
    """

    wins: int
    losses: int
    p: float

    def cells(self) -> list[str]:
        return [str(self.wins), str(self.losses), f"{self.p:.4f}" if self.p >= 1e-4 else "<0.0001"]


def compared(changes: dict[str, Floats]) -> dict[str, Comparison]:
    """Compare some pipelines with a baseline, given each one's change for each query."""
    corrected = holm(list(map(paired_p_value, changes.values())))
    return {
        name: Comparison(int((change > 1e-12).sum()), int((change < -1e-12).sum()), p)
        for (name, change), p in zip(changes.items(), corrected, strict=True)
    }


@dataclass(frozen=True, repr=False)
class Evaluation:
    dataset: Dataset
    doc_count: int | None  # if there was an index
    measures: list[str]
    runs: list[Run]  # the first is the baseline
    missing_ids: list[str]  # judged, but not in the index
    drops_own_ids: bool = False  # since the queries are documents of the collection

    @property
    def unanswerable(self) -> list[str]:
        """The judged queries that have no relevant document."""
        return [id for id, grades in self.dataset.judgments.items() if max(grades.values()) <= 0]

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """The mean of each measure, by pipeline and then by measure."""
        return {
            run.name: {name: float(run.values[name].mean()) for name in self.measures}
            for run in self.runs
        }

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        return compared({run.name: self.changes(run) for run in self.runs[1:] if self.measures})

    def changes(self, run: Run) -> Floats:
        """Each query's change from the baseline, in the first measure."""
        return run.values[self.measures[0]] - self.runs[0].values[self.measures[0]]

    def milliseconds_by_words(self, run: Run) -> dict[str, float]:
        """The mean time of queries of each length."""
        words = run.query_lengths
        groups = {
            name: run.seconds[(words >= low) & (words <= high)]
            for name, (low, high) in _QUERY_LENGTHS.items()
        }
        return {
            name: 1000 * float(seconds.mean()) for name, seconds in groups.items() if len(seconds)
        }

    def rows(self) -> list[list[str]]:
        """The table, header first."""
        rows = [["pipeline", *self.measures, "ms/query", "wins", "losses", "p"]]
        for run in self.runs:
            means = [f"{mean:.4f}" for mean in self.means[run.name].values()]
            versus = self.comparisons.get(run.name)
            tested = versus.cells() if versus else [""] * 3
            time = "" if run.milliseconds is None else f"{run.milliseconds:.2f}"
            rows.append([run.name, *means, time, *tested])
        return rows if self.measures else [row[:2] for row in rows]

    def notes(self) -> list[str]:
        notes = []
        if not self.measures:
            notes.append("There are no judgments, so nothing is scored. --output writes the runs.")
        if self.drops_own_ids:
            notes.append("The queries are documents of the collection, so none may find itself.")
        if self.comparisons:
            notes.append(
                f"Wins, losses and p compare {self.measures[0]} with "
                f"{self.runs[0].name}'s, by a paired "
                "randomisation test with Holm's correction. Above 0.05, a difference may be chance."
            )
        notes += [
            f"The probabilities of {run.name} have a mean absolute error of "
            f"{run.probability_error:.3f}."
            for run in self.runs
            if run.probability_error is not None
        ]
        for ids, problem in (
            (self.missing_ids, "Judged ids that are not in the index, and so can't be found"),
            (self.dataset.lost_queries, "Judged queries that have no text, and so find nothing"),
            (self.unanswerable, "Judged queries that have no relevant document, and so score 0"),
        ):
            if ids:
                notes.append(
                    f"{problem}: {len(ids):,} ({', '.join(ids[:5])}{', …' * (len(ids) > 5)})."
                )
        return notes

    @property
    def title(self) -> str:
        count = len(self.dataset.queries or self.dataset.other_queries)
        documents = "" if self.doc_count is None else f", {self.doc_count:,} documents"
        return f"{self.dataset.name}: {count:,} {'query' if count == 1 else 'queries'}{documents}"

    def to_dict(self) -> dict[str, Any]:
        queries = self.dataset.queries
        pipelines = {
            run.name: {
                "measures": self.means[run.name],
                **(self.comparisons[run.name]._asdict() if run.name in self.comparisons else {}),
                "milliseconds_per_query": run.milliseconds,
                "milliseconds_by_words": self.milliseconds_by_words(run),
                "seconds_for_all_queries": float(run.seconds.sum()),
                "queries_without_results": sum(not ids for ids in run.rankings.values()),
                "confusion": run.confusion._asdict() | run.confusion.rates(),
                "probability_error": run.probability_error,
                "precision_by_recall": run.precision_by_recall if self.measures else [],
                "by_query": {
                    name: dict(zip(queries, run.values[name].tolist(), strict=True))
                    for name in self.measures
                },
            }
            for run in self.runs
        }
        return {
            "dataset": self.dataset.name,
            "documents": self.doc_count,
            "queries": len(queries or self.dataset.other_queries),
            "baseline": self.runs[0].name,
            "missing_ids": self.missing_ids,
            "lost_queries": self.dataset.lost_queries,
            "queries_without_relevant_documents": self.unanswerable,
            "pipelines": pipelines,
        }

    def __str__(self) -> str:
        return "\n".join([self.title, "", table(self.rows()), "", *self.notes()]).rstrip()

    __repr__ = __str__
