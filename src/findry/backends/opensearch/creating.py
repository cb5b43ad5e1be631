"""Makes an index in a cluster, and says in the manifest where it is."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from findry.backends.local.backend import LocalBackend
from findry.backends.opensearch import mapping
from findry.backends.opensearch.address import Address
from findry.backends.opensearch.connection import WRITE_SECONDS, Connection, Json, RefusedError
from findry.backends.opensearch.fence import claim
from findry.errors import ClusterError, IndexExistsError, UsageError

_MIN_VERSION = (2, 10)


class Place(NamedTuple):
    """Where an index is on its cluster.

    Every request goes to an alias with a random name, so none can reach another's index.
    """

    address: str
    token: str
    routes: list[str]  # a routing value that leads to each shard
    writes: int = 0  # so that every write replaces the manifest

    @property
    def alias(self) -> str:
        return f"findry-{self.token}"

    @property
    def is_sound(self) -> bool:
        is_listed = bool(self.routes) and all(isinstance(route, str) for route in self.routes)
        return bool(re.fullmatch(r"[0-9a-f]{24}", self.token)) and is_listed and self.writes >= 0


@contextmanager
def new_index(text: str, folder: Path) -> Iterator[Json]:
    """Create an index on the cluster, and yield its entry for the manifest.

    If the block fails, the index is deleted again.
    """
    connection = Connection(address := Address.read(text))
    place = Place(str(address), os.urandom(12).hex(), [])
    _require_opensearch(connection)
    try:
        body = mapping.definition(place.alias, address.shards, address.replicas)
        connection.send("PUT", f"/{address.name}", body, WRITE_SECONDS)
    except RefusedError as error:
        if error.kind in ("resource_already_exists_exception", "invalid_index_name_exception"):
            raise IndexExistsError(
                f"{address} already exists, and Findry uses only an index that it has made. "
                "Choose another name."
            ) from None
        raise
    try:
        yield place._replace(routes=_routes(connection, place.alias, address.shards))._asdict()
        claim(connection, place.alias, folder)
    except BaseException:
        with suppress(ClusterError):
            connection.send("DELETE", f"/{address.name}")
        raise


def change_nodes(home: LocalBackend, text: str) -> None:
    """Point an index at other nodes, after checking that they have this very index."""
    address = Address.read(text)
    with home.writer(lambda writer: ()) as writer:
        place = Place(**cluster) if (cluster := writer.manifest.cluster) else None
        if place is None or Address.read(place.address).name != address.name:
            raise UsageError(
                f"{home.folder} already keeps its documents elsewhere. To move them, pipe "
                "`findry export` into `findry index - --cluster URL --index NEW`."
            )
        if place.address != str(address):
            (connection := Connection(address)).send_with_retry("GET", f"/{place.alias}/_count")
            _require_opensearch(connection)
            writer.amend(cluster=place._replace(address=str(address))._asdict())
            writer.commit()


def take_over(home: LocalBackend) -> None:
    """Let this folder's next write take the place of the folder that may write now."""
    if not (cluster := home.latest().manifest.cluster):
        raise UsageError(f"{home.folder} keeps its documents itself, so it has none to take over.")
    place = Place(**cluster)
    claim(Connection(Address.read(place.address)), place.alias, None)


def _require_opensearch(connection: Connection) -> None:
    version = connection.send("GET", "/").get("version")
    if not isinstance(version, dict) or not (number := str(version.get("number", ""))):
        raise ClusterError(f"What answers at {connection.address} is not OpenSearch.")
    is_opensearch = version.get("distribution") == "opensearch"
    if not is_opensearch or tuple(map(int, re.findall(r"\d+", number)[:2])) < _MIN_VERSION:
        raise ClusterError(
            f"{connection.address} is on {'OpenSearch' if is_opensearch else 'Elasticsearch'} "
            f"{number:.20}. Findry needs OpenSearch {_MIN_VERSION[0]}.{_MIN_VERSION[1]} or later."
        )


def _routes(connection: Connection, alias: str, shards: int) -> list[str]:
    by_shard: dict[int, str] = {}
    for route in map(str, count()):
        reply = connection.send_with_retry("GET", f"/{alias}/_search_shards", routing=route)
        by_shard.setdefault(reply["shards"][0][0]["shard"], route)
        if len(by_shard) == shards:
            break
    return list(by_shard.values())
