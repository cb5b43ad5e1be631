"""Search by meaning, with sentence embeddings."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.similarity import best_cosines, mean_directions, unit
from findry.errors import ModelError
from findry.models.embeddings.model import Embeddings, full_name
from findry.models.registry import EMBEDDINGS
from findry.query.tree import NOTHING
from findry.ranking.blend import Measure, blended, candidates
from findry.ranking.parameters import Range
from findry.ranking.query_text import familiarity, is_stray, wanted_text
from findry.ranking.retrieve.bm25 import BM25
from findry.ranking.search import NO_RANKING, Search
from findry.ranking.stage import Retriever
from findry.support.arrays import Floats, Integers

_FEEDBACK_DOCUMENTS, _MARKED_SHARE = 3, 0.5
_MIN_OF_BEST = 0.5
_FAMILIAR = 0.8  # of the words, for them to have their whole share


@dataclass(frozen=True)
class DenseRetrieval(Retriever):
    """Score each document by its nearest passage, and mix that into the ranking so far.

    With `feedback`, the query's vector then moves towards the best documents (Rocchio 1971). If no
    passage is as near as `covered`, meaning finds nothing: the collection isn't about that.
    """

    share: Annotated[float, Range(0, 1)] = 0.55
    feedback: Annotated[float, Range(0, 1)] = 0.25
    covered: Annotated[float, Range(0, 1)] = 0.3
    floor: Annotated[float, Range(0, 1)] = 0.2  # for a document with none of the query's words
    depth: Annotated[int, Range(1, 10_000)] = 1000
    optional: bool = False  # whether it is skipped on an index with no embeddings
    model: str = ""  # that the embeddings must be from, which `evaluate` then sees to

    @property
    def needs(self) -> str | None:
        return None if self.optional else EMBEDDINGS

    def apply(self, search: Search) -> Search:
        if self.optional and EMBEDDINGS not in search.snapshot.models:
            return search
        snapshot, model = search.snapshot, Embeddings.of(search.snapshot, EMBEDDINGS)
        if self.model and full_name(self.model) != model.name:
            raise ModelError(
                f'This pipeline is for the model "{self.model}", but the index was embedded by '
                f"{model.facts()['model']}. Run `findry train semantic --model` to change that."
            )
        if not (text := wanted_text(search)) or not snapshot.doc_count:
            return BM25().apply(search) if search.ranking is NO_RANKING else search
        vector = search.context.encoders().encoder(snapshot).query(text)
        if self.feedback and len(search.relevant):
            vector = _moved(search, vector, search.relevant, _MARKED_SHARE)
        docs, cosines = candidates(search, self.depth).nearest(EMBEDDINGS, vector, self.depth)
        similarities = model.similarity(cosines)
        best = similarities.max(initial=0)
        found = docs[
            (best >= self.covered) & (similarities >= max(self.floor, _MIN_OF_BEST * best))
        ]
        if not len(found) and is_stray(search, text) and not snapshot.waiting_count(EMBEDDINGS):
            return search.with_query(NOTHING).with_ranking(NO_RANKING)
        trust = min(familiarity(search, text) / _FAMILIAR, 1) ** 3 if len(found) else 1
        # An embedding knows nothing of one invoice's number, or of one part's.
        share = (1 - (1 - self.share) * trust) * (1 - _share_of_known_codes(search))

        def ranked_by(direction: Floats) -> Search:
            def measure(docs: Integers) -> Floats:
                column = snapshot.column(EMBEDDINGS, docs)
                similarities = model.similarity(best_cosines(column, direction))
                return np.where(column.is_waiting, np.nan, similarities)

            return blended(search, Measure("meaning", measure, found), share, self.depth)

        ranked = ranked_by(vector)
        first = ranked.ranking.docs[:_FEEDBACK_DOCUMENTS]
        if self.feedback and len(first) and not (search.order or len(search.relevant)):
            ranked = ranked_by(_moved(search, vector, first, self.feedback))
        return ranked._replace(vector=vector)


def _moved(search: Search, vector: Floats, docs: Integers, share: float) -> Floats:
    centre = unit(mean_directions(search.snapshot.column(EMBEDDINGS, docs)).sum(axis=0))
    return unit((1 - share) * vector + share * centre)


def _share_of_known_codes(search: Search) -> float:
    typed = search.typed
    is_found = typed and typed.code_share and search.snapshot.count(typed.codes)
    return typed.code_share if typed and is_found else 0.0
