"""The next version of an index, while a writer is making it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from findry.analysis.detection import detect_languages, elect_main_language, first_main_language
from findry.analysis.languages import ANALYSER_VERSION
from findry.backends.derived import Column, joined
from findry.backends.local.columns import ColumnFile, write_column
from findry.backends.local.commit import Commit, OpenFiles
from findry.backends.local.manifest import Manifest, SegmentEntry, new_file_name
from findry.backends.local.snapshot import LocalSnapshot
from findry.backends.segment.array_file import write_arrays
from findry.backends.segment.builder import Built, SegmentBuilder
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.merging import merged
from findry.backends.writer import Counting, Derivation
from findry.document._records import Record
from findry.document.access import Audience
from findry.document.parser import DocumentParser
from findry.settings import Schema
from findry.support.arrays import Mask
from findry.support.disk import storage_errors

_BATCH_RECORDS = 128  # few enough to be freed before they set off the garbage collector
_BATCH_BYTES = 2**20
_DERIVED_BATCH = 2048  # documents


class PendingCommit:
    """The changes of a write that isn't committed yet.

    No reader sees its files until a manifest names them.
    """

    def __init__(self, files: OpenFiles, base: Commit) -> None:
        self._files = files
        self._manifest = base.manifest
        self._entries = list(base.manifest.segments)
        self._changed: set[str] = set()  # segments whose deletions are not written yet
        self.parts = list(base.parts)
        self.ledgers = dict(base.manifest.ledgers)

    @property
    def manifest(self) -> Manifest:
        """The pending manifest. Its segments and ledgers are stale until `finish`."""
        return self._manifest

    def snapshot(self) -> LocalSnapshot:
        pairs = zip(self._entries, self.parts, strict=True)
        columns = [self._files.columns(entry, part.segment.doc_count) for entry, part in pairs]
        models = self._files.models(self._manifest)
        return LocalSnapshot(list(self.parts), columns, models, self._manifest)

    def amend(self, **changes: Any) -> None:
        self._manifest = replace(self._manifest, **changes)

    def set_model(self, name: str, file: str | None) -> None:
        models = {
            key: value for key, value in {**self._manifest.models, name: file}.items() if value
        }
        self._manifest = replace(self._manifest, models=models)
        if not file:
            self._entries = [
                replace(
                    entry,
                    columns={key: column for key, column in entry.columns.items() if key != name},
                )
                for entry in self._entries
            ]

    def add(self, records: Iterable[Record]) -> int:
        count = 0
        for entry, part in self._build(records):
            ids, count = part.segment.ids, count + part.doc_count
            self.delete([old.segment.has_id_in(ids) for old in self.parts])
            self._entries.append(entry)
            self.parts.append(part)
            self._delete_in(len(self.parts) - 1, ids.repeats()[part.segment.id_ranks])
        self._manifest = replace(self._manifest, added=self._manifest.added + count)
        return count

    def delete(self, masks: Sequence[Mask]) -> int:
        """Delete the documents in a mask for each segment, and return how many there were."""
        return sum(self._delete_in(place, mask) for place, mask in enumerate(masks))

    def merge(self, places: Sequence[int]) -> None:
        """Make one segment of some, without their deleted documents."""
        parts = [self.parts[place] for place in places]
        # If any assumed another main language, the result says so, and is analysed again.
        assumed = {part.segment.fallback_language for part in parts} - {None}
        fallback = min(
            assumed, key=lambda code: code == self._manifest.fallback_language, default=None
        )
        self._replace(places, [self._write(merged(parts, fallback))])

    def purge(self) -> None:
        """Merge every segment, as far as they fit together."""
        place = 0
        if emptied := [at for at, part in enumerate(self.parts) if not part.doc_count]:
            self._replace(emptied, [])
        while place < len(self.parts):
            fills = accumulate(part.fill for part in self.parts[place:])
            self.merge(range(place, place + max(sum(fill <= 1 for fill in fills), 1)))
            place += 1

    def analyse_again(self, places: Sequence[int], progress: Counting | None = None) -> None:
        """Build segments anew from their stored documents."""
        parts = [self.parts[place] for place in places]
        records = (record for part in parts for record in self.records(part))
        total = sum(part.doc_count for part in parts)
        built = self._build(_reported(records, total, progress) if progress else records)
        self._replace(places, list(built))

    def _replace(
        self, places: Sequence[int], built: list[tuple[SegmentEntry, LiveSegment]]
    ) -> None:
        pairs = list(zip(self._entries, self.parts, strict=True))
        self._carry_columns(
            [self._entries[at] for at in places], [self.parts[at] for at in places], built
        )
        pairs[places[0] :] = built + [
            pair for place, pair in enumerate(pairs) if place > places[0] and place not in places
        ]
        self._entries, self.parts = [entry for entry, _ in pairs], [part for _, part in pairs]

    def rewrite_under(self, schema: Schema, progress: Counting | None) -> None:
        if not schema.reads_like(self._manifest.schema):  # other texts give other rows
            self._entries = [replace(entry, columns={}) for entry in self._entries]
        self._manifest = replace(self._manifest, schema=schema, analyser=ANALYSER_VERSION)
        if self.parts:
            self.analyse_again(range(len(self.parts)), progress)

    def settle_language(self) -> list[int]:
        """Follow the collection's main language. Gives the segments that assumed another."""
        if self._manifest.schema.language or not self.parts:
            return []
        language = elect_main_language(self._votes_of, self._manifest.fallback_language)
        self._manifest = replace(self._manifest, fallback_language=language)
        return [
            place
            for place, part in enumerate(self.parts)
            if part.segment.fallback_language not in (None, language)
        ]

    def finish(self, derivations: Sequence[Derivation]) -> Manifest:
        """Write what is still only in memory, and give the manifest that would commit it."""
        entries = []
        for entry, part in zip(self._entries, self.parts, strict=True):
            if not part.doc_count:
                continue
            if entry.file in self._changed and part.mask is not None:
                entry = replace(entry, deleted=new_file_name("deleted"))
                with storage_errors(self._files.folder):
                    path = self._files.data_folder / str(entry.deleted)
                    write_arrays(path, {"deleted": np.packbits(~part.mask)}, {})
            for derivation in derivations:
                old = self._files.columns(entry, part.segment.doc_count).get(derivation.name)
                if not old or old.version != derivation.version:
                    file = self._derive(part, derivation)
                    entry = replace(entry, columns={**entry.columns, derivation.name: file})
            entries.append(entry)
        return replace(self._manifest, segments=tuple(entries), ledgers=self.ledgers)

    def _derive(self, part: LiveSegment, derivation: Derivation) -> str:
        """Compute and write a model's column for a segment, and return its file's name.

        A deleted document gets one row of zeros.
        """
        snapshot, docs = LocalSnapshot([part], [{}], {}, self._manifest), part.docs()
        batches = np.split(docs, range(_DERIVED_BATCH, len(docs), _DERIVED_BATCH))
        found = [derivation.compute(snapshot, batch) for batch in batches]
        found.append(Column.of(np.zeros_like(found[0].rows[:1])))
        places = np.full(part.segment.doc_count, len(docs))
        places[docs] = np.arange(len(docs))
        return self._write_column(joined(found).select(places), derivation)

    def _carry_columns(
        self,
        entries: list[SegmentEntry],
        parts: list[LiveSegment],
        built: list[tuple[SegmentEntry, LiveSegment]],
    ) -> None:
        """Give merged segments the rows that their documents had, if those are of one version."""
        pairs = zip(entries, parts, strict=True)
        old = [self._files.columns(entry, part.segment.doc_count) for entry, part in pairs]
        for name in set.intersection(*map(set, old)):
            if len({files[name].version for files in old}) == 1:
                live = zip(old, parts, strict=True)
                column, start = joined([files[name].select(part.docs()) for files, part in live]), 0
                for entry, part in built:
                    rows = column.select(np.arange(start, start := start + part.doc_count))
                    entry.columns[name] = self._write_column(rows, old[0][name])

    def _delete_in(self, place: int, mask: Mask) -> int:
        part = self.parts[place]
        if count := int(np.count_nonzero(part.among(mask))):
            self.parts[place] = LiveSegment(part.segment, part.among(~mask))
            self._changed.add(self._entries[place].file)
        return count

    def _build(self, records: Iterable[Record]) -> Iterator[tuple[SegmentEntry, LiveSegment]]:
        schema, builder = self._manifest.schema, None
        for batch in batches_of(records, _BATCH_RECORDS):
            documents = [record.contents for record in batch]
            if not (main := self._manifest.fallback_language):
                main = first_main_language(documents, schema.language)
                self.amend(fallback_language=main)
            if builder is None:
                builder = SegmentBuilder(schema.lemmas, main)
            builder.extend(batch, detect_languages(documents, schema.language, main))
            if builder.fill >= 1:
                yield self._write(builder.finish())
                builder = None
        if builder is not None:
            yield self._write(builder.finish())

    def _votes_of(self, audience: Audience | None) -> Counter[str] | None:
        parts = (
            [part.seen_by(audience) for part in self.parts] if audience is not None else self.parts
        )
        if not any(part.doc_count for part in parts):
            return None
        return sum((Counter(part.votes) for part in parts), Counter())

    def _write(self, built: Built) -> tuple[SegmentEntry, LiveSegment]:
        entry = SegmentEntry(new_file_name("segment"))
        with storage_errors(self._files.folder):
            built.write(self._files.data_folder / entry.file)
            return entry, self._files.live_part(entry)

    def _write_column(self, column: Column, like: Derivation | ColumnFile) -> str:
        with storage_errors(self._files.folder):
            return write_column(self._files.data_folder, column, like.version, like.is_searched)

    def records(self, part: LiveSegment) -> Iterator[Record]:
        """The live documents of a segment, ready to be written again."""
        parser, docs = DocumentParser(self._manifest.schema), part.docs().tolist()
        for doc, document in zip(docs, part.segment.documents(docs), strict=True):
            yield parser.record(document, part.segment.origin_of(doc), part.segment.id_of(doc))


def _reported(records: Iterable[Record], total: int, progress: Counting) -> Iterator[Record]:
    for done, record in enumerate(records):
        if done % _BATCH_RECORDS == 0:
            progress(done, total)
        yield record


def batches_of(records: Iterable[Record], most: int) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record.size
        if len(batch) >= most or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
