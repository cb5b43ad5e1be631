"""What the models cost on a large corpus, and what approximate search loses.

    python benchmarks/training.py CORPUS_FOLDER

The folder holds corpus.jsonl and queries.jsonl.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from engines import read_corpus, read_jsonl

import findry
from findry.backends.similarity import best_cosines
from findry.query.parser import parse_filter
from findry.query.tree import EVERYTHING

QUERIES = 200
TRAIN = """
import findry, sys
findry.open(sys.argv[1]).train(sys.argv[2])
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def training(index: findry.Index) -> None:
    print("| Model | Seconds | Peak memory, MB |\n|---|---|---|")
    for name in ("lsi", "plsa", "cplsa", "lda", "lthm", "clusters"):
        start = time.perf_counter()
        command = [sys.executable, "-c", TRAIN, index.path, name]
        peak = int(subprocess.run(command, check=True, capture_output=True).stdout) / 1024
        print(f"| `{name}` | {time.perf_counter() - start:.0f} | {peak:,.0f} |", flush=True)


def best_clusters(index: findry.Index, queries: list[str]) -> None:
    chosen = findry.Pipeline.load("cluster")
    every = findry.Pipeline([replace(chosen.stages[0], share=1), *chosen.stages[1:]])
    (found, seconds), (wanted, all_seconds) = (
        timed(lambda text, one=one: index.search(text, pipeline=one, syntax=False).ids, queries)
        for one in (chosen, every)
    )
    print(
        f"cluster: {seconds / all_seconds:.2f} of the time of searching every "
        f"cluster, with {recall(found, wanted):.3f} of its top ten"
    )


def approximate_search(folder: Path, documents: list[dict], queries: list[str]) -> None:
    index = findry.create(folder, "en", semantic=True)
    index.add(one | {"half": at % 2} for at, one in enumerate(documents))
    whole = index.snapshot()
    vectors = list(map(index._shared.context.encoders().encoder(whole).query, queries))
    for name, snapshot in (("all", whole), ("half", whole.filtered(parse_filter("half:1", whole)))):
        docs = snapshot.matches(EVERYTHING)
        column = snapshot.column("semantic", docs)
        found, seconds = timed(
            lambda one, own=snapshot: own.nearest("semantic", one, 10)[0], vectors
        )
        wanted, exact_seconds = timed(
            lambda one, docs=docs, column=column: whole.best(docs, best_cosines(column, one), 10)[
                0
            ],
            vectors,
        )
        print(
            f"{name}, {len(column.rows):,} vectors: recall@10 "
            f"{recall(found, wanted):.3f}, in {seconds / exact_seconds:.2f} of the "
            f"time of an exact search ({1000 * exact_seconds / len(vectors):.1f} ms)"
        )


def timed(search, queries) -> tuple[list, float]:
    search(queries[0])
    start = time.perf_counter()
    return [search(one) for one in queries], time.perf_counter() - start


def recall(found: list, wanted: list) -> float:
    return np.mean(
        [len({*a} & {*b}) / len(b) for a, b in zip(found, wanted, strict=True) if len(b)]
    )


def main(corpus: Path) -> None:
    documents = read_corpus(corpus, "title", "text")
    queries = [one["text"] for one in read_jsonl(corpus / "queries.jsonl")][:QUERIES]
    with tempfile.TemporaryDirectory() as scratch:
        approximate_search(Path(scratch, "vectors"), documents[::4], queries)
        index = findry.create(Path(scratch, "topics"), "en")
        index.add(documents)
        training(index)
        best_clusters(index, queries[:50])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
