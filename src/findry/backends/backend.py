"""The `Backend` protocol: where an index keeps its documents."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from findry.backends.snapshot import Snapshot
from findry.backends.writer import Deriver, Ledgers, Writer
from findry.document.access import Audience
from findry.settings import Schema


class Backend(Protocol):
    @property
    def schema(self) -> Schema: ...

    def is_analysed_under(self, schema: Schema) -> bool:
        """Whether the documents were indexed with this schema and the current analyser."""

    def snapshot(self, audience: Audience | None = None) -> Snapshot:
        """The last finished write. With no audience, every document."""

    def ledgers(self) -> Ledgers: ...

    def writer(self, deriver: Deriver) -> AbstractContextManager[Writer]:
        """Take the write lock, and yield a writer.

        Whatever isn't committed by the end of the block is dropped.
        """

    def sync_lock(self, waits: bool = True) -> AbstractContextManager[None]:
        """Keep other syncs out. Unlike the write lock, it is held while files are read."""

    def facts(self) -> dict[str, Any]:
        """The facts about storage that `info` shows."""

    def check(self) -> None: ...

    def backup(
        self, target: Path, own_files: list[str], deriver: Deriver
    ) -> AbstractContextManager[Path]:
        """Copy the index to a new folder, and yield the copy.

        The block may add to the copy, which gets its name only when it is whole.
        """
