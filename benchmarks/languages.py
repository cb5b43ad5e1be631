"""Search, detection and typo tolerance in many languages, with no configuration.

    python benchmarks/languages.py DATA_FOLDER

The folder holds xquad-*, jsquad-ja and hackernews in BEIR's layout, langid/sentences.tsv.gz and
misspellings/codespell.tsv.gz.
"""

import argparse
import gzip
import tempfile
from collections import defaultdict
from pathlib import Path

from engines import read_corpus

import findry
from findry.analysis.languages import language_code
from findry.evaluation.dataset import load_dataset
from findry.evaluation.measures import Scorer

SETS = [*(f"xquad-{code}" for code in ("en", "de", "es", "ru", "ar", "zh", "th")), "jsquad-ja"]
QUERIES = 1200
TWELVE = "zh da nl en fr de it ja ko nb pt es".split()


def indexed(scratch: str, documents) -> findry.Index:
    index = findry.create(tempfile.mkdtemp(dir=scratch))
    index.add(documents)
    return index


def read_pairs(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\n").split("\t", 1) for line in file][1:]


def search(data: Path, scratch: str) -> None:
    corpora = {
        name: [
            one | {"_id": f"{name}/{one['_id']}"}
            for one in read_corpus(data / name, "title", "text")
        ]
        for name in SETS
    }
    together = indexed(scratch, (one for documents in corpora.values() for one in documents))
    for name, documents in corpora.items():
        dataset = load_dataset(data / name)
        queries = dict(list(dataset.queries.items())[:QUERIES])
        scorer = Scorer(["nDCG@10"], {id: dataset.judgments[id] for id in queries})
        means = []
        for index in (indexed(scratch, documents), together):
            found = {
                id: [hit.id.removeprefix(f"{name}/") for hit in index.search(text)]
                for id, text in queries.items()
            }
            means.append(scorer.by_query(found)["nDCG@10"].mean())
        print(f"{name}: nDCG@10 {means[0]:.3f} alone, {means[1]:.3f} with all eight in one index")


def detection(data: Path, scratch: str) -> None:
    sentences = read_pairs(data / "langid/sentences.tsv.gz")
    index = indexed(
        scratch,
        ({"id": at, "text": text, "truth": code} for at, (code, text) in enumerate(sentences)),
    )
    counts = {
        code: index.search("", filter={"truth": code}, facets=["lang"]).facets["lang"]
        for code, _ in dict(sentences).items()
    }
    for label, codes in (
        ("the twelve languages", TWELVE),
        (f"all {len(counts)} languages", counts),
    ):
        right = sum(counts[code].get(language_code(code), 0) for code in codes)
        print(
            f"Sentences in {label}: "
            f"{right / sum(sum(counts[code].values()) for code in codes):.1%} right"
        )
    index = indexed(scratch, read_corpus(data / "hackernews", "title"))
    print(f"Hacker News titles: {index.info()['languages']['en'] / len(index):.1%} English")


def typos(data: Path, scratch: str) -> None:
    meant = defaultdict(set)
    for wrong, right in read_pairs(data / "misspellings/codespell.tsv.gz"):
        meant[wrong].add(right)
    index = indexed(scratch, ({"id": word, "text": word} for word in set().union(*meant.values())))
    found = sum(
        not rights.isdisjoint(index.search(wrong, 1).ids) for wrong, rights in meant.items()
    )
    print(f"Misspellings: {found / len(meant):.1%} of {len(meant):,} find their word first")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        for part in (search, detection, typos):
            part(data, scratch)


if __name__ == "__main__":
    main()
