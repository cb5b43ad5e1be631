"""Scores pipelines on one set of queries, which is split into folds."""

from dataclasses import replace

import numpy as np

from findry.api.view import View
from findry.evaluation.dataset import Dataset
from findry.evaluation.measures import Scorer
from findry.ranking.pipeline import Pipeline
from findry.ranking.rerank.crowd import CrowdFeedback
from findry.results.results import Results
from findry.support.arrays import Floats, Mask

MEASURE, DEPTH = "nDCG@10", 10
FOLDS = 3
_MAX_QUERIES = 900


class Trial:
    def __init__(self, view: View, dataset: Dataset, generator: np.random.Generator) -> None:
        # Queries with the same text go into one fold, or one would give the other away.
        texts = generator.permutation(sorted(set(dataset.queries.values())))[:_MAX_QUERIES]
        folds = {text: number % FOLDS for number, text in enumerate(texts.tolist())}
        queries = {id: text for id, text in dataset.queries.items() if text in folds}
        self.dataset = replace(
            dataset, queries=queries, judgments={id: dataset.judgments[id] for id in queries}
        )
        self.view = view
        self.held_out: list[Mask] = [
            np.array([folds[text] == fold for text in queries.values()]) for fold in range(FOLDS)
        ]
        self._scorer = Scorer([MEASURE], self.dataset.judgments)
        self._scores: dict[Pipeline, Floats] = {}

    @property
    def tried(self) -> int:
        return len(self._scores)

    def results(self, pipeline: Pipeline, limit: int = DEPTH) -> list[Results]:
        """A pipeline's results for each query, without the crowd's feedback, which may be the very
        answers.
        """
        blind = Pipeline(stage for stage in pipeline.stages if not isinstance(stage, CrowdFeedback))
        return [
            self.view.search(text, limit, pipeline=blind, syntax=False)
            for text in self.dataset.queries.values()
        ]

    def scores(self, pipeline: Pipeline) -> Floats:
        """A pipeline's score on each query."""
        if pipeline not in self._scores:
            rankings = zip(self.dataset.queries, self.results(pipeline), strict=True)
            self._scores[pipeline] = self._scorer.by_query(
                {id: results.ids for id, results in rankings}
            )[MEASURE]
        return self._scores[pipeline]

    def grades(self, found: list[Results]) -> list[Floats]:
        """The grades of each query's hits."""
        pairs = zip(self.dataset.judgments.values(), found, strict=True)
        return [
            np.array([max(grades.get(id, 0), 0) for id in results.ids], float)
            for grades, results in pairs
        ]
