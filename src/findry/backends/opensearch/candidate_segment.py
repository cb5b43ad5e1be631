"""Documents from the cluster, analysed here as one small segment.

So proximity, sections, term vectors, highlights and explanations are the local backend's own.
"""

from collections.abc import Sequence

import numpy as np

from findry.analysis.detection import DetectedLanguage
from findry.backends.opensearch.connection import Json
from findry.backends.segment.in_memory import analysed
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.reader import SegmentReader
from findry.document._records import Record
from findry.document.codec import decode
from findry.document.model import Document
from findry.document.parser import DocumentParser
from findry.settings import Schema
from findry.support.arrays import Integers
from findry.support.lazy import lazy


class CandidateSegment:
    def __init__(self, docs: Integers, sources: Sequence[Json], schema: Schema) -> None:
        self.places = {doc: place for place, doc in enumerate(docs.tolist())}
        self.sources = sources
        self._schema = schema

    def local_docs(self, docs: Integers) -> Integers:
        """The numbers of some documents within this segment."""
        return np.array([self.places[doc] for doc in docs.tolist()], np.int64)

    @lazy
    def parts(self) -> list[LiveSegment]:
        parser = DocumentParser(self._schema)
        records = [record_of(source, parser) for source in self.sources]
        detections = [DetectedLanguage(source["language"], None, False) for source in self.sources]
        return [analysed(records, detections, self._schema)] if records else []

    @property
    def segments(self) -> list[SegmentReader]:
        return [part.segment for part in self.parts]

    @property
    def bases(self) -> list[int]:
        return [0, len(self.sources)]


def document_of(source: Json) -> Document:
    return decode(source["document"].encode())


def record_of(source: Json, parser: DocumentParser) -> Record:
    return parser.record(document_of(source), origin_in(source), source["id"])


def origin_in(source: Json) -> str | None:
    """The origin of a fetched document.

    It is stored as bytes, since a file's name needn't be text.
    """
    return source.get("origin") and source["origin"].encode("latin-1").decode(
        errors="surrogatepass"
    )
