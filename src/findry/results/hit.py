"""One matching document, with its snippet and passages. Each is worked out on first use."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np

from findry.backends.snapshot import Highlight
from findry.document.files import record_path, record_title
from findry.document.model import DUPLICATE_FIELD, Contents, Document, Section, Value
from findry.query.explanation import Explanation
from findry.ranking.rerank.sections import BestSection
from findry.results._hits import HitBase
from findry.results.snippets import (
    Excerpt,
    Snippet,
    Stretch,
    excerpts,
    excerpts_within,
    marked_text,
    marked_title,
)
from findry.results.table_rows import as_row
from findry.support.lazy import lazy

if TYPE_CHECKING:
    from findry.results.schema import HitJson

_SNIPPET_WORDS = 32
_SNIPPET_PARAGRAPHS = 6
_MARKED_PARAGRAPHS = 200


class Hit(HitBase):
    """One matching document, with its `id` and `score`."""

    @lazy
    def document(self) -> Document:
        return self._search.snapshot.document(self._doc)

    @lazy
    def snippet(self) -> Snippet:
        """The words around the best match. By meaning, that is the nearest passage."""
        if self._search.vector is not None:
            best = next(self._by_meaning(_SNIPPET_WORDS, is_snippet=True))
        else:
            best = next(excerpts(self.contents, *self._matches, _SNIPPET_WORDS))
        return as_row(best.snippet, self._stored, self.contents, self._matches[0])

    @lazy
    def title(self) -> Snippet:
        """The whole title with its highlights.

        A file's record that has none is called after the file. Any other's text is then empty.
        """
        title = marked_title(self.contents, self._matches[0])
        if title.text or not (path := self._record_path):
            return title
        return Snippet(record_title(path, self.id, self.contents), [], "title")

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
        """The probability that the hit is relevant, or None before `findry tune` has calibrated the
        index's pipeline.
        """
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
        """The document's cluster, its category, and any field that a classifier fills."""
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

    def to_dict(self, explains: bool = False) -> "HitJson":
        """The hit as JSON holds it."""
        snippet = self.snippet
        hit: HitJson = {
            "id": self.id,
            "score": self.score,
            "title": self.title.text or None,
            "url": self.url,
            "heading": snippet.section.heading,
            "page": snippet.section.page,
            "duplicates": self.duplicates,
            "snippet": {"text": snippet.text, "highlights": snippet.highlights},
        }
        if label := self.label:
            hit["label"] = label
        if (probability := self.probability) is not None:
            hit["probability"] = probability
        if explains:
            hit["explanation"] = self.explain().to_dict()
        return hit

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"

    @lazy
    def contents(self) -> Contents:
        """The document's fields as the index read them, whatever the caller does to `document`."""
        return self._search.snapshot.contents(self._stored)

    @lazy
    def _stored(self) -> Document:
        return self._search.snapshot.document(self._doc)

    @lazy
    def _record_path(self) -> str | None:
        origin = self._search.snapshot.origin(self._doc)
        return origin and record_path(origin)

    @lazy
    def _matches(self) -> tuple[list[Highlight], dict[int, float]]:
        return self._find_matches(_SNIPPET_PARAGRAPHS, 1)

    def _find_matches(
        self, paragraphs: int, sections: int
    ) -> tuple[list[Highlight], dict[int, float]]:
        """What to highlight, and the score of each section that matches."""
        snapshot, query = self._search.snapshot, self._search.query
        scores: dict[int, float] = {}
        if self.contents.sections and (
            found := snapshot.section_counts(query, np.array([self._doc]))
        ):
            values = BestSection().scores(found, snapshot.mean_length)
            scores = dict(zip(found.sections.tolist(), values.tolist(), strict=True))
        best = nlargest(sections + 1, scores, key=scores.__getitem__)
        return snapshot.highlights(query, self._doc, self.contents, paragraphs, best), scores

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
            return self._record_path and quote(self._record_path)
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
