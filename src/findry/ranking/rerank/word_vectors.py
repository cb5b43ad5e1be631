"""Baselines that compare a query's words with a document's by their LSI vectors."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from findry.backends.similarity import unit
from findry.models.lsi import Lsi
from findry.models.term_matrix import counts_of, query_counts
from findry.ranking.blend import Measure, blended
from findry.ranking.parameters import Range
from findry.ranking.search import NO_RANKING, Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Floats, Integers


@dataclass(frozen=True)
class WordVectors(Reranker):
    """Rerank by the words' vectors.

    `centroid` is the cosine between the mean vectors of query and document. `nearest` is the sum,
    over the query's words, of idf times the highest cosine with a word of the document.
    """

    needs = "lsi"

    method: Literal["centroid", "nearest"] = "centroid"
    depth: Annotated[int, Range(1, 10_000)] = 100

    def apply(self, search: Search) -> Search:
        snapshot, model = search.snapshot, Lsi.of(search.snapshot, "lsi")
        weights = query_counts(snapshot, search.query, model.numbers)
        if not (len(asked := np.flatnonzero(weights)) and len(search.ranking.docs)):
            return search
        weights, query_vectors = weights[asked], unit(model.axes[asked])

        def scores(docs: Integers) -> Floats:
            counts = counts_of(snapshot, docs, model.numbers)
            terms, places = np.unique(counts.columns, return_inverse=True)
            vectors = unit(model.axes[terms])
            if self.method == "centroid":
                held = counts._replace(columns=places, shape=(len(docs), len(terms)))
                return unit(held.sparse() @ vectors) @ unit(weights @ query_vectors)
            highest = np.zeros((len(docs), len(asked)))
            np.maximum.at(highest, counts.rows, (vectors @ query_vectors.T)[places])
            sums: Floats = highest @ (weights * model.idf[asked])
            return sums

        measure = Measure(f"{self.method} word vectors", scores, NO_RANKING.docs)
        return blended(search, measure, 1, self.depth)
