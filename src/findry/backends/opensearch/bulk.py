"""Sends changes to the cluster, and keeps count of which it has not acknowledged."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias

from findry.backends.opensearch.connection import (
    PASSING,
    TOO_LARGE,
    WRITE_SECONDS,
    Connection,
    Json,
    PassingError,
    RefusedError,
    attempts,
    lines,
    reason_of,
)
from findry.backends.opensearch.mapping import digest
from findry.errors import ClusterError

Batch: TypeAlias = dict[str, Json | None]  # by id: what to index, or None to delete it

PATIENCE_SECONDS = 60.0


class Bulk:
    """Sends changes to the cluster in bulk requests, with retries.

    Each change names its document and is complete, so sending one twice does no harm.
    """

    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection = connection
        self._path = f"/{alias}/_bulk"
        self.acknowledged = 0
        self.failed: dict[str, str] = {}
        self.breakdown: ClusterError | None = None  # after which nothing more is sent

    def send(self, batches: Iterable[Batch]) -> None:
        """Send batches of changes. The next batch is made while the cluster indexes the last."""
        with ThreadPoolExecutor(1, "findry") as pool:
            running: Future[None] | None = None
            for batch in batches:
                if running:
                    running.result()
                running = pool.submit(self._send, batch)
            if running:
                running.result()

    def _send(self, batch: Batch) -> None:
        for is_last in () if self.breakdown else attempts(PATIENCE_SECONDS):
            try:
                again = self._attempt(batch)
                if not (batch := {id: batch[id] for id in again}):
                    return
                raise PassingError(next(iter(again.values())))
            except ClusterError as error:
                if is_last or not isinstance(error, PassingError):
                    self.breakdown = error
                    break
        self.failed |= dict.fromkeys(batch, str(self.breakdown))

    def _attempt(self, batch: Batch) -> dict[str, str]:
        """Send a batch once, and return the cause of each failure that is worth another attempt."""
        parts: list[Json] = []
        for id, entry in batch.items():
            target = {"_id": digest(id)}
            parts += [{"delete": target}] if entry is None else [{"index": target}, entry]
        # Without `require_alias`, a write to an index that has gone would make a new one.
        options = {"require_alias": "true", "filter_path": "items.*.status,items.*.error"}
        try:
            reply = self._connection.send(
                "POST", self._path, lines(parts), WRITE_SECONDS, **options
            )
        except RefusedError as error:
            if error.kind != TOO_LARGE:
                raise
            return self._attempt_halves(batch, error)
        again = {}
        for id, item in zip(batch, reply["items"], strict=True):
            (outcome,) = item.values()
            if "error" not in outcome:
                self.acknowledged += 1
            elif outcome["status"] in (*PASSING, 500):
                again[id] = reason_of(outcome["error"])
            else:
                self.failed[id] = reason_of(outcome["error"])
        return again

    def _attempt_halves(self, batch: Batch, error: RefusedError) -> dict[str, str]:
        """Send a batch as two halves, so that a document which is too large fails alone."""
        items = list(batch.items())
        if len(items) == 1:
            self.failed[items[0][0]] = str(error)
            return {}
        first, second = dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])
        return self._attempt(first) | self._attempt(second)
