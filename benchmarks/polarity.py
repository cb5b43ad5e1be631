"""Repeats the film-review experiment of Tandan, Tripathi, Miri and Farzana.

    python benchmarks/polarity.py DATA_FOLDER/polarity-v2

In "Enhanced Neuro-Fuzzy Based Information Retrieval Technique" they report the accuracies below.
A review is called positive if it scores more for their positive query than for their negative one.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from engines import read_corpus

import findry
from findry.evaluation.measures import Confusion
from findry.ranking.retrieve.classical import TfIdf
from findry.ranking.retrieve.membership import Membership

POSITIVE, NEGATIVE = "liked movie good beautiful", "bad movie worst terrible awful"
SHAPES = {
    "S": ("s", 0.3, 95.3),
    "L": ("linear", 0.3, 94.5),
    "triangular": ("triangular", 0.1, 98.5),
}
MODELS = [
    ("cosine", TfIdf(), 93.4),
    *(
        (f"{name}, of {x}", Membership(shape, low, x=x), claimed)
        for x in ("tfidf", "impact")
        for name, (shape, low, claimed) in SHAPES.items()
    ),
]


def confusion(index: findry.Index, stage, labels: dict[str, str]) -> Confusion:
    good, bad = (
        {
            hit.id: hit.score
            for hit in index.search(query, len(index), pipeline=findry.Pipeline([stage]))
        }
        for query in (POSITIVE, NEGATIVE)
    )
    counts = Counter((good.get(id, 0) > bad.get(id, 0), label) for id, label in labels.items())
    return Confusion(
        counts[True, "pos"], counts[True, "neg"], counts[False, "pos"], counts[False, "neg"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    reviews = read_corpus(parser.parse_args().data, "text", "label")
    labels = {one["_id"]: one.pop("label") for one in reviews}
    print("| Model | TP | FP | FN | TN | Accuracy | Published |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, findry.create(scratch, "en") as index:
        index.add(reviews)
        for name, stage, claimed in MODELS:
            matrix = confusion(index, stage, labels)
            print(
                f"| {name} | {' | '.join(map(str, matrix))} | "
                f"{matrix.rates()['accuracy']:.1%} | {claimed}% |"
            )


if __name__ == "__main__":
    main()
