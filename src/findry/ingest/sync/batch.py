"""Collects the changes of a sync, and commits them together with the ledger."""

import time
from collections.abc import Iterable, Iterator

from findry.backends.writer import Writer
from findry.document.codec import decode
from findry.document.model import Record
from findry.ingest.state import SourceState
from findry.ingest.sync.id_conflicts import IdConflicts
from findry.ingest.sync.link_fields import with_site_fields
from findry.ingest.sync.provenance import Provenance
from findry.ingest.sync.records import restricted
from findry.models.registry import EMBEDDINGS

BATCH_BYTES = 32 * 2**20
BATCH_SECONDS = 10.0
EMBEDDED_BATCH_BYTES = 2**20  # which take about as long to embed


class Batch:
    """The files that have been replaced, dropped or hidden since the last commit."""

    def __init__(
        self, writer: Writer, ledger: SourceState, claims: IdConflicts, provenance: Provenance
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._claims = claims
        self._provenance = provenance
        is_embedded = EMBEDDINGS in writer.snapshot().models
        self._max_bytes = EMBEDDED_BATCH_BYTES if is_embedded else BATCH_BYTES
        self._records: list[Record] = []
        self._replaced: list[str] = []
        self._hidden: list[str] = []
        self._bytes, self._started = 0, time.monotonic()

    @property
    def is_due(self) -> bool:
        return self._bytes > self._max_bytes or time.monotonic() > self._started + BATCH_SECONDS

    def replace(self, name: str, records: Iterable[Record]) -> None:
        """Put some records in the place of a file's documents."""
        self._records += (records := list(records))
        self._claims.hold(records)
        self._replaced.append(name)
        self._bytes += sum(len(record.stored) for record in records)
        self._ledger.forget_page(name)

    def drop(self, name: str) -> None:
        self.replace(name, ())
        del self._ledger.files[name]

    def hide(self, name: str) -> None:
        """Keep a file's documents, but show them to no view."""
        if (record := self._ledger.files[name]).groups == []:
            return
        self._hidden.append(name)
        self._ledger.files[name] = record._replace(groups=[], is_outdated=True)
        if page := self._ledger.pages.get(name):
            self._ledger.pages[name] = (page[0]._replace(groups=[]), page[1])
            self._ledger.site_is_stale = True

    def flush(self) -> None:
        """Hand the changes to the writer."""
        self._writer.delete_origins(map(self._ledger.origin, self._replaced))
        self._writer.add(self._hidden_records())
        self._writer.add(self._records)
        self._claims.release()
        self._records, self._replaced, self._hidden, self._bytes = [], [], [], 0

    def commit(self) -> None:
        self.flush()
        self._ledger.save()
        self._provenance.save()
        self._writer.commit()
        self._started = time.monotonic()

    def finish(self) -> None:
        """Commit, with each page's links, anchor text and duplicates brought up to date."""
        if self._hidden:  # the pages are read back as committed
            self.commit()
        if self._ledger.site_is_stale:
            unwritten, self._records = self._records, []
            self.flush()
            self._writer.add(with_site_fields(unwritten, self._writer, self._ledger))
        self.commit()

    def _hidden_records(self) -> Iterator[Record]:
        for name in self._hidden:
            for record in self._writer.records_from(self._ledger.origin(name)):
                document = restricted(decode(record.stored), record.contents.groups, [])
                yield self._writer.parser.record(document, record.origin, record.id)
