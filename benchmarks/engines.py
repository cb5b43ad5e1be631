"""Findry and its peers behind one small interface, each set up to run at its best."""

import gzip
import json
import os
from pathlib import Path

import findry
from findry.analysis.languages import analyzer_for

STOP_WORDS = sorted(analyzer_for("en").stop_words)
_STOP_SET = frozenset(STOP_WORDS)


def read_jsonl(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def read_corpus(folder: Path, *fields: str) -> list[dict]:
    """A BEIR corpus, with just its ids and some fields."""
    documents = read_jsonl(next(folder.glob("corpus.jsonl*")))
    return [{name: one.get(name, "") for name in ("_id", *fields)} for one in documents]


def read_queries(folder: Path) -> list[str]:
    """Without those of only stop words."""
    texts = [query["text"] for query in read_jsonl(folder / "queries.jsonl")]
    return [text for text in texts if set(text.split()) - _STOP_SET]


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class Findry:
    def __init__(self, folder: Path, documents, language: str | None = "en"):
        self.index = findry.create(folder, language)
        self.index.add(documents)

    def reopen(self) -> None:
        self.index = findry.open(self.index.path)

    def search_and_count(self, query: str) -> tuple[list[str], int]:
        results = self.index.search(query, pipeline="bm25")
        return [hit.id for hit in results], results.total

    def search(self, query: str, limit: int = 10, pipeline: str = "bm25", **options) -> list[str]:
        return [hit.id for hit in self.index.search(query, limit, pipeline=pipeline, **options)]

    def search_many(self, queries: list[str], limit: int = 10) -> list[list[str]]:
        return [
            one.ids for one in self.index.search_many(queries, limit, pipeline="bm25", threads=1)
        ]


class Tantivy:
    """Stores the text and keeps positions. A search counts nothing and reads no stored field."""

    def __init__(self, folder: Path, documents, stop_words=STOP_WORDS):
        import tantivy

        self.tantivy = tantivy
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("text", stored=True, tokenizer_name="english")
        schema.add_integer_field("year", indexed=True, fast=True)
        self.schema = schema.build()
        analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        analyser = analyser.filter(tantivy.Filter.lowercase())
        analyser = analyser.filter(tantivy.Filter.custom_stopword(stop_words))
        folder.mkdir()
        self.index = tantivy.Index(self.schema, path=str(folder))
        self.index.register_tokenizer(
            "english", analyser.filter(tantivy.Filter.stemmer("english")).build()
        )
        writer = self.index.writer(heap_size=10**9, num_threads=1)
        for one in documents:
            document = tantivy.Document(id=one["_id"], text=one["text"])
            if "year" in one:
                document.add_integer("year", one["year"])
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        self.reopen()

    def reopen(self) -> None:
        self.index.reload()
        self.searcher = self.index.searcher()

    def search_and_count(self, query: str):
        return self.searcher.search(self.index.parse_query_lenient(query, ["text"])[0], 10)

    def search(self, query: str, limit: int = 10) -> list:
        return self.run(self.index.parse_query_lenient(query, ["text"])[0], limit)

    def run(self, query, limit: int = 10) -> list:
        return self.searcher.search(query, limit, count=False).hits


class Bm25s:
    """Keeps neither text nor positions, and lives in memory."""

    def __init__(self, documents, stop_words=STOP_WORDS, **parameters):
        import bm25s
        import Stemmer

        self.options = {
            "stopwords": stop_words,
            "stemmer": Stemmer.Stemmer("english"),
            "show_progress": False,
        }
        self.tokenize = bm25s.tokenize
        self.model = bm25s.BM25(backend="numba", **parameters)
        self.model.index(
            self.tokenize([one["text"] for one in documents], **self.options), show_progress=False
        )

    def search_many(self, queries: list[str], limit: int = 10):
        tokens = self.tokenize(queries, return_ids=False, **self.options)
        return self.model.retrieve(tokens, k=limit, n_threads=1, show_progress=False)


class Pisa:
    """Keeps neither text nor positions."""

    def __init__(self, folder: Path, documents):
        from pyterrier_pisa import PisaIndex

        self.index = PisaIndex(
            str(folder), text_field="text", stemmer="porter2", stops="none", threads=1
        )
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, range(os.cpu_count()))  # its indexer hangs on a single core
        self.index.index({"docno": one["_id"], "text": one["text"]} for one in documents)
        os.sched_setaffinity(0, cores)
        self.retriever = self.index.bm25(k1=1.2, b=0.75, num_results=10, threads=1)

    def search_many(self, queries: list[str]):
        import pandas as pd

        # It takes only stop lists of its own, so Findry's words are dropped here.
        texts = [
            " ".join(word for word in text.split() if word not in _STOP_SET) for text in queries
        ]
        return self.retriever(pd.DataFrame({"qid": map(str, range(len(queries))), "query": texts}))
