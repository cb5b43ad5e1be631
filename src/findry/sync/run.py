"""One pass over one source."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from xxhash import xxh3_64_hexdigest

from findry.backends.writer import Writer
from findry.document import Record, decode, origin_of
from findry.errors import DocumentError, FindryError, LimitError, SourceError
from findry.sources.file import SourceFile
from findry.sources.formats import EXTENSIONS, Format, entries_of, format_of
from findry.sources.options import SourceOptions
from findry.sources.pool import read_all
from findry.sources.reading import Reading, printable
from findry.sources.records import checked_records
from findry.sources.site import SITE_FIELDS, site_fields
from findry.sources.walk import Listing, list_folder
from findry.sync.claims import Claims
from findry.sync.ledger import FileRecord, Ledger, digest_of, stamp_of
from findry.sync.report import Problem, SyncReport

Progress: TypeAlias = Callable[[int, int, int], None]  # files done, files to do, documents read

BATCH_BYTES = 32 * 2**20
BATCH_SECONDS = 10.0
_STREAMED_BYTES = 2**20  # a larger file of records is never held whole
_FILE_ERRORS = (SourceError, DocumentError, LimitError)


class Sync:
    """A file's documents change together or not at all, so a bad one keeps its last version."""

    def __init__(
        self,
        writer: Writer,
        source: Path,
        index_folder: Path,
        options: Mapping[str, Any],
        progress: Progress | None,
    ) -> None:
        self._writer = writer
        self._source = source
        self._ledger = Ledger(writer, source, index_folder)
        self._is_folder = source.is_dir() or (
            not source.exists() and self._ledger.files.keys() != {source.name}
        )
        self._options = SourceOptions.of({**self._ledger.options, **options})
        self._ledger.set_options(self._options)
        self._claims = Claims(writer, printable(source.name))
        self._report = SyncReport()
        self._progress = progress or (lambda done, total, documents: None)
        self._changed: dict[str, FileRecord] = {}  # the files that are still to be read
        self._total = self._documents_read = 0
        self._batch: list[Record] = []
        self._batch_origins: list[str] = []
        self._batch_bytes, self._batch_started = 0, time.monotonic()

    def run(self, allow_empty: bool) -> SyncReport:
        listing = self._listing(allow_empty)
        jobs = self._plan(listing)
        gone = [
            name
            for name in self._ledger.files
            if name not in listing.files and not name.startswith(tuple(listing.unreadable))
        ]
        if gone and len(gone) == len(self._ledger.files) and not jobs and not allow_empty:
            raise self._refusal("has no readable files any more")
        for name in gone:
            self._drop(name)
        self._flush()

        small = [
            (file, format) for file, format in jobs if not self._is_large(file, format, listing)
        ]
        for (file, _), reading in zip(small, read_all(small), strict=True):
            self._attempt(file.name, partial(self._take, file, reading, allow_empty))
            if (
                self._batch_bytes > BATCH_BYTES
                or time.monotonic() > self._batch_started + BATCH_SECONDS
            ):
                self._commit()
        for file, format in jobs:
            if self._is_large(file, format, listing):
                if self._is_folder:  # since a failure rolls back
                    self._commit()
                self._attempt(file.name, partial(self._stream, file, format, allow_empty))
        if self._ledger.site_is_stale:
            self._update_site()
        self._commit()
        self._report.notes += self._claims.notes()
        return self._report

    def _listing(self, allow_empty: bool) -> Listing:
        if self._source.is_dir():
            listing = list_folder(self._source, self._options)
            if "" in listing.unreadable:
                raise SourceError(f"{self._source}: {listing.unreadable['']}")
            self._report.failed += [Problem(*item) for item in listing.unreadable.items()]
            return listing
        if self._source.is_file():
            return Listing({self._source.name: self._source.stat()})
        if not self._ledger.files:
            raise SourceError(f"There is no file or folder at {self._source}.")
        if not allow_empty:
            raise self._refusal("is missing")
        return Listing()

    def _plan(self, listing: Listing) -> list[tuple[SourceFile, Format]]:
        """The files to read: those that changed, and those whose documents the index has lost."""
        held, jobs = self._writer.origins(origin_of(self._ledger.key, "")), []
        others: Counter[str] = Counter()
        root = os.fspath(self._source)
        for name, status in sorted(listing.files.items()):
            old, stamp = self._ledger.files.get(name), stamp_of(status)
            is_whole = old is not None and old.documents == held.get(self._origin(name), 0)
            path = f"{root}/{name}" if self._is_folder else root
            try:
                if (
                    old
                    and is_whole
                    and ((stamp and stamp == old.stamp) or digest_of(path) == old.digest)
                ):
                    self._ledger.files[name] = old._replace(stamp=stamp)
                    self._report.unchanged += 1
                elif format := format_of(file := SourceFile(Path(path), name, self._options)):
                    self._changed[name] = FileRecord(stamp, digest_of(path), 0)
                    jobs.append((file, format))
                elif self._is_folder:
                    others[file.extension or "no extension"] += 1
                else:
                    raise SourceError(
                        f"Findry doesn't read this type of file. It reads {', '.join(EXTENSIONS)}."
                    )
            except _FILE_ERRORS as error:
                self._fail(name, error)
        self._report.other_types, self._total = dict(others.most_common()), len(jobs)
        return jobs

    def _attempt(self, name: str, read: Callable[[], int]) -> None:
        try:
            count = read()
        except _FILE_ERRORS as error:
            self._fail(name, error)
        else:
            self._report.documents += count
            self._report.updated += name in self._ledger.files
            self._report.added += name not in self._ledger.files
            self._ledger.files[name] = self._changed[name]._replace(documents=count)
        del self._changed[name]
        self._show_progress()

    def _take(self, file: SourceFile, reading: Reading | FindryError, allow_empty: bool) -> int:
        if isinstance(reading, FindryError):
            raise reading
        records = list(self._records(file, lambda: reading.entries, is_page=bool(reading.page)))
        self._require_records(file.name, len(records), allow_empty)
        self._claims.hold(records)
        self._batch += records
        self._batch_origins.append(self._origin(file.name))
        self._batch_bytes += sum(len(record.stored) for record in records)
        if reading.page:
            self._ledger.pages[file.name] = reading.page._replace(id=records[0].id), ""
            self._ledger.site_is_stale = True
        return len(records)

    def _stream(self, file: SourceFile, format: Format, allow_empty: bool) -> int:
        try:
            self._writer.delete_origins([self._origin(file.name)])
            count = self._writer.add(
                self._records(file, partial(entries_of, file, format), is_page=False)
            )
            self._require_records(file.name, count, allow_empty)
        except _FILE_ERRORS:
            self._writer.roll_back()
            raise
        return count

    def _records(
        self, file: SourceFile, read: Callable[[], Iterable[Any]], is_page: bool
    ) -> Iterator[Record]:
        records = checked_records(
            read, self._writer.reader, self._origin(file.name), printable(file.name)
        )
        for record in self._claims.settle(records, file.name, is_page, self._changed.keys()):
            self._documents_read += 1
            if self._documents_read % 1024 == 0:
                self._show_progress()
            yield record

    def _require_records(self, name: str, count: int, allow_empty: bool) -> None:
        if (
            not count
            and not allow_empty
            and (old := self._ledger.files.get(name))
            and old.documents
        ):
            raise SourceError(f"it has no records any more. {_KEPT}")

    def _update_site(self) -> None:
        """Rewrite the pages whose title, links, anchor text or original the other pages changed."""
        pages, snapshot, reader = self._ledger.pages, self._writer.snapshot(), self._writer.reader
        wanted = site_fields(
            {name: facts for name, (facts, _) in pages.items()}, self._options.base_url
        )
        waiting, self._batch = {record.id: record for record in self._batch}, []
        self._flush()

        def records() -> Iterator[Record]:
            for name, fields in wanted.items():
                facts, old_digest = pages[name]
                digest = (
                    ""
                    if fields == {"title": facts.title}
                    else xxh3_64_hexdigest(json.dumps(fields).encode())
                )
                if digest != old_digest:
                    pages[name] = facts, digest
                    if record := waiting.pop(facts.id, None):
                        document = decode(record.stored)
                    elif self._writer.origins_of([facts.id]).get(facts.id) == self._origin(name):
                        document = snapshot.document(snapshot.find(facts.id) or 0)
                    else:
                        continue
                    kept = {
                        field: value
                        for field, value in document.items()
                        if field not in SITE_FIELDS
                    }
                    yield reader.record(kept | fields, self._origin(name), facts.id)
            yield from waiting.values()

        self._writer.add(records())
        self._ledger.site_is_stale = False

    def _drop(self, name: str) -> None:
        self._batch_origins.append(self._origin(name))
        del self._ledger.files[name]
        if self._ledger.pages.pop(name, None):
            self._ledger.site_is_stale = True
        self._report.removed += 1

    def _flush(self) -> None:
        self._writer.delete_origins(self._batch_origins)
        self._writer.add(self._batch)
        self._claims.release()
        self._batch, self._batch_origins, self._batch_bytes = [], [], 0

    def _commit(self) -> None:
        self._flush()
        self._ledger.save()
        self._writer.commit()
        self._batch_started = time.monotonic()

    def _fail(self, name: str, error: FindryError) -> None:
        if not self._is_folder:
            raise type(error)(str(Problem(printable(str(self._source)), str(error)))) from None
        self._report.failed.append(Problem(printable(name), str(error)))

    def _refusal(self, problem: str) -> SourceError:
        return SourceError(f"{self._source} {problem}. Is its drive mounted? {_KEPT}")

    def _is_large(self, file: SourceFile, format: Format, listing: Listing) -> bool:
        return format.streams and (
            file.name.endswith(".gz") or listing.files[file.name].st_size > _STREAMED_BYTES
        )

    def _origin(self, name: str) -> str:
        return origin_of(self._ledger.key, name if self._is_folder else "")

    def _show_progress(self) -> None:
        self._progress(self._total - len(self._changed), self._total, self._documents_read)


_KEPT = "Nothing was dropped. To drop its documents, give --allow-empty (allow_empty in Python)."
