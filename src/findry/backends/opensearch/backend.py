"""The `Backend` protocol over a cluster, and a folder that keeps all but the documents."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from findry.backends.local import manifest
from findry.backends.local.backend import LocalBackend
from findry.backends.opensearch.address import Address
from findry.backends.opensearch.candidate_segment import record_of
from findry.backends.opensearch.commit import OpenSearchCommit
from findry.backends.opensearch.connection import Connection
from findry.backends.opensearch.creating import Place
from findry.backends.opensearch.fence import require_owner
from findry.backends.opensearch.snapshot import OpenSearchSnapshot
from findry.backends.opensearch.writer import OpenSearchWriter
from findry.backends.writer import Deriver, Ledgers
from findry.document.access import Audience
from findry.errors import ClusterError, DamagedIndexError
from findry.settings import Schema

_POINT_IN_TIME_SECONDS = 60  # which bounds its caches, and the wait for what a killed writer left


class OpenSearchBackend:
    """An index whose documents are in OpenSearch. Opening one sends no request."""

    def __init__(self, home: LocalBackend) -> None:
        self._home = home
        commit = home.latest()
        try:
            self._place = Place(**commit.manifest.cluster or {})
            if not self._place.is_sound:
                raise TypeError(self._place)
        except TypeError as error:
            file = home.folder / manifest.FILE_NAME
            raise DamagedIndexError(file, "its cluster is malformed") from error
        self._connection = Connection(Address.read(self._place.address))
        self._current = OpenSearchCommit(self._connection, commit.manifest, commit.models)

    @property
    def schema(self) -> Schema:
        return self._home.schema

    def is_analysed_under(self, schema: Schema) -> bool:
        return self._home.is_analysed_under(schema)

    def snapshot(self, audience: Audience | None = None) -> OpenSearchSnapshot:
        commit, current = self._home.latest(), self._current
        if (
            current.manifest is not commit.manifest
            or time.monotonic() > current.began + _POINT_IN_TIME_SECONDS
        ):
            current = self._current = OpenSearchCommit(
                self._connection, commit.manifest, commit.models
            )
        return current.snapshot(audience)

    def ledgers(self) -> Ledgers:
        return self._home.ledgers()

    @contextmanager
    def writer(self, deriver: Deriver) -> Iterator[OpenSearchWriter]:
        with self._home.writer(lambda writer: ()) as home:
            is_new_owner = require_owner(self._connection, self._place.alias, self._home.folder)
            with closing(OpenSearchWriter(home, self._connection, deriver)) as writer:
                if is_new_owner:  # the last one may have written rows for other models
                    writer.renew_stale()
                    writer.commit()
                yield writer

    def sync_lock(self, waits: bool = True) -> AbstractContextManager[None]:
        return self._home.sync_lock(waits)

    def facts(self) -> dict[str, Any]:
        path = f"/{self._place.alias}/_stats/docs,store,segments"
        found = self._connection.send_with_retry("GET", path)["_all"]["primaries"]
        folder_facts = self._home.facts()
        return folder_facts | {
            "cluster": self._place.address,
            "shards": len(self._place.routes),
            "segments": found["segments"]["count"],
            "deleted": found["docs"]["deleted"],
            "bytes": folder_facts["bytes"] + found["store"]["size_in_bytes"],
        }

    def check(self) -> None:
        """Check that every shard is there. OpenSearch verifies its own checksums."""
        self._home.check()
        self._connection.send_with_retry("GET", f"/{self._place.alias}/_count")
        if self._connection.send("GET", f"/_cluster/health/{self._place.alias}")["status"] == "red":
            raise ClusterError(f"The cluster at {self._place.address} has lost a shard.")

    @contextmanager
    def backup(self, target: Path, own_files: list[str], deriver: Deriver) -> Iterator[Path]:
        """Copy the index as a local one, since the folder alone holds no document."""
        with self._home.backup(target, own_files, deriver) as copy:
            with LocalBackend(copy, 0).writer(deriver) as writer:
                added = writer.manifest.added
                writer.add(record_of(source, writer.parser) for source in self.snapshot().sources())
                writer.amend(added=added)
                writer.commit()
            yield copy
