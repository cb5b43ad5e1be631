"""The OpenSearch backend beside the local one.

    python benchmarks/cluster.py NODES quality DATA_FOLDER
    python benchmarks/cluster.py NODES speed CORPUS_FOLDER

NODES is what `scripts/cluster.sh start` prints. Each index has three shards, and is deleted afterwards.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
from engines import read_corpus, read_queries
from quality import SETS

import findry
from findry.evaluation.dataset import load_dataset

QUERIES = 200


@contextmanager
def both(nodes: str, language: str | None) -> Iterator[dict[str, findry.Index]]:
    name = f"benchmark-{os.urandom(4).hex()}"
    with tempfile.TemporaryDirectory() as scratch:
        remote = findry.create(
            Path(scratch, "cluster"), language, cluster=f"{nodes}/{name}?shards=3"
        )
        try:
            yield {"local": findry.create(Path(scratch, "local"), language), "cluster": remote}
        finally:
            urlopen(Request(f"{nodes.split(',')[0]}/{name}", method="DELETE")).close()


def quality(nodes: str, folder: Path) -> None:
    for name in SETS:
        with both(nodes, None) as indexes:
            dataset, scores = load_dataset(folder / name), []
            for kind, index in indexes.items():
                index.add(read_corpus(folder / name, "title", "text"))
                report = findry.evaluate(
                    dataset, ["default"], index=index, measures=["nDCG@10"], depth=10
                )
                scores.append(f"{kind} {report.means['default']['nDCG@10']:.4f}")
            print(name, *scores, flush=True)


def speed(nodes: str, folder: Path) -> None:
    documents, queries = read_corpus(folder, "text"), read_queries(folder)
    with both(nodes, "en") as indexes:
        for kind, index in indexes.items():
            began = time.perf_counter()
            index.add(documents)
            rate = len(documents) / (time.perf_counter() - began)
            print(f"{kind}: {rate:,.0f} documents a second, {index.info()['bytes'] / 1e6:.0f} MB")
            tasks = {
                "bm25, ids": lambda text, index=index: index.search(text, pipeline="bm25").ids,
                "default, snippets and total": lambda text, index=index: (
                    [hit.snippet for hit in (results := index.search(text))],
                    results.total,
                ),
            }
            for number, (task, run) in enumerate(tasks.items()):
                warm, timed, shared = np.reshape(
                    queries[3 * QUERIES * number :][: 3 * QUERIES], (3, -1)
                ).tolist()
                list(map(run, warm))
                median, high = np.percentile([milliseconds(run, text) for text in timed], [50, 95])
                with ThreadPoolExecutor(4) as pool:
                    rate = (
                        1000
                        * QUERIES
                        / milliseconds(lambda texts, run=run: list(pool.map(run, texts)), shared)
                    )
                print(
                    f"  {task}: median {median:.1f} ms, 95% {high:.1f} ms, {rate:,.0f} a second on 4 threads"
                )
            adds = [
                milliseconds(index.add, [{"id": f"new{at}", "text": "solar"}]) for at in range(20)
            ]
            print(f"  one add: median {np.median(adds):.0f} ms", flush=True)


def milliseconds(run, argument) -> float:
    began = time.perf_counter()
    run(argument)
    return 1000 * (time.perf_counter() - began)


if __name__ == "__main__":
    {"quality": quality, "speed": speed}[sys.argv[2]](sys.argv[1], Path(sys.argv[3]))
