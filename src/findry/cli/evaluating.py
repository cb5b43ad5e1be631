"""`findry eval`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import findry
from findry.cli.terminal import harmless, one_line, progress_bar

if TYPE_CHECKING:
    from findry.evaluation.dataset import Dataset


def evaluate(arguments: Namespace) -> None:
    """Compare pipelines and runs on queries whose right answers are known."""
    from findry.evaluation.experiment import dataset_at
    from findry.evaluation.measures import DEFAULT_MEASURES
    from findry.evaluation.questions import questions_file

    has_topics = arguments.topics or arguments.qrels or arguments.unjudged or arguments.runs
    if not has_topics and questions_file(Path(arguments.dataset)):
        _evaluate_passages(arguments)
        return
    if arguments.passages or arguments.words or arguments.within_file:
        raise findry.UsageError(
            "--passages, --words and --within-file are for a file of questions."
        )
    dataset = dataset_at(
        arguments.dataset, arguments.split, arguments.topics, arguments.qrels, arguments.unjudged
    )
    pipelines, index = arguments.pipeline or [], None
    if not (dataset.documents if pipelines else arguments.runs):
        index = index_about(dataset, arguments.index)
    if not (pipelines or arguments.runs):
        pipelines = ["bm25", "default" if index is None else index.pipeline]
    with progress_bar(f"Evaluating {dataset.name}") as show:
        report = findry.evaluate(
            dataset,
            pipelines,
            runs=arguments.runs or (),
            unjudged=arguments.unjudged,
            index=None if dataset.documents else index,
            measures=arguments.measure or DEFAULT_MEASURES,
            depth=arguments.depth,
            language=arguments.language,
            progress=lambda done, total: show(done, total, f"{done:,} searches"),
        )
    print(json.dumps(report.to_dict()) if arguments.json else harmless(str(report)))
    if arguments.output:
        report.write(arguments.output)
        if not arguments.json:
            print(f"Wrote the report and the runs to {one_line(arguments.output)}.")


def _evaluate_passages(arguments: Namespace) -> None:
    from findry.evaluation.questions import FILES_FOLDER

    if arguments.measure or arguments.output:
        raise findry.UsageError("Passages have one measure and no report. Use --json to keep it.")
    has_files = Path(arguments.dataset, FILES_FOLDER).is_dir()
    index = None if has_files else findry.open(arguments.index)
    with progress_bar("Evaluating passages") as show:
        report = findry.evaluate_passages(
            arguments.dataset,
            arguments.pipeline or ["default" if index is None else index.pipeline],
            index=index,
            limit=5 if arguments.passages is None else arguments.passages,
            words=200 if arguments.words is None else arguments.words,
            within_file=arguments.within_file,
            language=arguments.language,
            progress=lambda done, total: show(done, total, f"{done:,} searches"),
        )
    print(json.dumps(report.to_dict()) if arguments.json else harmless(str(report)))


def index_about(dataset: "Dataset", folder: str) -> findry.Index | None:
    """The user's index if the data set is about it.

    None if the data set brings documents that it doesn't hold.
    """
    try:
        index = findry.open(folder)
    except findry.IndexNotFoundError:
        if dataset.documents:
            return None
        raise
    return index if dataset.is_about(index) else None
