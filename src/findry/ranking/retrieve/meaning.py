"""Search by meaning, with sentence embeddings."""

import re
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from findry.arrays import Floats, Integers
from findry.backends.similarity import best_cosines, mean_directions, unit
from findry.backends.weighting import Weighting
from findry.models.catalogue import EMBEDDINGS
from findry.models.embeddings.model import Embeddings
from findry.query.tree import NOTHING, Word, scored_leaves
from findry.query.words import plain_words
from findry.ranking.blend import Measure, blended, candidates
from findry.ranking.parameters import Range
from findry.ranking.retrieve.bm25 import BM25
from findry.ranking.search import NO_RANKING, Search

_SYNTAX = re.compile(r'^[+("]+|[)"]*(?:[~^][\d.]*)*$')
_FEEDBACK_DOCUMENTS = 3
_LEAST_OF_BEST = 0.5
_LEAST_MATCHED = 0.45  # of a query's words, by their weight or by their number


@dataclass(frozen=True)
class Meaning:
    """Score each document by its nearest passage, and mix that into the ranking so far.

    With `feedback`, the query's vector then moves towards the best documents (Rocchio 1971). If no
    passage is as near as `covered`, meaning finds nothing: the collection isn't about that.
    """

    needs: ClassVar[str] = EMBEDDINGS

    share: Annotated[float, Range(0, 1)] = 0.55
    feedback: Annotated[float, Range(0, 1)] = 0.25
    covered: Annotated[float, Range(0, 1)] = 0.3
    floor: Annotated[float, Range(0, 1)] = 0.2  # for a document with none of the query's words
    depth: Annotated[int, Range(1, 10_000)] = 1000

    def apply(self, search: Search) -> Search:
        snapshot, model = search.snapshot, Embeddings.of(search.snapshot, EMBEDDINGS)
        if not (text := wanted_text(search)) or not snapshot.doc_count:
            return BM25().apply(search) if search.ranking is NO_RANKING else search
        vector = search.context.encoders().encoder(snapshot).query(text)
        docs, cosines = candidates(search).nearest(EMBEDDINGS, vector, self.depth)
        similarities = model.similarity(cosines)
        best = similarities.max(initial=0)
        found = docs[
            (best >= self.covered) & (similarities >= max(self.floor, _LEAST_OF_BEST * best))
        ]
        if not len(found) and text == " ".join(search.text.split()) and _is_stray(search):
            return search.with_query(NOTHING).with_ranking(NO_RANKING)

        def ranked_by(direction: Floats) -> Search:
            def measure(docs: Integers) -> Floats:
                return model.similarity(best_cosines(snapshot.column(EMBEDDINGS, docs), direction))

            return blended(search, Measure("meaning", measure, found), self.share, self.depth)

        ranked = ranked_by(vector)
        examples = (
            search.relevant if len(search.relevant) else ranked.ranking.docs[:_FEEDBACK_DOCUMENTS]
        )
        if self.feedback and len(examples) and not search.order:
            centre = unit(mean_directions(snapshot.column(EMBEDDINGS, examples)).sum(axis=0))
            ranked = ranked_by((1 - self.feedback) * vector + self.feedback * centre)
        return ranked._replace(vector=vector)


def wanted_text(search: Search) -> str:
    """The query as it was typed, without its exclusions, tests and operators."""
    leaves = scored_leaves(search.query)
    wanted = {leaf.spelling for leaf in leaves if isinstance(leaf, Word)}
    fields = tuple({f"{leaf.field}:" for leaf in leaves if leaf.field})
    pieces = []
    for typed in search.text.split():
        piece = typed.partition(":")[2] if typed.startswith(fields) else typed
        words = set(map(str, plain_words(piece).children))
        if words & wanted or (wanted and not words):
            pieces.append(_SYNTAX.sub("", piece[:1000]))
    return " ".join(pieces)


def _is_stray(search: Search) -> bool:
    """Whether even the best matches hold so little of the query that they are accidents."""
    docs, _ = search.snapshot.top(search.query, Weighting(), 10)
    found, typed = (
        search.snapshot.occurrences(search.query, docs),
        plain_words(search.text).children,
    )
    is_typed = np.array([Word(str(leaf)) in typed for leaf in found.leaves], bool)
    is_corrected = np.array([getattr(leaf, "edits", 0) > 0 for leaf in found.leaves])
    held = np.zeros((len(docs), len(found.leaves)))
    held[found.rows, found.words] = 1
    held /= 1 + is_corrected
    return all(
        (held @ weights).max(initial=0) < _LEAST_MATCHED * weights[is_typed].sum()
        for weights in (found.weights, np.ones(len(found.leaves)))
    )
