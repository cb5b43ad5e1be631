"""Queries with known answers, for an index that has no judgments."""

import numpy as np

from findry.backends.snapshot import Snapshot
from findry.evaluation.dataset import Dataset
from findry.models.keywords import PARAGRAPHS, written_forms
from findry.query.fields import FieldInfos
from findry.query.tree import NOTHING
from findry.ranking.formulas import tf_idf_weights
from findry.ranking.people import Crowd

_GENERATED = 300
_MIN_WORDS, _MAX_WORDS = 2, 5
_STRAY = 0.3  # the chance of one more word, from another document


def from_feedback(snapshot: FieldInfos, crowd: Crowd) -> Dataset:
    """The better half of a query's votes count double."""
    judgments = {}
    for query, votes in sorted(crowd.examples().items()):
        present = {id: vote for id, vote in votes.items() if snapshot.find(id) is not None}
        if present:
            judgments[query] = {
                id: 1 + (2 * vote > max(present.values())) for id, vote in present.items()
            }
    return Dataset("feedback", {query: query for query in judgments}, judgments, [])


def generated(snapshot: Snapshot, seed: int) -> Dataset:
    """A data set of generated queries, each a few words that someone might recall of a document
    (Azzopardi, de Rijke and Balog 2007).
    """
    generator, docs = np.random.default_rng(seed), snapshot.sample(_GENERATED, seed)
    queries, stray = {}, list[str]()
    for id, doc in zip(snapshot.ids(docs), docs.reshape(-1, 1), strict=True):
        vectors = snapshot.term_vectors(NOTHING, doc, PARAGRAPHS)
        if len(vectors.terms) < _MIN_WORDS:
            continue
        # By the root of the weight, or nearly every query would have a word that only one has.
        chances = np.sqrt(tf_idf_weights(vectors, snapshot.doc_count))
        size = min(int(generator.integers(_MIN_WORDS, _MAX_WORDS + 1)), len(chances))
        terms = generator.choice(vectors.terms, size, replace=False, p=chances / chances.sum())
        words = sorted(written_forms(snapshot, doc, map(vectors.name_of, terms.tolist())).values())
        queries[id] = " ".join(words + stray * (generator.random() < _STRAY))
        stray = words[:1]
    return Dataset("generated queries", queries, {id: {id: 1} for id in queries}, [])
