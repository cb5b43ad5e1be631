"""Fetches documents and their rows in batches, and keeps the latest for the search that asked."""

from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np

from findry.backends.derived import Column, SavedModel, joined
from findry.backends.opensearch.candidate_segment import CandidateSegment
from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.field_values import with_ids
from findry.backends.opensearch.mapping import unpacked
from findry.backends.opensearch.statistics import CollectionStatistics
from findry.errors import ClusterError, ModelError
from findry.settings import Schema
from findry.support.arrays import Integers

DOCUMENT_FIELDS = ["id", "document", "language", "origin"]
DOCUMENT_PAGE = 500

_PAGE_OF_HITS = 100
_MAX_CANDIDATE_SEGMENTS = 16


class Fetcher:
    def __init__(
        self, statistics: CollectionStatistics, schema: Schema, models: Mapping[str, SavedModel]
    ) -> None:
        self._statistics = statistics
        self._schema = schema
        self._models = models
        self._segments: deque[CandidateSegment] = deque(maxlen=_MAX_CANDIDATE_SEGMENTS)
        self._pages: dict[int, Integers] = {}
        self._rows: dict[tuple[str, int], Column] = {}

    def expect(self, docs: Integers) -> None:
        for page in np.split(docs, range(_PAGE_OF_HITS, len(docs), _PAGE_OF_HITS)):
            self._pages |= dict.fromkeys(page.tolist(), page)

    def page_of(self, doc: int) -> Integers:
        """The hits that will be read along with this one."""
        return self._pages.get(doc, np.array([doc]))

    def candidates(self, docs: Integers) -> CandidateSegment:
        """A candidate segment that has these documents, and perhaps more."""
        wanted = dict.fromkeys(docs.tolist())
        segments = list(self._segments)
        if candidates := next(
            (candidates for candidates in segments if wanted.keys() <= candidates.places.keys()),
            None,
        ):
            return candidates
        fetched = {
            doc: candidates.sources[candidates.places[doc]]
            for candidates in segments
            for doc in wanted.keys() & candidates.places
        }
        missing = np.array([doc for doc in wanted if doc not in fetched], np.int64)
        fetched |= zip(missing.tolist(), self.sources(missing, DOCUMENT_FIELDS), strict=True)
        candidates = CandidateSegment(
            np.array(list(wanted), np.int64), [fetched[doc] for doc in wanted], self._schema
        )
        self._segments.appendleft(candidates)
        return candidates

    def sources(
        self, docs: Integers, fields: list[str], page: int = DOCUMENT_PAGE
    ) -> Iterator[Json]:
        """The stored fields of some documents, in the order given."""
        point_in_time = self._statistics.point_in_time
        for start in range(0, len(docs), page):
            ids = point_in_time.ids(docs[start : start + page])
            body = {
                "query": self._statistics.among(with_ids(ids)),
                "size": len(ids),
                "_source": fields,
            }
            found = {
                hit["_source"]["id"]: hit["_source"]
                for hit in point_in_time.search(body)["hits"]["hits"]
            }
            if not found.keys() >= set(ids):
                raise ClusterError("A document has gone since this search began. Search again.")
            yield from map(found.__getitem__, ids)

    def column(self, name: str, docs: Integers) -> Column:
        version = self._models[name].version
        missing = np.array(
            [doc for doc in set(docs.tolist()) if (name, doc) not in self._rows], np.int64
        )
        sources = self.sources(missing, ["id", f"columns.{version}"], 4 * DOCUMENT_PAGE)
        for doc, source in zip(missing.tolist(), sources, strict=True):
            if version not in source.get("columns", ()):
                raise ModelError(f'The model "{name}" has lost some documents. Train it again.')
            self._rows[name, doc] = unpacked(source["columns"][version])
        columns = [self._rows[name, doc] for doc in docs.tolist()]
        return joined(columns) if columns else Column.of(np.empty((0, 0), np.int8))
