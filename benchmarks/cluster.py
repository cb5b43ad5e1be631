"""The OpenSearch backend beside the local one.

    python benchmarks/cluster.py NODES quality DATA_FOLDER
    python benchmarks/cluster.py NODES speed CORPUS_FOLDER

NODES is what `scripts/cluster.sh start` prints. Each index has three shards.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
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
            rate = 1000 * len(documents) / milliseconds(index.add, documents)
            print(f"{kind}: {rate:,.0f} documents a second, {index.info()['bytes'] / 1e6:.0f} MB")
            for number, task in enumerate((ids_by_bm25, page_by_default)):
                print(f"  {task.__name__}: {timed(partial(task, index), queries[number::2])}")
            adds = [milliseconds(index.add, [{"id": f"new{at}", "text": "a"}]) for at in range(20)]
            print(f"  one add: median {np.median(adds):.0f} ms", flush=True)


def ids_by_bm25(index: findry.Index, query: str) -> list[str]:
    return index.search(query, pipeline="bm25").ids


def page_by_default(index: findry.Index, query: str) -> tuple:
    results = index.search(query)
    return results.total, [hit.snippet for hit in results]


def timed(search, queries: list[str]) -> str:
    """No query is asked twice."""
    warm, alone, shared = (queries[at * QUERIES :][:QUERIES] for at in range(3))
    list(map(search, warm))
    median, high = np.percentile([milliseconds(search, text) for text in alone], [50, 95])
    with ThreadPoolExecutor(4) as pool:
        rate = 1000 * QUERIES / milliseconds(lambda texts: list(pool.map(search, texts)), shared)
    return f"median {median:.1f} ms, 95% {high:.1f} ms, {rate:,.0f} a second on 4 threads"


def milliseconds(run, argument) -> float:
    began = time.perf_counter()
    run(argument)
    return 1000 * (time.perf_counter() - began)


if __name__ == "__main__":
    {"quality": quality, "speed": speed}[sys.argv[2]](sys.argv[1], Path(sys.argv[3]))
