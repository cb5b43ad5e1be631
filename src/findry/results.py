"""What a search returns. Nothing is worked out until it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import Any, overload
from urllib.parse import quote

import numpy as np

from findry._hits import Placed
from findry.backends.snapshot import Mark
from findry.document import DUPLICATE_FIELD, Contents, Document, Section, Value
from findry.excerpts import (
    Excerpt,
    Snippet,
    Stretch,
    excerpts,
    excerpts_within,
    marked_text,
    marked_title,
)
from findry.explanation import Explanation
from findry.lazy import lazy
from findry.ranking.rerank.sections import BestSection
from findry.ranking.search import Search
from findry.suggestions import did_you_mean

_SNIPPET_WORDS = 32
_SNIPPET_PARAGRAPHS = 6
_MARKED_PARAGRAPHS = 200
MOST_FACET_VALUES = 1000


class Hit(Placed):
    """One matching document, with its `id` and `score`."""

    @lazy
    def document(self) -> Document:
        return self._search.snapshot.document(self._doc)

    @lazy
    def snippet(self) -> Snippet:
        """The words around the best match. By meaning, that is the nearest passage."""
        if self._search.vector is not None:
            return next(self._by_meaning(_SNIPPET_WORDS, is_snippet=True)).snippet
        return next(excerpts(self.contents, *self._matches, _SNIPPET_WORDS)).snippet

    @lazy
    def title(self) -> Snippet:
        """The whole title with its highlights. Its text is empty if the document has none."""
        return marked_title(self.contents, self._matches[0])

    @property
    def url(self) -> str | None:
        """The document's `url`, pointing at the section or page of the snippet."""
        return self._url_of(self.snippet.section)

    @property
    def label(self) -> str | None:
        """The score in words, such as "very high", under the `fuzzy` pipeline."""
        label = self._search.ranking.label
        return label(self.score) if label else None

    @property
    def probability(self) -> float | None:
        """That it is relevant, once `findry tune` has calibrated the index's own pipeline."""
        probability = self._search.ranking.probability
        return probability(self._doc) if probability else None

    @property
    def duplicates(self) -> list[str]:
        """The ids of the document's near-duplicates. Of an older version, the latest is first."""
        snapshot = self._search.snapshot
        ids = (value for field, value in self.contents.values if field == DUPLICATE_FIELD)
        latest_id = next(ids, None)
        latest = snapshot.find(latest_id) if isinstance(latest_id, str) else None
        copies = snapshot.duplicates(self._doc if latest is None else latest)
        others = sorted(set(snapshot.ids(copies)) - {self.id}) if len(copies) else []
        return others if latest in (None, self._doc) else [str(latest_id), *others]

    @property
    def labels(self) -> dict[str, Value]:
        """Its cluster, its category, and any field that a classifier fills."""
        return self._search.snapshot.labels(self._doc)

    def keywords(self, limit: int = 10) -> list[str]:
        from findry.ranking.related import keywords

        return keywords(self._search.snapshot, self._doc, limit)

    def explain(self) -> Explanation:
        return self._search.ranking.explain(self._doc)

    def passages(self, limit: int, words: int) -> list["Passage"]:
        """The best stretches of this document. Each scores its own matches and the document's."""
        if self._search.vector is not None:
            return list(map(self._passage, islice(self._by_meaning(words), limit)))
        matches = self._find_matches(_SNIPPET_PARAGRAPHS + limit * (1 + words // 100), limit)
        return list(map(self._passage, islice(excerpts(self.contents, *matches, words), limit)))

    def marked_text(self) -> Snippet:
        """The whole text with its highlights, which in a book are those of its best paragraphs."""
        return marked_text(self.contents, self._find_matches(_MARKED_PARAGRAPHS, 1)[0])

    def to_dict(self, explains: bool = False) -> dict[str, Any]:
        """Ready for JSON."""
        snippet, probability = self.snippet, self.probability
        return {
            "id": self.id,
            "score": self.score,
            **({"label": self.label} if self.label else {}),
            **({} if probability is None else {"probability": probability}),
            "title": self.title.text or None,
            "url": self.url,
            "heading": snippet.section.heading,
            "page": snippet.section.page,
            "duplicates": self.duplicates,
            "snippet": {"text": snippet.text, "highlights": snippet.highlights},
            **({"explanation": self.explain().to_dict()} if explains else {}),
        }

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"

    @lazy
    def contents(self) -> Contents:
        """Its fields as the index read them, whatever the caller does to `document`."""
        return self._search.snapshot.contents(self._search.snapshot.document(self._doc))

    @lazy
    def _matches(self) -> tuple[list[Mark], dict[int, float]]:
        return self._find_matches(_SNIPPET_PARAGRAPHS, 1)

    def _find_matches(self, paragraphs: int, sections: int) -> tuple[list[Mark], dict[int, float]]:
        """What to highlight, and the score of each section that matches."""
        snapshot, query = self._search.snapshot, self._search.query
        scores: dict[int, float] = {}
        if self.contents.sections and (
            found := snapshot.section_counts(query, np.array([self._doc]))
        ):
            values = BestSection().scores(found, snapshot.mean_length)
            scores = dict(zip(found.sections.tolist(), values.tolist(), strict=True))
        best = nlargest(sections + 1, scores, key=scores.__getitem__)
        return snapshot.marks(query, self._doc, self.contents, paragraphs, best), scores

    def _by_meaning(self, words: int, is_snippet: bool = False) -> Iterator[Excerpt]:
        from findry.models.embeddings.similar_passages import similar_passages

        search, contents = self._search, self.contents
        assert search.vector is not None
        found = similar_passages(search.snapshot, self._doc, contents, search.vector)
        stretches = [Stretch(*span[:3], similarity) for span, similarity in found]
        return excerpts_within(contents, self._matches[0], stretches, words, is_snippet)

    def _passage(self, excerpt: Excerpt) -> "Passage":
        section, title = excerpt.snippet.section, marked_title(self.contents, []).text
        return Passage(
            id=self.id,
            text=excerpt.snippet.text,
            heading=section.heading or title or None,
            page=section.page,
            url=self._url_of(section),
            score=self.score + excerpt.score / 2,
            highlights=excerpt.snippet.highlights,
        )

    def _url_of(self, section: Section) -> str | None:
        url = next((value for field, value in self.contents.values if field == "url"), None)
        if not isinstance(url, str):
            return None
        fragment = (
            quote(section.anchor) if section.anchor else section.page and f"page={section.page}"
        )
        return f"{url.partition('#')[0]}#{fragment}" if fragment else url


@dataclass(frozen=True)
class Passage:
    """A stretch of the document `id`. `heading` is its section's, or else the document's title."""

    id: str
    text: str
    heading: str | None
    page: int | None
    url: str | None
    score: float
    highlights: list[tuple[int, int]]


class Results(Sequence[Hit]):
    """One page of hits. It holds on to its snapshot, so later writes don't change it."""

    def __init__(
        self, search: Search, text: str, start: int, end: int, facets: Sequence[tuple[str, str]]
    ) -> None:
        self.query = text
        self._search = search
        self._docs = search.ranking.docs[start:end]
        self._scores = search.ranking.scores[start:end]
        self._facet_fields = facets

    @property
    def search(self) -> Search:
        """As its last stage left it, for code that works with stages."""
        return self._search

    @property
    def ids(self) -> list[str]:
        """Quicker than going through the hits, where nothing else is wanted."""
        return self._search.snapshot.ids(self._docs)

    @property
    def scores(self) -> list[float]:
        return list(self._scores.tolist())

    @lazy
    def hits(self) -> list[Hit]:
        return list(self)

    @lazy
    def total(self) -> int:
        """How many documents match, on all pages."""
        return self._search.snapshot.count(self._search.query)

    @lazy
    def facets(self) -> dict[str, dict[Value, int]]:
        """For each field asked for, how many matches have each value, the commonest first."""
        snapshot, query = self._search.snapshot, self._search.query
        facets: dict[str, dict[Value, int]] = {}
        for name, field in self._facet_fields:
            counts = facets[name] = {}
            commonest = sorted(snapshot.facet(query, field), key=lambda pair: -pair[1])
            for value, count in commonest[:MOST_FACET_VALUES]:
                counts[value] = counts.get(value, 0) + count  # to a dict, True is 1
        return facets

    @lazy
    def suggestion(self) -> str | None:
        """The query with its likely typos corrected, or None."""
        search = self._search
        return did_you_mean(search.snapshot, self.query, search.query, search.settings.typos)

    def to_dict(self, explains: bool = False) -> dict[str, Any]:
        """Ready for JSON, as `findry search --json` prints it."""
        return {
            "query": self.query,
            "total": self.total,
            "suggestion": self.suggestion,
            "hits": [hit.to_dict(explains) for hit in self],
            "facets": listed_facets(self.facets),
        }

    def __iter__(self) -> Iterator[Hit]:
        if "hits" in self.__dict__:
            return iter(self.hits)
        self._search.snapshot.expect(self._docs)
        return Hit._many(self.ids, self._scores, self._docs, self._search)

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


def listed_facets(facets: dict[str, dict[Value, int]]) -> dict[str, list[dict[str, Any]]]:
    """For JSON, where a key could only be a string."""
    return {
        field: [{"value": value, "count": count} for value, count in counts.items()]
        for field, counts in facets.items()
    }
