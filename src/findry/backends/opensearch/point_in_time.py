"""The cluster at one point in time, and the numbers that its documents go by meanwhile."""

import atexit
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from findry.backends.opensearch.connection import (
    READ_SECONDS,
    BusyError,
    Connection,
    Json,
    PassingError,
    attempts,
    lines,
)
from findry.backends.opensearch.creating import Place
from findry.errors import ClusterError
from findry.support.arrays import Integers
from findry.support.cpu import ForkSafeLock

BY_ID: list[Any] = [{"id": "asc"}]
MAX_PAGE_SIZE = 10_000  # that OpenSearch gives at once

_KEEP_ALIVE = "2m"
# A node has room for 300 shards of points in time, which all processes have to share.
_MAX_POINTS, _MAX_PINNED_SHARDS = 8, 96
_points: dict[str, tuple[Connection, int]] = {}  # this process's, each with its number of shards
_Reply = TypeVar("_Reply")


class PointInTime:
    """A consistent view of the cluster to search.

    If it is lost with a node, or runs out, a new one takes over. Where there is no room for a point
    in time, it reads the current documents.
    """

    def __init__(self, connection: Connection, place: Place) -> None:
        self.connection = connection
        self.place = place
        self._lock = ForkSafeLock()
        self._point: str | None = None
        self._has_room = len(place.routes) <= _MAX_PINNED_SHARDS
        self._numbers: dict[str, int] = {}
        self._ids: list[str] = []

    def numbered(self, ids: Iterable[str]) -> Integers:
        with self._lock:
            docs = []
            for id in ids:
                docs.append(self._numbers.setdefault(id, len(self._ids)))
                if docs[-1] == len(self._ids):
                    self._ids.append(id)
        return np.array(docs, np.int64)

    def ids(self, docs: Integers) -> list[str]:
        return [self._ids[doc] for doc in docs.tolist()]

    def search(self, body: Json, seconds: float = READ_SECONDS, **query: str) -> Json:
        query["allow_partial_search_results"] = "false"

        def ask(index: str, pinned: Json) -> Json:
            path = f"{index}/_search"
            return self._whole(self.connection.send("POST", path, pinned | body, seconds, **query))

        return self._pinned(ask)

    def search_all(self, bodies: Sequence[Json]) -> list[Json]:
        """Run several searches in one round trip."""

        def ask(index: str, pinned: Json) -> list[Json]:
            parts = [part for body in bodies for part in ({}, pinned | body)]
            seconds = READ_SECONDS * (1 + len(bodies) // 1000)
            reply = self.connection.send("POST", f"{index}/_msearch", lines(parts), seconds)
            return list(map(self._whole, reply["responses"]))

        return self._pinned(ask) if bodies else []

    def scan(self, body: Json, most: float = np.inf, page: int = MAX_PAGE_SIZE) -> Iterator[Json]:
        """Yield a search's hits, a page at a time.

        Its sort order has to end with the id, and by default is the id.
        """
        body = {"sort": BY_ID} | body
        while most > 0:
            hits = self.search(body | {"size": min(page, most)}, 6 * READ_SECONDS)["hits"]["hits"]
            yield from hits
            if len(hits) < page:
                return
            body["search_after"], most = hits[-1]["sort"], most - len(hits)

    def scanned_ids(self, query: Json) -> Iterator[str]:
        return (hit["sort"][-1] for hit in self.scan({"query": query, "stored_fields": "_none_"}))

    def _whole(self, reply: Json) -> Json:
        if self.connection.whole(reply)["_shards"]["total"] != len(self.place.routes):
            raise PassingError(f"The cluster at {self.place.address} left out a shard. Try again.")
        return reply

    def _pinned(self, ask: Callable[[str, Json], _Reply]) -> _Reply:
        """Call `ask` with the start of a path, and with what each search's body has to hold."""
        for is_last in attempts(READ_SECONDS / 2):
            point = None
            try:
                if (point := self._open_point()) is None:
                    return ask(f"/{self.place.alias}", {"track_total_hits": False})
                pit = {"id": point, "keep_alive": _KEEP_ALIVE}
                return ask("", {"pit": pit, "track_total_hits": False})
            except PassingError as error:
                if not isinstance(error, BusyError):
                    _release(point)
                if is_last:
                    raise
        raise AssertionError

    def _open_point(self) -> str | None:
        with self._lock:
            if self._has_room and self._point not in _points:
                _make_room(len(self.place.routes))
                path = f"/{self.place.alias}/_search/point_in_time"
                options = {"keep_alive": _KEEP_ALIVE, "allow_partial_pit_creation": "false"}
                try:
                    reply = self.connection.send("POST", path, None, READ_SECONDS / 2, **options)
                except ClusterError as error:
                    if "too many point in time" not in str(error).lower():
                        raise
                    self._has_room = False
                else:
                    self._point = reply["pit_id"]
                    _points[reply["pit_id"]] = self.connection, len(self.place.routes)
            return self._point if self._has_room else None


def _make_room(shards: int) -> None:
    """Release the oldest points in time, until one more fits."""
    while (points := dict(_points)) and (
        len(points) >= _MAX_POINTS
        or shards + sum(size for _, size in points.values()) > _MAX_PINNED_SHARDS
    ):
        _release(next(iter(points)))


def _release(point: str | None) -> None:
    if pinned := _points.pop(point or "", None):
        connection, _ = pinned
        with suppress(ClusterError):  # it will run out by itself
            connection.send("DELETE", "/_search/point_in_time", {"pit_id": [point]}, 1)


@atexit.register
def _release_all() -> None:
    for point in list(_points):
        _release(point)
