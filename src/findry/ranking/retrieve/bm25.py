"""BM25 (Robertson et al. 1994), plain and with field weights."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from typing import Annotated

from findry.backends.bm25 import Bm25Params
from findry.document.model import ANCHOR_FIELD, EMPHASIS_FIELD, HEADING_FIELD, LINK_LIST_FIELD
from findry.ranking.parameters import Range
from findry.ranking.search import Ranking, Search
from findry.ranking.stage import Retriever
from findry.settings import Settings
from findry.support.arrays import Floats, Integers


class _Weighted(Retriever):
    """A stage that the backend runs itself."""

    @abstractmethod
    def params(self, settings: Settings) -> Bm25Params: ...

    def apply(self, search: Search) -> Search:
        params = self.params(search.settings)
        return _ranked(
            search,
            params,
            *search.snapshot.top(search.query, params, search.depth, search.order),
        )

    def apply_all(self, searches: list[Search]) -> list[Search]:
        ranked: list[Search] = []
        for (snapshot, depth, settings), alike in groupby(
            searches, attrgetter("snapshot", "depth", "settings")
        ):
            run, params = list(alike), self.params(settings)
            found = snapshot.top_many([search.query for search in run], params, depth)
            ranked += [
                _ranked(search, params, *top) for search, top in zip(run, found, strict=True)
            ]
        return ranked


@dataclass(frozen=True)
class BM25(_Weighted):
    """Rank a document as one bag of words."""

    k1: Annotated[float, Range(0, 100)] = 1.2
    b: Annotated[float, Range(0, 1)] = 0.75

    def params(self, settings: Settings) -> Bm25Params:
        return self._params

    @cached_property
    def _params(self) -> Bm25Params:
        return Bm25Params(self.k1, self.b)


@dataclass(frozen=True)
class BM25F(_Weighted):
    """Count a word in the title or a heading as several. The index's own weights come first."""

    k1: Annotated[float, Range(0, 100)] = 1.2
    b: Annotated[float, Range(0, 1)] = 0.75
    title: Annotated[float, Range(0.001, 1000)] = 2.0
    # Headings and emphasis count on top of their words in the text.
    headings: Annotated[float, Range(0.001, 1000)] = 1.0
    emphasis: Annotated[float, Range(0.001, 1000)] = 0.5
    anchors: Annotated[float, Range(0.001, 1000)] = 1.5
    link_lists: Annotated[float, Range(0.001, 1000)] = 0.03

    def params(self, settings: Settings) -> Bm25Params:
        params = self._params
        return (
            params._replace(fields=(*(params.fields or ()), *settings.weights))
            if settings.weights
            else params
        )

    @cached_property
    def _params(self) -> Bm25Params:
        fields = (
            ("title", self.title),
            (HEADING_FIELD, self.headings),
            (EMPHASIS_FIELD, self.emphasis),
            (ANCHOR_FIELD, self.anchors),
            (LINK_LIST_FIELD, self.link_lists),
        )
        return Bm25Params(self.k1, self.b, fields)


def _ranked(search: Search, params: Bm25Params, docs: Integers, scores: Floats) -> Search:
    explain = partial(search.snapshot.explain, search.query, params)
    return search.with_ranking(Ranking(docs, scores, explain))
