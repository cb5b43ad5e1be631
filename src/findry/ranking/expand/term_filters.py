"""Two ways to thin a list of expansion terms."""

import numpy as np

from findry.analysis.normalization import normalize
from findry.analysis.wordnet import wordnet
from findry.backends.snapshot import TermVectors
from findry.models.keywords import written_forms
from findry.models.registry import EMBEDDINGS
from findry.ranking._weights import bm25_weights
from findry.ranking.expand.selection import RIVALS
from findry.ranking.query_text import wanted_text
from findry.ranking.search import Search
from findry.support.arrays import Floats, Integers, Mask
from findry.support.genetic import Evolution

_KEPT = 0.7  # of the terms, by embeddings
_MIN_SIMILARITY = 0.5  # by WordNet
_MAX_WORDS = 32  # of a query
_POPULATION, _GENERATIONS = 20, 15


def near_the_query(search: Search, docs: Integers, vectors: TermVectors, terms: Integers) -> Mask:
    """Which terms are near the query: by embeddings if the index has them, or else by WordNet,
    where an unknown word passes.
    """
    snapshot, names = search.snapshot, list(map(vectors.name_of, terms.tolist()))
    forms = written_forms(snapshot, docs, names)
    words = [normalize(forms.get(name, name.partition("/")[0])) for name in names]
    is_typed = vectors.words[terms] >= 0
    if EMBEDDINGS in snapshot.models and words and (text := wanted_text(search)):
        encoder = search.context.encoders().encoder(snapshot)
        cosines = encoder.passages(words) @ encoder.query(text)
        return is_typed | (cosines >= np.quantile(cosines, 1 - _KEPT))
    typed = list(map(str, vectors.query.leaves[:_MAX_WORDS]))
    found = ([wordnet().similarity(word, other) for other in typed] for word in words)
    best = [
        max((similarity for similarity in row if similarity is not None), default=1)
        for row in found
    ]
    return is_typed | (np.array(best) >= _MIN_SIMILARITY)


def fittest_subset(
    search: Search, docs: Integers, doc_weights: Floats, added: dict[str, float]
) -> Mask:
    """The terms with which the feedback documents best stand out from the next ones.

    A genetic algorithm looks for them (Holland 1975). It sees no judgments.
    """
    snapshot, rivals = search.snapshot, search.ranking.docs[: len(docs) + RIVALS]
    pool = np.append(docs, rivals[~np.isin(rivals, docs)])
    vectors = snapshot.term_vectors(search.query, pool, 32)
    weights = bm25_weights(vectors, snapshot.doc_count, snapshot.mean_length)
    typed = np.append(vectors.query.weights, 0)[vectors.words[vectors.terms]]
    numbers = {vectors.name_of(term): term for term in range(len(vectors.doc_freqs))}
    table = np.array(
        [
            np.bincount(vectors.rows, share * weights * (vectors.terms == numbers[name]), len(pool))
            for name, share in added.items()
        ]
    )
    base = np.bincount(vectors.rows, typed * weights, len(pool))

    def fitness(kept: tuple[bool, ...]) -> float:
        scores = base + np.array(kept) @ table
        gain = scores[: len(docs)] @ doc_weights - scores.mean()
        return round(float(gain / (scores.std() or 1)), 9)

    generator = np.random.default_rng(0)
    evolution = Evolution[tuple[bool, ...]](
        fitness,
        crossed=lambda a, b: tuple(np.where(generator.random(len(a)) < 0.5, a, b).tolist()),
        mutated=lambda a: tuple(((generator.random(len(a)) < 1 / len(a)) ^ np.array(a)).tolist()),
        generator=generator,
    )
    first = [tuple((generator.random(len(added)) < 0.7).tolist()) for _ in range(_POPULATION - 1)]
    return np.array(evolution.best([(True,) * len(added), *first], _GENERATIONS))
