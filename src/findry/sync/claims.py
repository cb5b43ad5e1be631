"""Settles what happens when a file brings an id that the index already has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import islice

from findry.backends.writer import Writer
from findry.document import Record, decode, origin_parts
from findry.sources.reading import printable
from findry.sync.report import Problem

_BATCH = 256


class Claims:
    """A record's id is its author's choice, so it replaces another source's record, with a note.

    Two files of one source never replace each other's documents, and nor do two pages that merely
    have the same path in different folders: the later one's id is made longer.
    """

    def __init__(self, writer: Writer, source_name: str) -> None:
        self._writer = writer
        self._source_name = source_name
        self._pending: dict[str, str | None] = {}  # not handed to the writer yet
        self._renamed: Counter[tuple[str, str]] = Counter()
        self._replaced: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}

    def settle(
        self, records: Iterable[Record], name: str, is_page: bool, unread: Set[str]
    ) -> Iterator[Record]:
        """`unread` are the source's changed files, whose old documents are about to go anyway."""
        remaining = iter(records)
        while batch := list(islice(remaining, _BATCH)):
            owners = self._writer.origins_of([record.id for record in batch])
            for record in batch:
                owner = self._pending.get(record.id, owners.get(record.id))
                if owner is None or owner == record.origin:
                    yield record
                else:
                    yield self._contested(record, owner, name, is_page, unread)

    def hold(self, records: Iterable[Record]) -> None:
        self._pending.update((record.id, record.origin) for record in records)

    def release(self) -> None:
        self._pending.clear()

    def notes(self) -> list[Problem]:
        renamed = [
            Problem(
                name,
                f"{count:,} of its ids are also in {other}, so they became ids "
                f"like {self._examples[name, other]}.",
            )
            for (name, other), count in self._renamed.items()
        ]
        return renamed + [
            Problem(
                name,
                f"replaced {count:,} documents with the same ids from {other}, such "
                f"as {self._examples[name, other]}.",
            )
            for (name, other), count in self._replaced.items()
        ]

    def _contested(
        self, record: Record, owner: str, name: str, is_page: bool, unread: Set[str]
    ) -> Record:
        source, other_name = origin_parts(owner)
        is_own_source = source == origin_parts(record.origin or "")[0]
        if is_own_source and other_name in unread:
            return record
        other = other_name if is_own_source else "/".join(filter(None, [source, other_name]))
        is_others_page = record.id == printable(other_name or source.rpartition("/")[2])
        if is_own_source or (is_page and is_others_page):
            id = self._free_id(
                record,
                f"{self._source_name}/{record.id}" if is_page else f"{printable(name)}#{record.id}",
            )
            document = decode(record.stored) | {self._writer.reader.id_name: id}
            record = self._writer.reader.record(document, record.origin)
            self._renamed[name, other] += 1
        else:
            self._replaced[name, other] += 1
        self._examples.setdefault((name, other), f'"{record.id:.80}"')
        return record

    def _free_id(self, record: Record, wanted: str) -> str:
        id, number = wanted, 1
        while (
            self._pending.get(id, self._writer.origins_of([id]).get(id, record.origin))
            != record.origin
        ):
            number += 1
            id = f"{wanted} ({number})"
        return id
