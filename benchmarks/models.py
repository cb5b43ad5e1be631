"""Embeddings across languages, clusters, classifiers and links, each on public data.

    python benchmarks/models.py DATA_FOLDER [PART...]

The parts are translation, clusters, classifiers and links.
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

import numpy as np
from engines import read_corpus
from sklearn.cluster import SpectralClustering
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

import findry
from findry.evaluation.dataset import load_dataset
from findry.models.mixtures import importance
from findry.models.topics import Topics, mixtures_of
from findry.ranking.rerank.links import in_degrees

LANGUAGES = "zh da nl en fr de it ja ko nb pt es".split()


def indexed(scratch: Path, documents, **options) -> findry.Index:
    index = findry.create(tempfile.mkdtemp(dir=scratch), **options)
    index.add(documents)
    return index


def translation(data: Path, scratch: Path) -> None:
    for name in ("tatoeba-de-en", "tatoeba-ja-en"):
        index = indexed(scratch, read_corpus(data / name, "text"), semantic="multilingual")
        presets, dataset = ["default", "dense", "semantic"], load_dataset(data / name)
        report = findry.evaluate(dataset, presets, index=index, measures=["Success@1"])
        print(name, {preset: f"{one['Success@1']:.1%}" for preset, one in report.means.items()})


def clusters(data: Path, scratch: Path) -> None:
    labels = {one["_id"]: one["label"] for one in read_corpus(data / "bbc", "label")}
    index = indexed(scratch, read_corpus(data / "bbc", "title", "text"))
    texts = [f"{one['title']} {one['text']}" for one in index]
    for size, seed in [(None, 0), *((5, seed) for seed in range(5))]:
        start = time.perf_counter()
        index.train("clusters", size=size, seed=seed)
        elapsed, found = time.perf_counter() - start, [index.labels(id)["cluster"] for id in labels]
        score = normalized_mutual_info_score(list(labels.values()), found)
        print(
            f"bbc, size {size}, seed {seed}: {max(found)} found, NMI {score:.3f}, {elapsed:.1f} s"
        )
        if size:
            spectral(texts, [labels[one["_id"]] for one in index], size, seed)
    print(*(group.name for group in index.clusters()), sep="; ")


def spectral(texts: list[str], labels: list[str], size: int, seed: int) -> None:
    """scikit-learn's, on the cosines of tf-idf vectors. Making those vectors isn't timed."""
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2).fit_transform(
        texts
    )
    start = time.perf_counter()
    found = SpectralClustering(size, affinity="cosine", random_state=seed).fit_predict(vectors)
    elapsed = time.perf_counter() - start
    print(f"  spectral: NMI {normalized_mutual_info_score(labels, found):.3f}, {elapsed:.1f} s")


def classifiers(data: Path, scratch: Path) -> None:
    reviews = read_corpus(data / "aclimdb", "text", "label", "split")
    _classify(
        "aclimdb",
        scratch,
        [(one["text"], one["label"], one["split"] == "train") for one in reviews],
    )
    with gzip.open(data / "langid/sentences.tsv.gz", "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t", 1) for line in file]
    kept = [row for row in rows if row[0] in LANGUAGES]
    _classify(
        "12 languages", scratch, [(text, code, at % 2 == 0) for at, (code, text) in enumerate(kept)]
    )


def _classify(name: str, scratch: Path, examples: list[tuple[str, str, bool]]) -> None:
    index = indexed(
        scratch,
        (
            {"id": at, "text": text} | ({"label": label} if is_given else {})
            for at, (text, label, is_given) in enumerate(examples)
        ),
    )
    start, comparison = time.perf_counter(), index.classify()
    elapsed = time.perf_counter() - start
    filled = {
        int(id): label
        for label in comparison.labels
        for id in index.search("", len(index), filter={"label": label}, pipeline="bm25").ids
    }
    right = [
        filled[at] == label for at, (_, label, is_given) in enumerate(examples) if not is_given
    ]
    print(
        f"{name}: {np.mean(right):.1%} of {len(right):,}, by {comparison.unit}, in {elapsed:.0f} s"
    )
    print("  cross-validated:", {name: f"{one:.1%}" for name, one in comparison.accuracies.items()})


def links(data: Path, scratch: Path) -> None:
    for name in ("cora", "wikispeedia"):
        documents = read_corpus(data / name, "title", "text", "links")
        hidden = {one["_id"]: set(one.pop("links")) - {one["_id"]} for one in documents[::10]}
        hidden = {id: targets for id, targets in hidden.items() if targets}
        index = indexed(scratch, documents)
        found = {"related": {id: index.related(id).ids for id in hidden}}
        found |= {model: _predicted(index, model, hidden) for model in ("in-degree", "lda", "lthm")}
        recalls = {
            model: np.mean(
                [len(hidden[id] & set(ids)) / len(hidden[id]) for id, ids in by_id.items()]
            )
            for model, by_id in found.items()
        }
        print(
            name,
            f"{len(hidden)} documents, recall@10:",
            {key: f"{value:.3f}" for key, value in recalls.items()},
        )


def _predicted(index: findry.Index, model: str, ids) -> dict[str, list[str]]:
    """LDA's chance of sharing a topic times the in-degree, and LTHM's own chance of a link."""
    if model != "in-degree":
        index.train(model)
    snapshot = index.snapshot()
    docs = np.sort(snapshot.sample(len(index)))
    weights = in_degrees(snapshot, docs) + 1.0
    mixtures = (
        np.ones((len(docs), 1)) if model == "in-degree" else mixtures_of(snapshot, model, docs)
    )
    if model == "lthm":
        weights = importance(mixtures, Topics.of(snapshot, model).sizes, weights - 1)
    found = {}
    for id in ids:
        scores = weights * (mixtures @ mixtures[snapshot.find(id)]) * (docs != snapshot.find(id))
        found[id] = snapshot.ids(snapshot.best(docs, scores, 10)[0])
    return found


PARTS = {part.__name__: part for part in (translation, clusters, classifiers, links)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in given.parts:
            PARTS[part](given.data, Path(folder))
