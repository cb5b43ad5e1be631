"""One sync of one source: scan it, plan, read with no lock held, and write in batches."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeAlias

from findry.backends.writer import Ledgers, OpenWriter
from findry.errors import INPUT_ERRORS, FindryError
from findry.ingest.extraction.pool import ExtractionPool
from findry.ingest.extraction.recursion import Extraction
from findry.ingest.extractors.registry import Registry
from findry.ingest.problem import problem
from findry.ingest.sources.folder import FolderSource, left_out
from findry.ingest.state import SourceState, known_sources
from findry.ingest.sync.access_checks import check_moves, check_overlaps
from findry.ingest.sync.batch import Batch
from findry.ingest.sync.credentials import CredentialError
from findry.ingest.sync.file_access import FileAccess
from findry.ingest.sync.id_conflicts import ConflictLog
from findry.ingest.sync.option_changes import apply_options
from findry.ingest.sync.plan import Job, Plan
from findry.ingest.sync.provenance import Provenance
from findry.ingest.sync.report import SyncReport
from findry.models.registry import EMBEDDINGS

Progress: TypeAlias = Callable[[int, int, int], None]  # files done, files to do, documents read

BATCH_BYTES = 32 * 2**20
BATCH_SECONDS = 10.0
EMBEDDED_BATCH_BYTES = 2**20  # which take about as long to embed


def sync_path(
    path: Path,
    options: Mapping[str, Any],
    allow_empty: bool,
    index_folder: Path,
    ledgers: Callable[[], Ledgers],
    open_writer: OpenWriter,
    progress: Progress | None,
) -> SyncReport:
    """Bring an index in step with a folder or a file. The caller keeps other syncs out."""
    state = SourceState.of_path(ledgers, path, index_folder)
    apply_options(state, options)
    known = known_sources(ledgers(), index_folder)
    others = [source for source in known if source.key != state.key]
    scan = FolderSource(path, known, allow_empty).scan(state)
    check_overlaps(path, state.options, scan.found, others)

    with open_writer() as writer:
        doc_counts = writer.origins(state.origin(""))
        is_embedded = EMBEDDINGS in writer.snapshot().models
    registry = Registry()
    access = FileAccess(state, scan, Provenance(ledgers, state, known), options)
    plan = Plan(scan, state, doc_counts, registry, access)
    if state.is_new and "access" not in options:
        check_moves(path, {job.name: job.digest for job in plan.jobs}, others)

    run = _Run(state, access, registry, index_folder, open_writer, progress)
    run.max_bytes = EMBEDDED_BATCH_BYTES if is_embedded else BATCH_BYTES
    report = run.carry_out(plan, to_hide=scan.refused_among(state.files))
    for error in run.errors.values() if state.is_one_file else ():
        raise type(error)(str(problem(str(path), error))) from None
    report.failed[:0] = [problem(*pair) for pair in (scan.refused | scan.out_of_reach).items()]
    report.notes[:0] = scan.notes
    return report


class _Run:
    """Carries a plan out. A file's documents change together or not at all.

    A changed file that can't be read keeps its last version, but hidden: the edit that broke it
    may also have restricted it.
    """

    def __init__(
        self,
        state: SourceState,
        access: FileAccess,
        registry: Registry,
        index_folder: Path,
        open_writer: OpenWriter,
        progress: Progress | None,
    ) -> None:
        self.max_bytes = BATCH_BYTES
        self.errors: dict[str, FindryError] = {}  # by file
        self._state = state
        self._access = access
        self._registry = registry
        self._index_folder = index_folder
        self._open_writer = open_writer
        self._progress = progress or (lambda done, total, documents: None)
        self._conflicts = ConflictLog()
        self._report = SyncReport()
        self._other_types: Counter[str] = Counter()
        self._written: set[str] = set()
        # What waits for the next batch.
        self._to_drop: list[str] = []
        self._to_hide: list[str] = []
        self._to_write: list[tuple[Job, Extraction]] = []

    def carry_out(self, plan: Plan, to_hide: list[str]) -> SyncReport:
        self._to_drop, self._to_hide = plan.gone, to_hide
        self._report.unchanged, self._report.removed = plan.unchanged, len(plan.gone)
        for name, error in plan.failed.items():
            self._fail(name, None, error)
        self._read(plan.jobs)
        # A record that has moved between two files met its old self there. Now its id is free.
        if contested := [job for job in plan.jobs if self._is_contested(job.name)]:
            self._read(contested)

        report, other_types = self._report, plan.other_types + self._other_types
        report.other_types = {kind or "no extension": n for kind, n in other_types.most_common()}
        report.failed += [problem(*pair) for pair in sorted(self.errors.items())]
        files = self._state.files.items()
        report.notes += [
            *plan.notes,
            *(left_out(name, record.credentials) for name, record in files if record.credentials),
            *self._access.notes(),
            *self._conflicts.notes(),
        ]
        return report

    def _read(self, jobs: Sequence[Job]) -> None:
        done = documents = partly_read = size = 0
        started = time.monotonic()

        def on_entries(count: int) -> None:
            nonlocal partly_read
            partly_read += count
            self._progress(done, len(jobs), documents + partly_read)

        files = [(job.extractor, job.found.item) for job in jobs]
        pool = ExtractionPool(files, self._registry, self._index_folder, on_entries)
        with closing(pool.extractions()) as extractions:
            for job, extraction in zip(jobs, extractions, strict=True):
                if isinstance(extraction, FindryError):
                    self._fail(job.name, job.digest, extraction)
                else:
                    self._to_write.append((job, extraction))
                    documents, size = documents + extraction.size, size + extraction.spool.size
                done, partly_read = done + 1, 0
                self._progress(done, len(jobs), documents)
                is_due = size > self.max_bytes or time.monotonic() > started + BATCH_SECONDS
                if is_due and done < len(jobs):
                    self._write(is_last=False)
                    size, started = 0, time.monotonic()
        self._write(is_last=True)

    def _write(self, is_last: bool) -> None:
        with self._open_writer() as writer:
            batch = Batch(writer, self._state, self._access, self._conflicts)
            for name in self._to_drop:
                batch.drop(name)
            batch.flush()
            for job, extraction in self._to_write:
                with closing(extraction.spool):
                    self._replace(batch, job, extraction)
            if self._state.is_one_file and self.errors and not self._to_hide:
                return  # so a wrong option, or a file that was never read, isn't remembered
            for name in self._to_hide:
                batch.hide(name)
            if self._to_hide or not is_last:  # links are added to the hidden pages as committed
                batch.commit()
            if is_last:
                batch.commit_with_links(self._registry.named())
        self._to_drop, self._to_hide, self._to_write = [], [], []

    def _replace(self, batch: Batch, job: Job, extraction: Extraction) -> None:
        earlier, report = self._state.files.get(job.name), self._report
        try:
            batch.replace(job, extraction)
        except CredentialError as error:
            batch.leave_out(job, str(error))
            report.removed += bool(earlier and earlier.documents)
        except INPUT_ERRORS as error:
            self._fail(job.name, job.digest, error)
        else:
            if job.name not in self._written:
                self._written.add(job.name)
                is_new = earlier is None or bool(earlier.credentials)
                report.added, report.updated = report.added + is_new, report.updated + (not is_new)
                report.documents += extraction.size
                report.failed += extraction.failed
                report.notes += extraction.notes
                self._other_types.update(extraction.other_types)

    def _fail(self, name: str, digest: str | None, error: FindryError) -> None:
        self.errors[name] = error
        if (record := self._state.files.get(name)) and (
            digest != record.digest or record.groups != self._access.groups(name, record)
        ):
            self._to_hide.append(name)

    def _is_contested(self, name: str) -> bool:
        return name in self._written and not self._written.isdisjoint(self._conflicts.rivals(name))
