"""Findry's passages beside BM25 on fixed chunks, and hybrid search on them.

    python benchmarks/passages.py FILES_FOLDER [--indexes FOLDER]
    python benchmarks/passages.py FILES_FOLDER --books CORPUS

The folder holds excerpts and mmlongbench. --indexes keeps the indexes for the next run. --books
instead times passages on 20 and 200 books, which it makes from the records of a JSON Lines file.
"""

import argparse
import json
import random
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from engines import Bm25s

import findry
from findry.evaluation.passages import evidence_found
from findry.evaluation.questions import read_questions
from findry.models.embeddings.encoder import pretrained
from findry.models.embeddings.model import ENGLISH
from findry.models.neural import hub

# Each collection, with its passages, their words, and whether a question is asked of its own file.
TASKS = [("excerpts", 3, 150, False), ("mmlongbench", 5, 200, True), ("mmlongbench", 5, 200, False)]
FUSION = 60  # the constant of reciprocal rank fusion
BOOK_WORDS = 100_000


class Chunk(NamedTuple):
    id: str
    text: str
    page: int | None


class Chunks:
    """The usual baseline: each page cut every so many words."""

    def __init__(self, index: findry.Index, words: int):
        self.chunks = []
        for document in index:
            text, sections = document.get("text", ""), document.get("sections", [])
            pages = {section.get("page"): section["start"] for section in reversed(sections)}
            starts = sorted((start, page) for page, start in pages.items()) or [(0, None)]
            for (start, page), (end, _) in pairwise([*starts, (len(text), None)]):
                pieces = text[start:end].split()
                self.chunks += [
                    Chunk(document["id"], " ".join(pieces[at : at + words]), page)
                    for at in range(0, len(pieces), words)
                ]
        self.bm25 = Bm25s([{"_id": "", "text": chunk.text} for chunk in self.chunks], "en")
        self.encoder = pretrained(hub.fetched_folder(ENGLISH))
        self.vectors = self.encoder.passages([chunk.text for chunk in self.chunks])

    def search(self, query: str, limit: int, file: str | None, is_hybrid: bool) -> list[Chunk]:
        orders = [self.bm25.search_many([query], len(self.chunks))[0][0]]
        if is_hybrid:
            orders.append(np.argsort(-self.vectors @ self.encoder.query(query)))
        scores = np.zeros(len(self.chunks))
        for order in orders:
            allowed = [row for row in order if file in (None, self.chunks[row].id)]
            scores[allowed] += 1 / (FUSION + np.arange(len(allowed)))
        return [self.chunks[row] for row in np.argsort(-scores)[:limit] if scores[row]]


def indexed(files: Path, path: Path, semantic: bool) -> findry.Index:
    index = findry.open(path) if path.exists() else findry.create(path, semantic=semantic)
    index.sync(files)
    return index


def compare(folder: Path, indexes: Path) -> None:
    print("| | Chunks | Hybrid chunks | `default` | `semantic` | `rerank` | With both |")
    print("|---" * 7 + "|")
    for name, limit, words, within_file in TASKS:
        plain = indexed(folder / name / "files", indexes / name, False)
        embedded = indexed(folder / name / "files", indexes / f"{name}-semantic", True)
        questions, chunks = read_questions(folder / name / "questions.jsonl"), Chunks(plain, words)
        cells = []
        for is_hybrid in (False, True):
            found = (
                chunks.search(query, limit, file if within_file else None, is_hybrid)
                for query, file, *_ in questions
            )
            cells.append(f"{np.mean(list(map(evidence_found, questions, found))):.3f}")
        runs = [(plain, "default"), (embedded, "semantic"), (plain, "rerank"), (embedded, "rerank")]
        for index, pipeline in runs:
            options = {"limit": limit, "words": words, "within_file": within_file}
            report = findry.evaluate_passages(folder / name, [pipeline], index=index, **options)
            cells.append(f"{report.means[pipeline]:.3f}, {report.milliseconds[pipeline]:.0f} ms")
        print(f"| {name}{', in its file' * within_file} | {' | '.join(cells)} |", flush=True)


def time_books(corpus: Path, scratch: Path) -> None:
    with corpus.open() as lines:
        texts = [json.loads(line)["text"] for line in lines]
    size = BOOK_WORDS * len(texts) // sum(len(text.split()) for text in texts)
    generator = random.Random(0)
    for count in (20, 200):
        starts = [generator.randrange(len(texts) - size) for _ in range(count)]
        index = findry.create(scratch / f"books-{count}", "en")
        index.add(
            {"id": number, "text": "\n\n".join(texts[start : start + size])}
            for number, start in enumerate(starts)
        )
        sources = (texts[generator.choice(starts) + generator.randrange(size)] for _ in range(120))
        queries = [" ".join(text.split()[5:13]) for text in sources]
        calls = {
            "search": lambda query, index=index: [
                hit.snippet for hit in index.search(query, syntax=False)
            ],
            "passages": lambda query, index=index: index.passages(query, syntax=False),
            "rerank": lambda query, index=index: [
                hit.snippet for hit in index.search(query, syntax=False, pipeline="rerank")
            ],
        }
        took = {}
        for turn, (name, call) in enumerate(calls.items()):  # each has queries of its own
            call("warm up")
            start = time.perf_counter()
            for query in queries[turn::3]:
                call(query)
            took[name] = 1000 * (time.perf_counter() - start) / len(queries[turn::3])
        times = ", ".join(f"{name} {value:.1f} ms" for name, value in took.items())
        print(f"{count} books: {times}; passages / search {took['passages'] / took['search']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--indexes", type=Path)
    parser.add_argument("--books", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.books:
            time_books(given.books, Path(scratch))
        else:
            compare(given.folder, given.indexes or Path(scratch))


if __name__ == "__main__":
    main()
