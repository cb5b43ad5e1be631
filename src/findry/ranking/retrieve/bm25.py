"""BM25 (Robertson et al. 1994), plain and with field weights."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated

from findry.backends.weighting import Weighting
from findry.document import ANCHOR_FIELD, EMPHASIS_FIELD, HEADING_FIELD, LINK_LIST_FIELD
from findry.ranking.parameters import Range
from findry.ranking.search import Ranking, Search


@dataclass(frozen=True)
class BM25:
    """Rank a document as one bag of words."""

    k1: Annotated[float, Range(0, 100)] = 1.2
    b: Annotated[float, Range(0, 1)] = 0.75

    def apply(self, search: Search) -> Search:
        return _ranked(search, self._weighting)

    @cached_property
    def _weighting(self) -> Weighting:
        return Weighting(self.k1, self.b)


@dataclass(frozen=True)
class BM25F:
    """Count a word in the title or a heading as several. The index's own weights come first."""

    k1: Annotated[float, Range(0, 100)] = 1.2
    b: Annotated[float, Range(0, 1)] = 0.75
    title: Annotated[float, Range(0.001, 1000)] = 2.0
    # Headings and emphasis count on top of their words in the text.
    headings: Annotated[float, Range(0.001, 1000)] = 1.0
    emphasis: Annotated[float, Range(0.001, 1000)] = 0.5
    anchors: Annotated[float, Range(0.001, 1000)] = 1.5
    link_lists: Annotated[float, Range(0.001, 1000)] = 0.03

    def apply(self, search: Search) -> Search:
        fields = (
            ("title", self.title),
            (HEADING_FIELD, self.headings),
            (EMPHASIS_FIELD, self.emphasis),
            (ANCHOR_FIELD, self.anchors),
            (LINK_LIST_FIELD, self.link_lists),
            *search.settings.weights,
        )
        return _ranked(search, Weighting(self.k1, self.b, fields))


def _ranked(search: Search, weighting: Weighting) -> Search:
    snapshot, query = search.snapshot, search.query
    docs, scores = snapshot.top(query, weighting, search.depth, search.order)
    return search.with_ranking(Ranking(docs, scores, partial(snapshot.explain, query, weighting)))
