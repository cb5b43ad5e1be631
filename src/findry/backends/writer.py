"""The `Writer` protocol: all the ways to change a collection."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from findry.arrays import Array
from findry.backends.snapshot import Snapshot
from findry.document import Document, DocumentReader, Record
from findry.query.tree import Query


@dataclass(frozen=True)
class Derivation:
    """Computes a column with one row for each document, such as its vector or its cluster."""

    name: str
    version: str  # rows made under another version are computed again
    compute: Callable[[list[Document]], Array]


class Writer(Protocol):
    """The only writer of an index. Readers see nothing of its work until `commit`."""

    reader: DocumentReader

    def snapshot(self) -> Snapshot:
        """The index as last committed."""

    def add(self, records: Iterable[Record]) -> int:
        """Insert documents, replacing any with the same ids. Gives their number."""

    def delete(self, ids: Iterable[str]) -> int:
        """Gives the number of documents that were there to delete."""

    def delete_matching(self, condition: Query) -> int: ...

    def delete_origins(self, origins: Iterable[str]) -> int:
        """Delete what was read from these files."""

    def origins(self, prefix: str) -> dict[str, int]:
        """How many documents come from each file whose origin starts with the prefix."""

    def origins_of(self, ids: Collection[str]) -> dict[str, str | None]:
        """For each of the ids that is in use, the file that its document came from."""

    def ledger_names(self) -> list[str]: ...

    def ledger(self, source: str) -> Any:
        """What `set_ledger` last recorded about a source, or None."""

    def set_ledger(self, source: str, ledger: Any) -> None: ...

    def commit(self) -> None:
        """Make the changes so far durable and visible, all or none."""

    def roll_back(self) -> None:
        """Forget the changes since the last commit."""
