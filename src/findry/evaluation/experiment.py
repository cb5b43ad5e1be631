"""Runs pipelines on a data set."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from findry.api.index import PathLike, create
from findry.api.view import View
from findry.errors import UsageError
from findry.evaluation.comparison import Run
from findry.evaluation.dataset import Dataset, load_dataset
from findry.evaluation.measures import CONFUSION_DEPTH, DEFAULT_MEASURES, Scorer
from findry.evaluation.report import Report
from findry.ranking.pipeline import Pipeline, PipelineSource


def evaluate(
    dataset: PathLike | Dataset,
    pipelines: Iterable[PipelineSource] | Mapping[str, PipelineSource] = ("bm25", "default"),
    *,
    index: View | None = None,
    measures: Sequence[str] = DEFAULT_MEASURES,
    depth: int = 1000,
    split: str = "test",
    topics: PathLike | None = None,
    qrels: PathLike | None = None,
    language: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Compare pipelines with the first of them, by the first measure. See docs/evaluation.md.

    The data set's documents are indexed for the run, and the pipelines' models trained,
    unless an `index` is given.
    """
    named = named_pipelines(pipelines)
    if not isinstance(dataset, Dataset):
        files = [None if path is None else Path(path) for path in (topics, qrels)]
        dataset = load_dataset(Path(dataset), split, *files)
    measures = [measures] if isinstance(measures, str) else list(measures)
    if not measures or not isinstance(depth, int) or depth < 1:
        raise UsageError("An evaluation needs a measure, and a depth of at least 1.")
    scorer = Scorer(measures, dataset.judgments)
    with ExitStack() as stack:
        if index is None:
            if dataset.documents is None:
                raise UsageError(
                    f"{dataset.name} has no documents. Give the index that it is about."
                )
            index = stack.enter_context(create(stack.enter_context(TemporaryDirectory()), language))
            dataset.fill(index)
            for model in dict.fromkeys(
                name for pipeline in named.values() for name in pipeline.needs()
            ):
                index.train(model)
        runs: list[Run] = []
        total = len(named) * len(dataset.queries)
        for name, pipeline in named.items():
            index.search(
                next(iter(dataset.queries.values())), pipeline=pipeline, syntax=False
            )  # warms up
            rankings, scores, seconds, errors = {}, {}, [], []
            for id, text in dataset.queries.items():
                start = time.perf_counter()
                results = index.search(text, depth, pipeline=pipeline, syntax=False)
                rankings[id], scores[id] = results.ids, results.scores
                seconds.append(time.perf_counter() - start)
                errors += [
                    abs(hit.probability - (dataset.judgments[id].get(hit.id, 0) > 0))
                    for hit in islice(results, CONFUSION_DEPTH)
                    if hit.probability is not None
                ]
                if progress:
                    progress(len(runs) * len(dataset.queries) + len(seconds), total)
            values, confusion = scorer.by_query(rankings), scorer.confusion(rankings, len(index))
            runs.append(
                Run(
                    name,
                    rankings,
                    scores,
                    np.array(seconds),
                    values,
                    confusion,
                    float(np.mean(errors)) if errors else None,
                )
            )
        judged = {id for grades in dataset.judgments.values() for id in grades}
        return Report(
            dataset, len(index), measures, runs, sorted(id for id in judged if id not in index)
        )


def named_pipelines(
    pipelines: Iterable[PipelineSource] | Mapping[str, PipelineSource],
) -> dict[str, Pipeline]:
    if isinstance(pipelines, Mapping):
        named = {str(name): Pipeline.load(source) for name, source in pipelines.items()}
    else:
        named = {}
        for pipeline in map(
            Pipeline.load,
            [pipelines] if isinstance(pipelines, str | Pipeline | Path) else pipelines,
        ):
            named[
                f"{pipeline.name}-{len(named) + 1}" if pipeline.name in named else pipeline.name
            ] = pipeline
    if not named:
        raise UsageError("Name at least one pipeline to evaluate.")
    return named
