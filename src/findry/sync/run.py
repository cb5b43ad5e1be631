"""One pass over one source."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from findry.backends.writer import Writer
from findry.document import Record, origin_of
from findry.errors import INPUT_ERRORS, FindryError, SourceError
from findry.models.catalogue import EMBEDDINGS
from findry.sources.file import Entry, SourceFile
from findry.sources.formats import EXTENSIONS, Format, entries_of, format_of
from findry.sources.options import SourceOptions
from findry.sources.pool import read_all
from findry.sources.reading import Reading, printable
from findry.sources.records import checked_records
from findry.sources.walk import Listing, list_folder
from findry.sync.claims import Claims
from findry.sync.exposure import check_moves, check_overlaps
from findry.sync.ledger import FileRecord, Ledger, digest_of, known_sources, stamp_of
from findry.sync.report import Problem, SyncReport
from findry.sync.site_update import with_site_fields

Progress: TypeAlias = Callable[[int, int, int], None]  # files done, files to do, documents read

BATCH_BYTES = 32 * 2**20
BATCH_SECONDS = 10.0
EMBEDDED_BATCH_BYTES = 2**20  # which take about as long to embed
_STREAMED_BYTES = 2**20  # a larger file of records is never held whole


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
        self._others = known_sources(writer, index_folder, but=self._ledger.key)
        self._may_have_moved = self._ledger.is_new and "access" not in options
        self._claims = Claims(writer)
        self._report = SyncReport()
        self._progress = progress or (lambda done, total, documents: None)
        self._changed: dict[str, FileRecord] = {}  # the files that are still to be read
        self._done: set[str] = set()
        self._total = self._documents_read = 0
        self._batch: list[Record] = []
        self._batch_origins: list[str] = []
        is_embedded = EMBEDDINGS in writer.snapshot().models
        self._most_bytes = EMBEDDED_BATCH_BYTES if is_embedded else BATCH_BYTES
        self._batch_bytes, self._batch_started = 0, time.monotonic()

    def run(self, allow_empty: bool) -> SyncReport:
        listing = self._listing(allow_empty)
        check_overlaps(self._source, self._options, listing.files, self._others)
        jobs = self._plan(listing)
        if self._may_have_moved:
            check_moves(self._source, self._changed, self._others)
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

        self._read(jobs, listing, allow_empty)
        self._read_again_after_moves(jobs, listing, allow_empty)
        if self._options.access:
            self._drop_unrestricted()
        if self._ledger.site_is_stale:
            unwritten, self._batch = self._batch, []
            self._flush()
            self._writer.add(with_site_fields(unwritten, self._writer, self._ledger, self._origin))
            self._ledger.site_is_stale = False
        self._commit()
        self._report.notes += self._claims.notes()
        return self._report

    def _read(
        self, jobs: list[tuple[SourceFile, Format]], listing: Listing, allow_empty: bool
    ) -> None:
        small = [job for job in jobs if not self._is_large(*job, listing)]
        for (file, format), reading in zip(small, read_all(small), strict=True):
            self._attempt(file.name, partial(self._take, file, format, reading, allow_empty))
            is_due = time.monotonic() > self._batch_started + BATCH_SECONDS
            if is_due or self._batch_bytes > self._most_bytes:
                self._commit()
        for file, format in jobs:
            if self._is_large(file, format, listing):
                if self._is_folder:  # since a failure rolls back
                    self._commit()
                self._attempt(file.name, partial(self._stream, file, format, allow_empty))

    def _read_again_after_moves(
        self, jobs: list[tuple[SourceFile, Format]], listing: Listing, allow_empty: bool
    ) -> None:
        """A record that has moved between two files met its old self there. Now its id is free."""
        contested = [
            (file, format)
            for file, format in jobs
            if file.name in self._done and self._claims.rivals(file.name) & self._done
        ]
        if contested:
            self._commit()
            report, self._report = self._report, SyncReport()  # they have been counted already
            self._changed = {file.name: self._ledger.files[file.name] for file, _ in contested}
            self._read(contested, listing, allow_empty)
            self._report = report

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
            except INPUT_ERRORS as error:
                self._fail(name, error)
        self._report.other_types, self._total = dict(others.most_common()), len(jobs)
        return jobs

    def _attempt(self, name: str, read: Callable[[], int]) -> None:
        try:
            count = read()
        except INPUT_ERRORS as error:
            self._fail(name, error)
        else:
            self._done.add(name)
            self._report.documents += count
            self._report.updated += name in self._ledger.files
            self._report.added += name not in self._ledger.files
            self._ledger.files[name] = self._changed[name]._replace(documents=count)
        del self._changed[name]
        self._show_progress()

    def _take(
        self, file: SourceFile, format: Format, reading: Reading | FindryError, allow_empty: bool
    ) -> int:
        if isinstance(reading, FindryError):
            raise reading
        records, count = self._records(file, format, lambda: reading.entries), len(reading.entries)
        self._require_records(file.name, count, allow_empty)
        self._batch += (taken := list(records))
        self._claims.hold(taken)
        self._batch_origins.append(self._origin(file.name))
        self._batch_bytes += sum(len(record.stored) for record in taken)
        if reading.page and taken:
            facts = reading.page._replace(id=taken[0].id, groups=taken[0].contents.groups)
            self._ledger.pages[file.name] = (facts, "")
            self._ledger.site_is_stale = True
        return count

    def _stream(self, file: SourceFile, format: Format, allow_empty: bool) -> int:
        before = self._documents_read
        try:
            self._writer.delete_origins([self._origin(file.name)])
            self._writer.add(self._records(file, format, partial(entries_of, file, format)))
            self._require_records(file.name, self._documents_read - before, allow_empty)
        except INPUT_ERRORS:
            self._writer.roll_back()
            raise
        return self._documents_read - before

    def _records(
        self, file: SourceFile, format: Format, read: Callable[[], Iterable[Entry]]
    ) -> Iterator[Record]:
        origin, old = self._origin(file.name), self._ledger.files.get(file.name)
        name, access = printable(file.name), self._options.groups
        records = checked_records(read, self._writer.reader, origin, name, access)
        is_changed = old is None or old.digest != self._changed[file.name].digest
        return self._claims.settle(map(self._counted, records), file, format, is_changed)

    def _counted(self, record: Record) -> Record:
        self._documents_read += 1
        if self._documents_read % 1024 == 0:
            self._show_progress()
        return record

    def _require_records(self, name: str, count: int, allow_empty: bool) -> None:
        if (
            not count
            and not allow_empty
            and (old := self._ledger.files.get(name))
            and old.documents
        ):
            raise SourceError(f"it has no records any more. {_KEPT}")

    def _drop(self, name: str) -> None:
        self._batch_origins.append(self._origin(name))
        del self._ledger.files[name]
        if self._ledger.pages.pop(name, None):
            self._ledger.site_is_stale = True
        self._report.removed += 1

    def _drop_unrestricted(self) -> None:
        """A file that couldn't be read under new options may still have its old `access`."""
        for name in [name for name, record in self._ledger.files.items() if not record.digest]:
            self._drop(name)
            self._report.notes.append(Problem(printable(name), _DROPPED))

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


_DROPPED = "its earlier version is dropped, since it can't be given the source's access."
_KEPT = "Nothing was dropped. To drop its documents, give --allow-empty (allow_empty in Python)."
