"""Settles what happens when a file brings an id that the index already has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from findry.backends.writer import Writer
from findry.document.codec import decode
from findry.document.model import Record
from findry.document.origin import origin_parts
from findry.ingest.extractors.registry import Format
from findry.ingest.item import SourceFile
from findry.ingest.sync.extraction import printable
from findry.ingest.sync.report import Problem

_BATCH = 256
_OWN_NUMBERING = ("csv", "tsv", "xlsx")  # where two files' ids are alike only by chance


class IdConflicts:
    """The later document gets a longer id, unless it is plainly a new version of the earlier.

    It is one if the earlier's file has gone, or if it is a JSON or TREC record from another source.
    """

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._pending: dict[str, str | None] = {}  # not handed to the writer yet
        self._outcomes: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._examples: dict[tuple[str, str], str] = {}

    def settle(
        self, records: Iterable[Record], file: SourceFile, format: Format, is_changed: bool
    ) -> Iterator[Record]:
        """A file that hasn't changed doesn't take back what a later one replaced."""
        self._outcomes.pop(file.name, None)
        remaining = iter(records)
        while batch := list(islice(remaining, _BATCH)):
            owners = self._writer.origins_of([record.id for record in batch])
            for record in batch:
                owner = self._pending.get(record.id, owners.get(record.id, record.origin))
                if owner == record.origin:
                    yield record
                elif _keeps_both(record, owner, format):
                    yield self._noted(self._renamed(record, file, format), file, "kept", owner)
                elif is_changed:
                    yield self._noted(record, file, "replaced", owner)

    def hold(self, records: Iterable[Record]) -> None:
        self._pending.update((record.id, record.origin) for record in records)

    def release(self) -> None:
        self._pending.clear()

    def rivals(self, name: str) -> set[str]:
        """The files, by name within the source, with which this one shared ids."""
        return {other for _, other in self._outcomes.get(name, ())}

    def notes(self) -> list[Problem]:
        notes = []
        for name, outcomes in self._outcomes.items():
            for (outcome, other), count in outcomes.items():
                ids = f"{count:,} of its ids {'is' if count == 1 else 'are'} also in {other}"
                result = (
                    "Both are kept, the later as in"
                    if outcome == "kept"
                    else "The earlier is replaced, as in"
                )
                notes.append(
                    Problem(printable(name), f"{ids}. {result} {self._examples[name, other]}.")
                )
        return notes

    def _noted(self, record: Record, file: SourceFile, outcome: str, owner: str | None) -> Record:
        if owner is None:
            other = "the index"
        else:
            other = (
                origin_parts(owner)[1] if _is_same_source(record, owner) else str(_path_of(owner))
            )
        self._outcomes[file.name][outcome, other] += 1
        self._examples.setdefault((file.name, other), f'"{record.id:.80}"')
        return record

    def _renamed(self, record: Record, file: SourceFile, format: Format) -> Record:
        folder = file.path.parents[file.name.count("/")].name
        id = wanted = printable(
            f"{folder}/{record.id}" if format.is_page else f"{file.name}#{record.id}"
        )
        number = 1
        while (
            self._pending.get(id, self._writer.origins_of([id]).get(id, record.origin))
            != record.origin
        ):
            number += 1
            id = f"{wanted} ({number})"
        parser = self._writer.parser
        return parser.record(decode(record.stored) | {parser.id_name: id}, record.origin)


def _keeps_both(record: Record, owner: str | None, format: Format) -> bool:
    if owner is None:
        return format.name in _OWN_NUMBERING
    if _is_same_source(record, owner):
        return True
    path = _path_of(owner)
    if not path.exists() or path == _path_of(record.origin or ""):
        return False
    is_others_page = printable(path.as_posix()).endswith(f"/{record.id}")
    return is_others_page if format.is_page else format.name in _OWN_NUMBERING


def _is_same_source(record: Record, owner: str) -> bool:
    return origin_parts(owner)[0] == origin_parts(record.origin or "")[0]


def _path_of(origin: str) -> Path:
    return Path(*origin_parts(origin))
