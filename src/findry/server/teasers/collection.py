"""A small index in memory of the teasers of an index, which follows that index's writes."""

import threading
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from findry.analysis.detection import DetectedLanguage
from findry.api.index import Index
from findry.backends.local.manifest import Manifest
from findry.backends.local.snapshot import LocalSnapshot
from findry.backends.segment.in_memory import analysed
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.snapshot import Snapshot
from findry.backends.versions import GroupVersions
from findry.document.access import MEMBERS
from findry.document.model import Document
from findry.document.parser import DocumentParser
from findry.server.teasers.teaser import make_teasers
from findry.settings import Schema
from findry.support.arrays import Integers

MAX_BATCH = 8192  # teasers, which bounds the work of joining two batches

_DOCUMENTS_AT_ONCE = 256  # whole ones, in memory
_collections: WeakKeyDictionary[Index, "TeaserCollection"] = WeakKeyDictionary()


def teasers_of(index: Index) -> Snapshot:
    """The teasers of the documents for members, as of the last finished write."""
    collection = _collections.get(index) or _collections.setdefault(index, TeaserCollection())
    return index.view([MEMBERS], unmarked=False).snapshot().remembered(collection.follow)


class _Entry(NamedTuple):
    id: str
    teaser: Document
    detection: DetectedLanguage
    version: int  # of the document that it was made from


class _Batch(NamedTuple):
    """One segment of teasers, without those whose documents have changed or gone since."""

    part: LiveSegment
    detections: list[DetectedLanguage]
    versions: Integers

    @staticmethod
    def of(entries: list[_Entry], schema: Schema) -> "_Batch":
        ids, teasers, detections, versions = map(list, zip(*entries, strict=True))
        parser = DocumentParser(schema)
        records = [parser.record(teaser, id=id) for id, teaser in zip(ids, teasers, strict=True)]
        return _Batch(analysed(records, detections, schema), detections, np.array(versions))

    @property
    def live_versions(self) -> Integers:
        return self.versions[self.part.docs()]

    def keeping(self, versions: Integers) -> "_Batch":
        is_live = self.part.among(np.isin(self.versions, versions))
        if np.count_nonzero(is_live) == self.part.doc_count:
            return self
        return self._replace(part=LiveSegment(self.part.segment, is_live))

    def entries(self) -> list[_Entry]:
        segment, docs = self.part.segment, self.part.docs().tolist()
        return [
            _Entry(segment.id_of(doc), teaser, self.detections[doc], self.versions.item(doc))
            for doc, teaser in zip(docs, segment.documents(docs), strict=True)
        ]


class TeaserCollection:
    """The teasers of an index.

    A teaser is made once for each version of a document, so a write costs what it changed.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._versions = GroupVersions(MEMBERS)
        self._schema: Schema | None = None
        self._batches: list[_Batch] = []

    def follow(self, source: Snapshot) -> Snapshot:
        """The teasers of the documents for members in a snapshot."""
        with self._lock:
            if source.schema != self._schema:
                self._schema, self._batches = source.schema, []
            docs, versions = self._versions.of(source)
            kept = (batch.keeping(versions) for batch in self._batches)
            self._batches = [batch for batch in kept if batch.part.doc_count]
            known = [batch.live_versions for batch in self._batches]
            new = np.flatnonzero(~np.isin(versions, np.concatenate([versions[:0], *known])))
            for start in range(0, len(new), MAX_BATCH):
                places = new[start : start + MAX_BATCH]
                self._add(_entries(source, docs[places], versions[places]), source.schema)
            parts = [batch.part for batch in self._batches]
            return LocalSnapshot(parts, [{} for _ in parts], {}, Manifest(source.schema))

    def _add(self, entries: list[_Entry], schema: Schema) -> None:
        """Add a batch of teasers.

        It takes in the last batches while they are small, so that there are never many.
        """
        batches = list(self._batches)
        while batches and batches[-1].part.doc_count <= min(
            2 * len(entries), MAX_BATCH - len(entries)
        ):
            entries = batches.pop().entries() + entries
        self._batches = [*batches, _Batch.of(entries, schema)]


def _entries(source: Snapshot, docs: Integers, versions: Integers) -> list[_Entry]:
    entries: list[_Entry] = []
    for start in range(0, len(docs), _DOCUMENTS_AT_ONCE):
        run = slice(start, start + _DOCUMENTS_AT_ONCE)
        documents = list(map(source.contents, source.documents(docs[run])))
        teasers, detections = make_teasers(documents, source.schema.language)
        stored = (teaser.stored() for teaser in teasers)
        entries += map(_Entry, source.ids(docs[run]), stored, detections, versions[run].tolist())
    return entries
