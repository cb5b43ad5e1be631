"""What a prior on votes does to the rank of accepted answers on a question-and-answer site.

    python benchmarks/votes.py DATA_FOLDER/stackexchange-beer

Only answers are indexed. Each question's title is a query, and its accepted answer is the target.
"""

import argparse
import tempfile
from pathlib import Path

from engines import read_corpus

import findry
from findry.evaluation.dataset import Dataset
from findry.ranking.rerank.priors import Priors


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    posts = read_corpus(folder, "kind", "title", "text", "votes", "accepted")
    answers = {one["_id"]: one for one in posts if one["kind"] == "answer"}
    questions = [one for one in posts if one["accepted"] in answers]
    queries = {one["_id"]: one["title"] for one in questions}
    dataset = Dataset(
        folder.name, queries, {one["_id"]: {one["accepted"]: 1} for one in questions}, []
    )
    default = findry.Pipeline.load("default").stages
    pipelines = {
        "default": "default",
        **{
            f"votes = {share}": findry.Pipeline([*default, Priors(0, share, 0)])
            for share in (0.1, 0.3, 1)
        },
        "trending": "trending",
    }
    with tempfile.TemporaryDirectory() as scratch, findry.create(scratch) as index:
        index.add(
            {name: one[name] for name in ("_id", "text", "votes")} for one in answers.values()
        )
        print(
            findry.evaluate(
                dataset, pipelines, index=index, measures=["MRR", "Success@1", "Success@10"]
            )
        )


if __name__ == "__main__":
    main()
