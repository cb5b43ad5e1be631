"""What `findry tune` gains on queries that it never saw.

    python benchmarks/tuning.py DATA_FOLDER PART MINUTES [SET...]

PART is judgments, bad-start, neuro-fuzzy or generated. Sets with training judgments are tuned on
those, and the others on a random half of their queries.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from engines import read_corpus

import findry
from findry.evaluation.dataset import load_dataset

SETS = ["scifact", "nfcorpus", "cranfield", "cisi"]
BAD = """
[[stage]]
type = "bm25f"
k1 = 20
b = 0
title = 0.01
"""


def split(folder: Path):
    if (folder / "qrels/train.tsv").exists():
        return load_dataset(folder, "train"), load_dataset(folder)
    whole = load_dataset(folder)
    ids = np.random.default_rng(0).permutation(list(whole.queries)).tolist()
    return [
        replace(
            whole,
            queries={id: whole.queries[id] for id in half},
            judgments={id: whole.judgments[id] for id in half},
        )
        for half in (ids[::2], ids[1::2])
    ]


def run(folder: Path, part: str, minutes: float, index: findry.Index) -> None:
    index.add(read_corpus(folder, "title", "text"))
    train, test = (None, load_dataset(folder)) if part == "generated" else split(folder)
    if part == "bad-start":
        (index.path / "pipeline.toml").write_text(BAD)
    start, began = "neuro-fuzzy" if part == "neuro-fuzzy" else index.pipeline, time.perf_counter()
    result = findry.tune(index, train, pipeline=start, minutes=minutes)
    elapsed = time.perf_counter() - began
    for model in result.pipeline.needs():
        index.train(model)
    pipelines = {
        "bm25": "bm25",
        "default": "default",
        "start": start,
        "proposed": result.pipeline,
        "in use": index.pipeline,
    }
    report = findry.evaluate(test, pipelines, index=index, measures=["nDCG@10"], depth=10)
    means = {name: one["nDCG@10"] for name, one in report.means.items()}
    print(
        f"{folder.name}, {part}:",
        *(f"{name} {mean:.4f}," for name, mean in means.items()),
        (
            f"gain {means['in use'] / means['default'] - 1:+.1%}, saved {result.is_saved} "
            f"(held out {result.gain:+.1%}, p {result.p:.3f}),"
        ),
        (
            f"{result.tried} tried in {elapsed:.0f} s, probability error "
            f"{report.runs[-1].probability_error}"
        ),
    )
    print(
        "  ",
        [
            stage
            for stage in result.pipeline.stages
            if stage not in findry.Pipeline.load("default").stages
        ],
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[4:] or SETS:
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(sys.argv[1], name), sys.argv[2], float(sys.argv[3]), findry.create(scratch))
