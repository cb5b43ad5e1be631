"""What a search returns. Nothing is worked out until it is asked for."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self, overload

from findry.document.model import Value
from findry.ranking.distinct import distinct_count
from findry.ranking.search import Search
from findry.results.hit import Hit
from findry.results.page_counts import PageCounts
from findry.results.suggestions import did_you_mean
from findry.support.lazy import lazy

if TYPE_CHECKING:
    from findry.results.schema import HitJson, ResultsJson

MAX_FACET_VALUES = 1000


class Results(Sequence[Hit]):
    """One page of hits. It holds on to its snapshot, so later writes don't change it."""

    def __init__(
        self,
        search: Search,
        text: str,
        start: int,
        end: int,
        facets: Sequence[tuple[str, str]] = (),
        fields: Sequence[str] = (),
        distinct: str | None = None,
    ) -> None:
        self.query = text
        self.fields = fields  # that its JSON gives of each document
        self._search = search
        self._docs = search.ranking.docs[start:end]
        self._scores = search.ranking.scores[start:end]
        self._facet_fields = facets
        self._distinct = distinct

    @property
    def search(self) -> Search:
        """The search as its last stage left it, for code that works with stages."""
        return self._search

    @property
    def ids(self) -> list[str]:
        """The hits' ids. This is quicker than going through the hits."""
        return self._search.snapshot.ids(self._docs)

    @property
    def scores(self) -> list[float]:
        return list(self._scores.tolist())

    @lazy
    def hits(self) -> list[Hit]:
        return list(self)

    @lazy
    def total(self) -> int:
        """How many hits there are, on all pages."""
        if self._distinct:
            return distinct_count(self._search, self._distinct)
        return self._search.snapshot.count(self._search.query)

    @lazy
    def facets(self) -> dict[str, dict[Value, int]]:
        """For each field asked for, how many matches have each value, the commonest first."""
        snapshot, query = self._search.snapshot, self._search.query
        facets: dict[str, dict[Value, int]] = {}
        for name, field in self._facet_fields:
            counts = facets[name] = {}
            commonest = sorted(snapshot.facet(query, field), key=lambda pair: -pair[1])
            for value, count in commonest[:MAX_FACET_VALUES]:
                counts[value] = counts.get(value, 0) + count  # to a dict, True is 1
        return facets

    @lazy
    def suggestion(self) -> str | None:
        """The query with its likely typos corrected, or None."""
        search = self._search
        return did_you_mean(search.snapshot, self.query, search.query, search.settings.typos)

    def to_dict(self, explains: bool = False) -> "ResultsJson":
        """The results as JSON holds them, and as `findry search --json` prints them."""
        hits = [hit.to_dict(explains, self.fields) for hit in self]
        return results_json(self.query, self.total, self.suggestion, hits, self.facets)

    def ready(self) -> Self:
        """Work out every lazy field now, the hits' too."""
        _ = self.total, self.facets, self.suggestion, [hit.ready() for hit in self.hits]
        return self

    def __iter__(self) -> Iterator[Hit]:
        if "hits" in self.__dict__:
            return iter(self.hits)
        self._search.snapshot.expect(self._docs)
        counts = PageCounts(self._search, self._docs)
        return Hit._many(self.ids, self._scores, self._docs, self._search, counts)

    def __len__(self) -> int:
        return len(self._docs)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        return self.hits[place]

    def __repr__(self) -> str:
        return f"Results({self.query!r}, {self.hits!r})"


def results_json(
    query: str,
    total: int,
    suggestion: str | None,
    hits: list["HitJson"],
    facets: dict[str, dict[Value, int]],
) -> "ResultsJson":
    """The JSON of a page of results.

    A facet becomes a list, since a key in JSON could only be a string.
    """
    return {
        "query": query,
        "total": total,
        "suggestion": suggestion,
        "hits": hits,
        "facets": {
            field: [{"value": value, "count": count} for value, count in counts.items()]
            for field, counts in facets.items()
        },
    }
