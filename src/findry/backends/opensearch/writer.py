"""The `Writer` protocol over a cluster. The folder's writer has the lock, models and ledgers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from findry.analysis.detection import elect_main_language, first_main_language
from findry.backends.derived import SavedModel
from findry.backends.local.pending_commit import batches_of
from findry.backends.local.writer import LocalWriter
from findry.backends.opensearch.bulk import Batch, Bulk
from findry.backends.opensearch.candidate_segment import origin_in, record_of
from findry.backends.opensearch.commit import OpenSearchCommit
from findry.backends.opensearch.connection import READ_SECONDS, WRITE_SECONDS, Connection, Json
from findry.backends.opensearch.creating import Place
from findry.backends.opensearch.fetcher import DOCUMENT_PAGE
from findry.backends.opensearch.field_values import with_ids
from findry.backends.opensearch.mapping import keyword
from findry.backends.opensearch.point_in_time import MAX_PAGE_SIZE
from findry.backends.opensearch.preparer import Preparer, stamps_of
from findry.backends.opensearch.snapshot import OpenSearchSnapshot
from findry.backends.opensearch.spool import Change, Spool
from findry.backends.writer import Counting, Deriver
from findry.document._records import Record
from findry.document.access import Audience
from findry.document.codec import decode
from findry.document.parser import DocumentParser
from findry.errors import ClusterError, PartialWriteError
from findry.query.tree import Query
from findry.settings import Schema

_BATCH = 2000  # documents
_VOTERS = 1000  # documents of a first write, which choose the main language until all can
_ALWAYS_SETTLED = 4096  # documents. Past that, the main language is checked when they double


class OpenSearchWriter:
    """Writes to a cluster. Changes wait in a spool until `commit`, except those of `rewrite`."""

    def __init__(self, home: LocalWriter, connection: Connection, deriver: Deriver) -> None:
        self._home = home
        self._connection = connection
        self._deriver = deriver
        self._spool = Spool()
        self._added = 0
        self._begin()
        self._refresh()  # which shows whatever a killed writer left

    def snapshot(self) -> OpenSearchSnapshot:
        return self._base.snapshot()

    def pending(self) -> OpenSearchSnapshot:
        """The cluster as it is now, without the changes that are still in the spool."""
        return self._present.snapshot(None, self._home.manifest, self._home.pending().models)

    def set_model(self, name: str, model: SavedModel | None) -> None:
        self._home.set_model(name, model)

    def add(self, records: Iterable[Record]) -> int:
        count = self._spool.put(
            Change(record.id, _bytes_of(record.origin), record.stored) for record in records
        )
        self._added += count
        return count

    def renew(self, ids: Sequence[str]) -> None:
        hits = self._present.point_in_time.scan({"query": with_ids(ids)}, page=DOCUMENT_PAGE)
        added = self._added
        self.add(record_of(hit["_source"], self.parser) for hit in hits)
        self._added = added

    def delete(self, ids: Iterable[str]) -> int:
        count, remaining = 0, iter(ids)
        while batch := list(islice(remaining, MAX_PAGE_SIZE // 2)):
            count += self._spool.put(map(Change, self.origins_of(batch)))
        return count

    def delete_matching(self, condition: Query) -> int:
        return self._spool.put(map(Change, self.pending().ids_matching(condition)))

    def delete_origins(self, origins: Iterable[str]) -> int:
        if not (keys := [origin.encode(errors="surrogatepass") for origin in origins]):
            return 0
        stored_ids = self._present.point_in_time.scanned_ids(
            {"terms": {"origin": list(map(keyword, keys))}}
        )
        ids = [id for id in stored_ids if not self._spool.get(id)]
        return self._spool.put(
            map(Change, ids + [id for key in keys for id in self._spool.ids_from(key)])
        )

    def origins(self, prefix: str) -> dict[str, int]:
        page: Json = {
            "size": MAX_PAGE_SIZE,
            "sources": [{"origin": {"terms": {"field": "origin"}}}],
        }
        query = {"prefix": {"origin": keyword(prefix.encode(errors="surrogatepass"))}}
        counts: dict[str, int] = {}
        while True:
            body = {"query": query, "size": 0, "aggs": {"found": {"composite": page}}}
            found = self._present.point_in_time.search(body, WRITE_SECONDS)["aggregations"]["found"]
            counts |= {
                str(origin_in(bucket["key"])): bucket["doc_count"] for bucket in found["buckets"]
            }
            if len(found["buckets"]) < MAX_PAGE_SIZE:
                return counts
            page["after"] = found["after_key"]

    def origins_of(self, ids: Collection[str]) -> dict[str, str | None]:
        changes = {id: self._spool.get(id) for id in ids if _is_text(id)}
        found = {
            id: _origin_of(change) for id, change in changes.items() if change and change.stored
        }
        if unchanged := [id for id, change in changes.items() if change is None]:
            body = {"query": with_ids(unchanged), "_source": ["id", "origin"]}
            sources = (hit["_source"] for hit in self._present.point_in_time.scan(body))
            found |= {source["id"]: origin_in(source) for source in sources}
        return found

    def records_from(self, origin: str) -> Iterator[Record]:
        query = {"term": {"origin": keyword(origin.encode(errors="surrogatepass"))}}
        for hit in self._present.point_in_time.scan({"query": query}, page=DOCUMENT_PAGE):
            if self._spool.get(hit["_source"]["id"]) is None:
                yield record_of(hit["_source"], self.parser)

    def ledger_names(self) -> list[str]:
        return self._home.ledger_names()

    def ledger(self, source: str) -> Any:
        return self._ledgers[source] if source in self._ledgers else self._home.ledger(source)

    def set_ledger(self, source: str, ledger: Any) -> None:
        self._ledgers[source] = ledger

    def rewrite(self, schema: Schema | None = None, progress: Counting | None = None) -> None:
        if schema is None:
            path = f"/{self._place.alias}/_forcemerge"
            self._connection.send_with_retry(
                "POST", path, None, 30 * WRITE_SECONDS, only_expunge_deletes="true"
            )
        else:
            self._home.rewrite(schema)
            self.renew_stale(progress)

    def commit(self) -> None:
        """Send the spooled changes, and publish them.

        If some changes fail, the ledgers stay as they were, so a sync tries them again.
        """
        bulk, before = Bulk(self._connection, self._place.alias), self._home.manifest.added
        self._choose_language()
        try:
            bulk.send(self._batches(bulk))
            if bulk.failed:
                raise PartialWriteError(bulk.failed)
        except BaseException:  # what the cluster took stays, so it shows now and not by surprise
            with suppress(ClusterError):
                self._refresh()
            self._home.roll_back()
            self._publish()
            raise
        if bulk.acknowledged:
            self._refresh()
        self._home.amend(added=before + self._added)
        self._settle_language(before)
        if self._preparer().stamps != self._stamps:
            self.renew_stale()
        for source, ledger in self._ledgers.items():
            self._home.set_ledger(source, ledger)
        self._publish(is_changed=bulk.acknowledged > 0)

    def roll_back(self) -> None:
        self._home.roll_back()
        self._spool.close()
        self._spool = Spool()
        self._begin()

    def close(self) -> None:
        self._spool.close()

    def _begin(self) -> None:
        manifest = self._home.manifest
        self.parser = self._home.parser
        self._place = Place(**manifest.cluster or {})
        self._base = OpenSearchCommit(self._connection, manifest, self._home.snapshot().models)
        self._present = self._base
        self._stamps = stamps_of(manifest, self._base.models)  # that every document has
        self._ledgers: dict[str, Any] = {}
        self._added = 0

    def _publish(self, is_changed: bool = True) -> None:
        self._home.amend(
            cluster=self._place._replace(writes=self._place.writes + is_changed)._asdict()
        )
        self._home.commit()
        self.roll_back()

    def _refresh(self) -> None:
        self._connection.send_with_retry(
            "POST", f"/{self._place.alias}/_refresh", None, 2 * READ_SECONDS
        )
        self._present = OpenSearchCommit(self._connection, self._home.manifest, self._base.models)

    def _preparer(self) -> Preparer:
        derivations = self._deriver(self) if self._home.has_derivations else ()
        return Preparer(self._home.manifest, self._home.pending().models, derivations)

    def _batches(self, bulk: Bulk) -> Iterator[Batch]:
        """The spooled changes, in batches to send.

        Deletions come last, so that a file's documents are never all missing.
        """
        preparer = self._preparer()
        for batch in batches_of(
            map(self._record, self._spool.changes(are_deletions=False)), _BATCH
        ):
            yield (
                dict.fromkeys(record.id for record in batch)
                if bulk.breakdown
                else preparer.entries(batch)
            )
        deletions = self._spool.changes(are_deletions=True)
        while ids := [change.id for change in islice(deletions, MAX_PAGE_SIZE)]:
            yield dict.fromkeys(ids)

    def _record(self, change: Change) -> Record:
        return self.parser.record(decode(change.stored or b""), _origin_of(change), change.id)

    def _choose_language(self) -> None:
        manifest = self._home.manifest
        if self._added and not manifest.fallback_language:
            changes = islice(self._spool.changes(are_deletions=False), _VOTERS)
            documents = [self._record(change).contents for change in changes]
            language = first_main_language(documents, manifest.schema.language)
            self._home.amend(fallback_language=language)
            self._stamps = stamps_of(self._home.manifest, self._base.models)

    def _settle_language(self, added_before: int) -> None:
        manifest = self._home.manifest
        is_due = (
            manifest.added < _ALWAYS_SETTLED
            or manifest.added.bit_length() > added_before.bit_length()
        )
        if self._added and is_due and not manifest.schema.language:
            language = elect_main_language(self._votes_of, manifest.fallback_language)
            self._home.amend(fallback_language=language)

    def _votes_of(self, audience: Audience | None) -> dict[str, int] | None:
        statistics = self._present.statistics(audience)
        return statistics.facts("vote") if statistics.totals.doc_count else None

    def renew_stale(self, progress: Counting | None = None) -> None:
        """Write again each document that was analysed otherwise, or that lacks a model's rows.

        It keeps the rows of the committed models too, which readers use until the commit.
        """
        preparer, bulk = self._preparer(), Bulk(self._connection, self._place.alias)
        is_alike = self._home.manifest.schema.reads_like(self._base.manifest.schema)
        hits = self._present.point_in_time.scan({"query": preparer.stale()}, page=DOCUMENT_PAGE)
        parser = DocumentParser(self._home.manifest.schema)

        def batches() -> Iterator[Batch]:
            done = 0
            while not bulk.breakdown and (
                sources := [hit["_source"] for hit in islice(hits, DOCUMENT_PAGE)]
            ):
                if progress:
                    progress(done := done + len(sources), self.snapshot().doc_count)
                known_rows = (
                    {source["id"]: source["columns"] for source in sources} if is_alike else {}
                )
                for batch in batches_of((record_of(source, parser) for source in sources), _BATCH):
                    yield preparer.entries(batch, known_rows, self._base.models)

        bulk.send(batches())
        if bulk.failed:
            raise ClusterError(
                f"Can't bring the documents up to date. {next(iter(bulk.failed.values()))}"
            )
        self._stamps = preparer.stamps
        self._refresh()


def _bytes_of(origin: str | None) -> bytes | None:
    return None if origin is None else origin.encode(errors="surrogatepass")


def _origin_of(change: Change) -> str | None:
    return None if change.origin is None else change.origin.decode(errors="surrogatepass")


def _is_text(id: str) -> bool:
    """Whether an id is valid Unicode, as every document's is."""
    return id.encode(errors="replace").decode() == id
