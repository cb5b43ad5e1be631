"""Findry beside LanceDB, as the store of an application that brings its own vectors.

    python benchmarks/vectors.py CORPUS_FOLDER [CACHE.npz]

Both get the same Arrow table, may use every core, and keep their defaults. LanceDB's text index
is English, so Findry is told the language. The vectors are MiniLM's, of each passage's opening
words, which takes a few minutes unless the cache has them.
"""

import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from engines import read_corpus, read_queries

import findry
from findry.models.embeddings.encoder import pretrained
from findry.models.embeddings.model import ENGLISH
from findry.models.neural import hub

PASSAGES, QUERIES, WARMING, UPDATES = 100_000, 220, 20, 60
EMBEDDED_WORDS = 16
# Each is a Findry filter and LanceDB's SQL for it, with a blank for the query's own value.
FILTERS = {
    "a tenth": ("tenant:{}", "tenant = {}"),
    "nine tenths": ("-tenant:{}", "tenant != {}"),
}


class Ours:
    name = "Findry"

    def __init__(self, folder: Path, table) -> None:
        self.index = findry.create(folder, "en", vector_field="vector")
        self.index.add(table)

    def hybrid(self, text: str, vector, share: str, tenant: int) -> list[dict]:
        only = FILTERS[share][0].format(tenant)
        return [
            hit.document
            for hit in self.index.search(text, vector=vector, filter=only, syntax=False)
        ]

    def nearest(self, vector, share: str, tenant: int) -> list[str]:
        return self.index.search("", vector=vector, filter=FILTERS[share][0].format(tenant)).ids

    def update(self, id: str, year: int) -> None:
        self.index.update([{"id": id, "year": year}])


class Lance:
    def __init__(self, folder: Path, table, kind: str) -> None:
        import lancedb
        from lancedb import index

        self.name = f"LanceDB, {kind}"
        self.table = lancedb.connect(folder).create_table("passages", table)
        self.table.create_index("text", config=index.FTS())
        self.table.create_index("vector", config=getattr(index, kind)(distance_type="cosine"))

    def hybrid(self, text: str, vector, share: str, tenant: int) -> list[dict]:
        search = self.table.search(query_type="hybrid").vector(vector).text(text)
        return search.where(FILTERS[share][1].format(tenant)).limit(10).to_list()

    def nearest(self, vector, share: str, tenant: int) -> list[str]:
        search = self.table.search(vector).where(FILTERS[share][1].format(tenant))
        return [row["id"] for row in search.limit(10).to_list()]

    def update(self, id: str, year: int) -> None:
        self.table.update(f"id = '{id}'", {"year": year})


def embeddings(texts: list[str], queries: list[str], cache: Path | None):
    if cache and cache.exists():
        return np.load(cache).values()
    encoder = pretrained(hub.fetched_folder(ENGLISH))
    openings = [" ".join(text.split()[:EMBEDDED_WORDS]) for text in texts]
    found = [encoder.passages(some).astype(np.float32) for some in (openings, queries)]
    if cache:
        np.savez(cache, *found)
    return found


def median_ms(calls: Iterable[Callable[[], object]]) -> float:
    times = []
    for call in calls:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times[WARMING:])


def measured(make, table, queries: list[str], query_vectors, truth) -> tuple[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        engine = make(Path(folder), table)
        row = {"adding, s": time.perf_counter() - began}
        for share in FILTERS:
            row[f"hybrid in {share}, ms"] = median_ms(
                partial(engine.hybrid, text, query_vectors[at], share, at % 10)
                for at, text in enumerate(queries)
                if at % 2 == (share == "a tenth")  # so that each query is new
            )
            found = (
                engine.nearest(vector, share, at % 10) for at, vector in enumerate(query_vectors)
            )
            row[f"recall@10 in {share}"] = statistics.mean(
                len(best.intersection(ids)) / 10
                for best, ids in zip(truth[share], found, strict=True)
            )
        ids = np.random.default_rng(0).choice(PASSAGES, UPDATES, replace=False)
        row["updating, ms"] = median_ms(partial(engine.update, str(id), 2030) for id in ids)
    return engine.name, row


def main(corpus: Path, cache: Path | None = None, kinds=("IvfPq", "IvfSq", "HnswSq")) -> None:
    import pyarrow as pa

    passages = itertools.islice(read_corpus(corpus, "text"), 0, 2 * PASSAGES, 2)
    texts, queries = [one["text"] for one in passages], read_queries(corpus)[:QUERIES]
    vectors, query_vectors = embeddings(texts, queries, cache)
    numbers = np.arange(len(texts))
    columns = {"id": numbers.astype(str), "text": texts, "tenant": numbers % 10}
    columns["year"] = 2000 + numbers % 25
    columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    truth = {share: [] for share in FILTERS}
    for at, cosines in enumerate(query_vectors @ vectors.T):
        for share in FILTERS:
            is_allowed = (numbers % 10 == at % 10) == (share == "a tenth")
            best = np.argpartition(np.where(is_allowed, -cosines, 2), 10)[:10]
            truth[share].append(set(map(str, best)))

    ours = None
    for make in (Ours, *(partial(Lance, kind=kind) for kind in kinds)):
        name, row = measured(make, pa.table(columns), queries, query_vectors, truth)
        ours = ours or row
        print(name)
        for measure, value in row.items():
            has_ratio = row is not ours and "recall" not in measure
            print(
                f"  {measure:<30}{value:9.3f}",
                f"{value / ours[measure]:6.2f}×" * has_ratio,
                flush=True,
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
