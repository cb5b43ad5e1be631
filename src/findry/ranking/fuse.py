"""Fusion of whole pipelines."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.errors import UsageError
from findry.query._walks import any_of
from findry.query.explanation import Explanation
from findry.ranking.combiners import Combiner, combined
from findry.ranking.parameters import Range
from findry.ranking.pipeline import Pipeline, PipelineSource
from findry.ranking.search import Search
from findry.ranking.stage import Retriever


@dataclass(frozen=True)
class Fuse(Retriever):
    """Run several pipelines, and combine the first `depth` documents of each.

    The depth is fixed, so that all pages come from one ranking. Other matches follow, unscored.
    """

    pipelines: tuple[PipelineSource, ...] = ()
    weights: tuple[float, ...] = ()  # 1 each, if none are given
    method: Combiner = "sumscore"
    rank_offset: Annotated[float, Range(0, 1000)] = 60
    depth: Annotated[int, Range(1, 10_000)] = 1000

    def __post_init__(self) -> None:
        if not isinstance(self.pipelines, tuple | list) or not self.pipelines:
            raise UsageError("Fuse's pipelines must be a list of pipelines.")
        weights = self.weights or (1,) * len(self.pipelines)
        if (
            not isinstance(weights, tuple | list)
            or len(weights) != len(self.pipelines)
            or not all(
                isinstance(weight, int | float) and 0 <= weight <= 1000 for weight in weights
            )
        ):
            raise UsageError("Fuse's weights must be a number from 0 to 1,000 for each pipeline.")
        vars(self).update(
            pipelines=tuple(map(Pipeline.load, self.pipelines)), weights=tuple(weights)
        )

    @property
    def members(self) -> list[Pipeline]:
        return list(map(Pipeline.load, self.pipelines))

    def apply(self, search: Search) -> Search:
        members = self.members
        runs = [
            member.apply(search._replace(depth=max(self.depth, member.depth), order=()))
            for member in members
        ]
        heads = [run.ranking.docs[: self.depth] for run in runs]
        docs = np.unique(np.concatenate(heads))
        table = np.full((len(runs), len(docs)), np.nan)
        for row, run, head in zip(table, runs, heads, strict=True):
            row[np.searchsorted(docs, head)] = run.ranking.scores[: len(head)]
        shares = combined(self.method, table, np.array(self.weights, float), self.rank_offset)

        def explain(doc: int) -> Explanation:
            if doc not in docs:
                return Explanation(0.0, f"not in the first {self.depth:,} of any ranking")
            column = np.searchsorted(docs, doc)
            run_reasons = [
                (run.ranking.explain(doc),) if doc in head else ()
                for run, head in zip(runs, heads, strict=True)
            ]
            if self.method == "condorcet":
                return Explanation(
                    float(shares[0, column]), "pairwise wins, under", sum(run_reasons, ())
                )
            parts = tuple(
                Explanation(float(share), f"from {member.name}, with weight {weight:g}", reasons)
                for share, member, weight, reasons in zip(
                    shares[:, column], members, self.weights, run_reasons, strict=True
                )
            )
            return Explanation(sum(part.value for part in parts), f"fusion by {self.method}", parts)

        matches = np.unique(np.concatenate([run.snapshot.matches(run.query) for run in runs]))
        scores = np.zeros(len(matches))
        scores[np.searchsorted(matches, docs)] = shares.sum(axis=0)
        query = any_of(dict.fromkeys(run.query for run in runs))
        vector = next((run.vector for run in runs if run.vector is not None), None)
        fused = search._replace(
            snapshot=search.snapshot.within(matches), query=query, vector=vector
        )
        return fused.with_scores(matches, scores, explain)
