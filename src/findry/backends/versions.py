"""Tells which of a group's documents have changed between snapshots, without decoding them."""

from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

import numpy as np

from findry.backends.local.snapshot import LocalSnapshot
from findry.backends.segment.reader import SegmentReader
from findry.backends.segment.value_keys import private_key
from findry.backends.snapshot import Snapshot
from findry.support.arrays import Integers

if TYPE_CHECKING:
    from findry.backends.opensearch.snapshot import OpenSearchSnapshot


class GroupVersions:
    """Gives each document of one group a version: a hash that changes when the document does."""

    def __init__(self, group: str) -> None:
        self._key = private_key("group", group)
        self._by_segment: WeakKeyDictionary[SegmentReader, tuple[Integers, Integers]]
        self._by_segment = WeakKeyDictionary()

    def of(self, snapshot: Snapshot) -> tuple[Integers, Integers]:
        """The group's documents in a snapshot, and their versions."""
        if isinstance(snapshot, LocalSnapshot):
            return self._local(snapshot)
        return self._remote(cast("OpenSearchSnapshot", snapshot))

    def _local(self, snapshot: LocalSnapshot) -> tuple[Integers, Integers]:
        all_docs, all_versions = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for part, base in zip(snapshot._parts, snapshot._bases, strict=False):
            docs, versions = self._in_segment(part.segment)
            is_live = slice(None) if part.mask is None else part.mask[docs]
            all_docs.append(base + docs[is_live])
            all_versions.append(versions[is_live])
        return np.concatenate(all_docs), np.concatenate(all_versions)

    def _in_segment(self, segment: SegmentReader) -> tuple[Integers, Integers]:
        """The group's documents in one segment, and their versions.

        A version is a hash of an id and stored bytes, so it outlives a merge.
        """
        if segment not in self._by_segment:
            docs = segment.values.docs(segment.values.rows_of(self._key)).astype(np.int64)
            versions = np.array(segment.digests(docs.tolist()), np.uint64).view(np.int64)
            self._by_segment[segment] = docs, versions
        return self._by_segment[segment]

    def _remote(self, snapshot: "OpenSearchSnapshot") -> tuple[Integers, Integers]:
        from findry.backends.opensearch.mapping import keyword

        body = {
            "query": snapshot._statistics.among({"term": {"keys": keyword(self._key)}}),
            "stored_fields": "_none_",
            "seq_no_primary_term": True,
        }
        writes = [
            (hit["sort"][0], hit["_index"], hit["_primary_term"], hit["_seq_no"])
            for hit in snapshot._point_in_time.scan(body)
        ]
        docs = snapshot._point_in_time.numbered(id for id, *_ in writes)
        return docs, np.array(list(map(hash, writes)), np.int64)
