"""One pass over one source."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from findry.backends.writer import Writer
from findry.document.model import LINK_LIST_FIELD, Record
from findry.errors import INPUT_ERRORS, FindryError, SourceError
from findry.ingest.extractors.registry import (
    EXTENSIONS,
    Format,
    entries_of,
    format_of,
    reading_errors,
)
from findry.ingest.item import Entry, SourceFile
from findry.ingest.sources.folder import NOTHING_DROPPED, Scan, left_out
from findry.ingest.state import FileRecord, SourceState, digest_of, known_sources, stamp_of
from findry.ingest.sync import credentials
from findry.ingest.sync.access_checks import check_moves, check_overlaps
from findry.ingest.sync.batch import Batch
from findry.ingest.sync.credentials import CredentialError
from findry.ingest.sync.extraction import Reading, printable
from findry.ingest.sync.extraction_pool import read_all
from findry.ingest.sync.file_access import FileAccess
from findry.ingest.sync.id_conflicts import IdConflicts
from findry.ingest.sync.option_changes import apply_options
from findry.ingest.sync.provenance import Provenance
from findry.ingest.sync.records import checked_records
from findry.ingest.sync.report import Problem, SyncReport

Progress: TypeAlias = Callable[[int, int, int], None]  # files done, files to do, documents read
Job: TypeAlias = tuple[SourceFile, Format]

_STREAMED_BYTES = 2**20  # a larger file of records is never held whole


class Sync:
    """A file's documents change together or not at all.

    A changed file that can't be read keeps its last version, but hidden: the edit that broke it
    may also have restricted it.
    """

    def __init__(
        self,
        writer: Writer,
        source: Path,
        index_folder: Path,
        options: Mapping[str, Any],
        progress: Progress | None,
        allow_empty: bool,
    ) -> None:
        self._writer = writer
        self._source = source
        self._allow_empty = allow_empty
        self._progress = progress or (lambda done, total, documents: None)
        self._report = SyncReport()
        self._ledger = ledger = SourceState.of_source(writer, source, index_folder)
        earlier_include = ledger.options.include
        apply_options(ledger, options)
        self._has_new_include = ledger.options.include != earlier_include
        self._may_have_moved = ledger.is_new and "access" not in options
        sources = known_sources(writer, index_folder)
        self._others = [other for other in sources if other.key != ledger.key]
        self._scan = Scan(source, ledger, sources, self._report, allow_empty)
        self._files, self._selection = self._scan.listing.files, self._scan.selection
        provenance = Provenance(writer, ledger, sources)
        self._access = FileAccess(ledger, self._scan.listing, provenance, options)
        self._claims = IdConflicts(writer)
        self._batch = Batch(writer, ledger, self._claims, provenance)
        self._changed: dict[str, FileRecord] = {}  # the files that are still to be read
        self._done: set[str] = set()
        self._total = self._documents_read = 0

    def run(self) -> SyncReport:
        check_overlaps(self._source, self._ledger.options, self._files, self._others)
        jobs, gone = self._plan(), self._scan.gone()
        if self._may_have_moved:
            check_moves(self._source, self._changed, self._others)
        if gone and len(gone) == len(self._ledger.files) and not jobs and not self._allow_empty:
            self._require_emptied()
        for name in gone:
            self._batch.drop(name)
        self._report.removed += len(gone)
        for name in self._scan.unreadable():
            self._batch.hide(name)
        self._batch.flush()

        self._read(jobs)
        self._read_again_after_moves(jobs)
        self._batch.finish()
        files = self._ledger.files.items()
        self._report.notes += [
            *(left_out(name, record.credentials) for name, record in files if record.credentials),
            *self._access.notes(),
            *self._claims.notes(),
        ]
        return self._report

    def _require_emptied(self) -> None:
        """Refuse to drop every file, unless they were really deleted or excluded."""
        if not self._scan.is_same_root:
            raise SourceError(f"{self._source} is empty. Is its drive mounted? {NOTHING_DROPPED}")
        if self._has_new_include:
            raise SourceError(f"--include matches no file of {self._source}. {NOTHING_DROPPED}")

    def _plan(self) -> list[Job]:
        """The files to read: those that changed, and those whose documents the index has lost."""
        counts, jobs = self._writer.origins(self._ledger.origin("")), []
        others: Counter[str] = Counter()
        root = os.fspath(self._source)
        for name, status in sorted(self._files.items()):
            old, stamp = self._ledger.files.get(name), stamp_of(status)
            path = f"{root}/{name}" if self._ledger.is_folder else root
            try:
                if (
                    old
                    and old.documents == counts.get(self._ledger.origin(name), 0)
                    and self._is_current(name, old)
                    and ((stamp and stamp == old.stamp) or digest_of(path) == old.digest)
                ):
                    self._ledger.files[name] = old._replace(stamp=stamp)
                    self._report.unchanged += not old.credentials
                elif format := format_of(
                    file := SourceFile(Path(path), name, self._ledger.options)
                ):
                    self._changed[name] = FileRecord(stamp, digest_of(path), 0, is_outdated=False)
                    jobs.append((file, format))
                elif self._ledger.is_folder:
                    self._pass_over(file, others)
                else:
                    raise SourceError(
                        f"Findry doesn't read this type of file. It reads {', '.join(EXTENSIONS)}."
                    )
            except INPUT_ERRORS as error:
                self._fail(name, error)
        self._report.other_types, self._total = dict(others.most_common()), len(jobs)
        return jobs

    def _is_current(self, name: str, record: FileRecord) -> bool:
        """Whether the same bytes would give the same documents again."""
        if record.is_outdated:
            return False
        if record.credentials:
            return not self._is_asked_for(name)
        if record.is_brought_back and not self._is_asked_for(name):
            return False
        return record.groups == self._access.groups(name, record)

    def _pass_over(self, file: SourceFile, others: Counter[str]) -> None:
        if file.name in self._ledger.files:  # its type was told from bytes that have changed
            self._batch.drop(file.name)
            self._report.removed += 1
        with reading_errors():
            is_key = credentials.is_key_file(file, self._files[file.name].st_size)
        if is_key:
            self._report.notes.append(Problem(printable(file.name), "left out: a private key."))
        else:
            others[file.extension or "no extension"] += 1

    def _read(self, jobs: list[Job]) -> None:
        small = [job for job in jobs if not self._is_large(*job)]
        for (file, format), reading in zip(small, read_all(small), strict=True):
            self._attempt(file.name, partial(self._take, file, format, reading))
            if self._batch.is_due:
                self._batch.commit()
        for file, format in jobs:
            if self._is_large(file, format):
                if self._ledger.is_folder:  # since a failure rolls back
                    self._batch.commit()
                self._attempt(file.name, partial(self._stream, file, format))

    def _read_again_after_moves(self, jobs: list[Job]) -> None:
        """A record that has moved between two files met its old self there. Now its id is free."""
        contested = [
            (file, format)
            for file, format in jobs
            if file.name in self._done and self._claims.rivals(file.name) & self._done
        ]
        if contested:
            self._batch.commit()
            report, self._report = self._report, SyncReport()  # they have been counted already
            self._changed = {file.name: self._ledger.files[file.name] for file, _ in contested}
            self._read(contested)
            self._report = report

    def _attempt(self, name: str, read: Callable[[], FileRecord]) -> None:
        old = self._ledger.files.get(name)
        try:
            record = read()
        except CredentialError as error:
            self._batch.replace(name, ())
            self._report.removed += bool(old and old.documents)
            self._ledger.files[name] = self._changed[name]._replace(
                credentials=str(error), inherits=old.inherits if old else ()
            )
        except INPUT_ERRORS as error:
            self._fail(name, error)
        else:
            self._done.add(name)
            self._report.documents += record.documents
            self._report.added += (is_new := not old or bool(old.credentials))
            self._report.updated += not is_new
            self._ledger.files[name] = record._replace(is_brought_back=self._is_asked_for(name))
        del self._changed[name]
        self._show_progress()

    def _take(self, file: SourceFile, format: Format, reading: Reading | FindryError) -> FileRecord:
        if isinstance(reading, FindryError):
            raise reading
        entries, page = reading
        document = entries[0].document if page else {}
        is_blank = not (document["text"] or LINK_LIST_FIELD in document) if page else not entries
        sketch = page.sketch if page else ""
        record = self._access.settle(file.name, self._changed[file.name], sketch, is_blank)
        records = list(self._records(file, format, lambda: entries, record))
        if len(records) == 1 and not self._is_asked_for(file.name):
            credentials.refuse_private_key(records[0])
        self._batch.replace(file.name, records)
        if page and records:
            facts = page._replace(
                id=records[0].id,
                groups=records[0].contents.groups,
                modified=self._files[file.name].st_mtime_ns,
                digest=record.digest,
            )
            self._ledger.pages[file.name] = (facts, "")
            self._ledger.site_is_stale = True
        return record._replace(documents=len(entries))

    def _stream(self, file: SourceFile, format: Format) -> FileRecord:
        before = self._documents_read
        record = self._access.settle(file.name, self._changed[file.name], "", is_blank=False)
        try:
            self._writer.delete_origins([self._ledger.origin(file.name)])
            self._writer.add(self._records(file, format, partial(entries_of, file, format), record))
        except INPUT_ERRORS:
            self._writer.roll_back()
            raise
        return record._replace(documents=self._documents_read - before)

    def _records(
        self,
        file: SourceFile,
        format: Format,
        read: Callable[[], Iterable[Entry]],
        record: FileRecord,
    ) -> Iterator[Record]:
        origin, old = self._ledger.origin(file.name), self._ledger.files.get(file.name)
        name = printable(file.name)
        records = checked_records(read, self._writer.parser, origin, name, record.groups)
        if not self._is_asked_for(file.name):
            records = credentials.without_secret_fields(records)
        is_changed = old is None or old.digest != record.digest
        return self._claims.settle(map(self._counted, records), file, format, is_changed)

    def _counted(self, record: Record) -> Record:
        self._documents_read += 1
        if self._documents_read % 1024 == 0:
            self._show_progress()
        return record

    def _fail(self, name: str, error: FindryError) -> None:
        old, new = self._ledger.files.get(name), self._changed.get(name)
        if old and not (
            new and new.digest == old.digest and old.groups == self._access.groups(name, old)
        ):
            self._batch.hide(name)
        if self._ledger.is_folder:
            self._report.failed.append(Problem(printable(name), str(error)))
            return
        if old:
            self._batch.finish()
        raise type(error)(str(Problem(printable(str(self._source)), str(error)))) from None

    def _is_asked_for(self, name: str) -> bool:
        """Whether the caller named this very file, so that it may hold credentials."""
        return not self._ledger.is_folder or self._selection.asking_for(name).covers(name)

    def _is_large(self, file: SourceFile, format: Format) -> bool:
        return format.streams and (
            file.name.endswith(".gz") or self._files[file.name].st_size > _STREAMED_BYTES
        )

    def _show_progress(self) -> None:
        self._progress(self._total - len(self._changed), self._total, self._documents_read)
