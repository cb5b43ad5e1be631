"""Other words for a fuzzy query's soft fields, so that `colour:~scarlet` finds "cherry red"."""

from dataclasses import dataclass
from typing import Annotated

from findry.analysis.wordnet import wordnet
from findry.models.embeddings.model import Embeddings
from findry.models.registry import EMBEDDINGS
from findry.query._walks import any_of, replace_words
from findry.query._words import together
from findry.query.tree import EVERYTHING, Boost, Query, Word
from findry.ranking.parameters import Range
from findry.ranking.search import Search
from findry.ranking.stage import Expander

_MAX_VALUES = 500  # of a field, to embed
_MAX_ADDED = 8


@dataclass(frozen=True)
class SoftFields(Expander):
    """Let a soft field's word match others: from WordNet and, if the index has embeddings, from the
    field's own values.
    """

    least_similarity: Annotated[float, Range(0, 1)] = 0.5

    def apply(self, search: Search) -> Search:
        def softened(word: Word) -> Query:
            if not (word.field and word.edits):
                return word
            near = self._near_values(search, word.spelling, word.field)
            near |= dict.fromkeys(wordnet().synonyms(word.spelling, senses=3), 0.8)
            others = [(together(text, word.field), weight) for text, weight in near.items()]
            present = [pair for pair in others if pair[0] and search.snapshot.count(pair[0])][
                :_MAX_ADDED
            ]
            # Between them they weigh less than the word itself.
            return any_of(
                [word, *(Boost(other, weight / len(present)) for other, weight in present if other)]
            )

        return search.with_query(replace_words(search.query, softened))

    def _near_values(self, search: Search, word: str, field: str) -> dict[str, float]:
        snapshot = search.snapshot
        if EMBEDDINGS not in snapshot.models:
            return {}
        counts = sorted(snapshot.facet(EVERYTHING, field), key=lambda pair: -pair[1])
        values = [value for value, _ in counts if isinstance(value, str)][:_MAX_VALUES]
        vectors = search.context.encoders().encoder(snapshot).passages([word, *values])
        near = Embeddings.of(snapshot, EMBEDDINGS).similarity(vectors[1:] @ vectors[0]).tolist()
        best = sorted(zip(near, values, strict=True), reverse=True)
        return {
            value: min(similarity, 0.8)
            for similarity, value in best
            if similarity >= self.least_similarity
        }
